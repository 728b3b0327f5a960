"""Drives the search kernels: plans, work units, checkpoints and clusters."""
