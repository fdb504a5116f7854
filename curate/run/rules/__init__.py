"""What the engine does to any method's edits before it applies them."""
