"""Training as users run it: from site files, with progress, to a model folder."""
