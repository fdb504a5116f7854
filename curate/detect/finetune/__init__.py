"""Teaching a trained detector a user's own rows."""
