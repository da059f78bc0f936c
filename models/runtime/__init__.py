"""The model folder, export, and the back ends that run it."""
