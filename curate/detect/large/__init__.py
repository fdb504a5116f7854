"""The large encoder behind `--detector accurate`."""
