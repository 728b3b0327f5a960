"""Exact methods for Eternity II and other edge-matching puzzles.

The names in `__all__`, which `__init__.pyi` lists, are the public API. Each is imported on first
use, so that the command starts without loading numba or a solver.
"""

import lazy_loader

__version__ = "1.0.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
