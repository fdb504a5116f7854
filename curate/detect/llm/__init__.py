"""A language model on an OpenAI-compatible server, as a detector."""
