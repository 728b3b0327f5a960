"""Refuses, by its name, an argument of the wrong type."""

import os

from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.limits import Limits


def check_type(name: str, value: object, allowed: tuple[type, ...], cure: str) -> None:
    if not isinstance(value, allowed):
        raise InputError(f"`{name}` cannot be of the type {type(value).__name__}", cure)


def check_path(name: str, value: object) -> None:
    check_type(name, value, (str, os.PathLike), "give a path")
    # An empty path would stand for the current folder, and the system takes no path with a null.
    if value == "" or "\0" in str(value):
        raise InputError(f"`{name}` cannot be {value!r:.60}", "give a path")


def check_flag(name: str, value: object) -> None:
    """Refuse a value such as "no", which Python would take to be true."""
    if value not in (True, False, None):
        raise InputError(f"`{name}` cannot be {value!r:.60}", "give True or False")


def check_limits(limits: object) -> None:
    if limits is not None:
        check_type("limits", limits, (Limits,), "give Limits(time_limit=...), or None")
