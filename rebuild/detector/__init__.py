"""From the labels to the shipped detector."""
