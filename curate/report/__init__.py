"""Terminal, HTML, CSV and cards, from stored results."""
