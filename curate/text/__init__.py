"""Batches and edits; sentences, lexicons, mentions and inflection."""
