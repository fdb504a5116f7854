"""The encoders that confirm drops."""
