"""Public corpora and benchmarks, fetched by name."""
