"""Regenerates the weights and tables that curate ships. It is not installed."""
