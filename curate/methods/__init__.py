"""Interventions: documents in, edits out."""
