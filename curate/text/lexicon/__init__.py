"""Groups, their terms and their attributes, read from TOML files."""
