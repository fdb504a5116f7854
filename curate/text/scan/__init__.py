"""One pass over a batch, which finds its sentences and its listed words."""
