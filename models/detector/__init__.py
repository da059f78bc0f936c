"""The network in PyTorch, and a rig's look-up tables in NumPy."""
