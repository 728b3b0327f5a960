"""Exact methods for Eternity II and other edge-matching puzzles."""
