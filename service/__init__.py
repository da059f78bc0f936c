"""The running product: streams in, tracks out."""
