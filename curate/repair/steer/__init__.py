"""LM-Steer (Han et al. 2024): a learned linear map ahead of the output embeddings."""
