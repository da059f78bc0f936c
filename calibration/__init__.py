"""Cameras, lenses and the floor that they watch."""
