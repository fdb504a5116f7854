"""Labelled sentences, and a detector's figures on them."""
