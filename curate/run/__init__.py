"""One shard function, its executors, recipes, resuming and the Python API."""
