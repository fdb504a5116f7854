"""Downloads, the Hub, and the cache that they go into."""
