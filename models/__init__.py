"""The detector, the tracker, and what trains and scores them."""
