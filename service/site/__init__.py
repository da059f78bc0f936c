"""The site file: its schema, what it means, and how changes are saved to it."""
