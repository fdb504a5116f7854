"""Score a sentence for a group; train and evaluate detectors."""
