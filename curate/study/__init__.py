"""Training arms, dose and grids."""
