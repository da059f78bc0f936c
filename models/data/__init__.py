"""Labelled frames for training."""
