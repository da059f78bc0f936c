"""The voxtrack command."""
