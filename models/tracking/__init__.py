"""From detections to lasting identities, in metres and seconds."""
