"""Bitmask kernels: budgeted search, halves and join, lower bounds, counting."""
