"""Attention Pruning (Dasu et al. 2025): which heads to switch off, found on surrogates."""
