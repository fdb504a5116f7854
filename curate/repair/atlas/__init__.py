"""ATLAS (arXiv 2410.22517): less attention to the entity that a prompt favours."""
