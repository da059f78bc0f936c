"""Scores of detections and tracks against the truth."""
