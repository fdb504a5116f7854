"""The engine: a job is planned, cut into shards, and run by workers."""
