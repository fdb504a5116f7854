"""A language model, loaded and read for its log-probabilities."""
