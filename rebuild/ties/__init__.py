"""The model that tells whether an attribute is said of a group."""
