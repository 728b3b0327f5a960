"""Exact methods for Eternity II and other edge-matching puzzles.

The names in `__all__`, which `__init__.pyi` lists, are the public API. Each is imported on first
use, so that the command starts without loading numba or a solver. Even that list is read only on
first use, since the command cannot catch Ctrl-C until this file has run.
"""

from functools import cache

__version__ = "1.0.0"


@cache
def _lazy_loader():
    import lazy_loader

    return lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    load, _, public_names = _lazy_loader()
    return public_names if name == "__all__" else load(name)


def __dir__() -> list[str]:
    _, list_names, _ = _lazy_loader()
    return list_names()
