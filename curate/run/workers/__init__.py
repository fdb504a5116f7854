"""Where shards run: local processes, or a Ray cluster."""
