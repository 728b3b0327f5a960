"""Oracles, strategies and data that many tests share."""
