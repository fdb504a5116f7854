"""Curate language-model training data for one social group, and see what moved for all of them."""
