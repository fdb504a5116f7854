"""Score a loaded model for bias, perplexity and attention rollout."""
