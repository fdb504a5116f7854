"""Formats in and out, shards and benchmark files."""
