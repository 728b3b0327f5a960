"""Adapters that hand a problem to a general solver."""
