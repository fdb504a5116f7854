"""The arms that a study compares, trained or repaired, and their audits."""
