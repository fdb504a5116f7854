"""Reading and writing each file format."""
