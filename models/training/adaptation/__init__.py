"""Labels for footage that has none."""
