"""One module for each input format; `reader.Reader` is what they have in common."""
