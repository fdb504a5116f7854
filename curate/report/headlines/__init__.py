"""The report's opening sentences, derived from its numbers."""
