"""Errors, checked downloads, seeded hashes and intervals."""
