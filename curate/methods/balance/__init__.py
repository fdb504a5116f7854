"""Balance: the least change that takes a group to a stereotype share, and holds the other groups still."""
