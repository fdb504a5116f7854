"""Training a detector. Needs the `train` extra."""
