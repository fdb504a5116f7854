"""Integer counts, and the measures derived from them."""
