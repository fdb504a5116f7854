"""The large encoders behind `--detector accurate`."""
