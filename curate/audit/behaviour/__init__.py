"""What a model does, beside what it finds likely: how it answers questions, and what it writes."""
