"""What the formats' readers share."""
