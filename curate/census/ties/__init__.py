"""Whether an attribute is said of the group that its sentence mentions."""
