"""Rows with several texts: conversations, instructions and preference pairs."""
