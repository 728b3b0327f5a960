"""Checks of the builders' Python arguments. Each is read as it was meant, or refused by name."""

import os
from collections.abc import Collection, Iterable, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

from e2exact.board.board import Board
from e2exact.board.puzzle import Puzzle
from e2exact.board.result import Result
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.files import FilePath
from e2exact.board.runtime.limits import Limits
from e2exact.builders.built import Built
from e2exact.builders.settings import as_whole
from e2exact.instances import Source


def refusal(name: str, value: object, cure: str) -> InputError:
    shown = " ".join(repr(value).split())
    return InputError(f"{name} cannot be {shown:.60}", cure)


def one_of(name: str, value: object, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"unknown {name} {value!r:.60}", f"use {', '.join(choices)}")
    return value


def whole_number(name: str, value: object) -> int:
    number = as_whole(value)
    if isinstance(number, bool) or not isinstance(number, Integral):
        raise refusal(name, value, "give a whole number")
    return int(number)


def flag(name: str, value: object) -> bool:
    if not isinstance(value, Integral | np.bool_) or value not in (0, 1):
        raise refusal(name, value, "give True or False")
    return bool(value)


def percentage(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, Real):
        raise refusal(name, value, "give a number from 0 to 100")
    # A whole number stays whole, since a stored beam names its run by the settings' text.
    number = int(value) if isinstance(value, Integral) else float(value)
    if not 0 <= number <= 100:
        raise InputError(f"a {name} of {number}% is impossible", "use 0 to 100")
    return number


def shape(name: str, value: object) -> tuple[int, int]:
    sides: Any = value.tolist() if isinstance(value, np.ndarray) else value
    if isinstance(sides, str | bytes) or not isinstance(sides, Sequence) or len(sides) != 2:
        raise refusal(name, value, "give a height and a width, like (2, 4)")
    return whole_number(f"{name}'s height", sides[0]), whole_number(f"{name}'s width", sides[1])


def file_path(name: str, value: object) -> FilePath:
    if not isinstance(value, str | os.PathLike) or value == "":
        raise refusal(name, value, "give the name of a file")
    return value


def checked_limits(value: object) -> Limits | None:
    if value is not None and not isinstance(value, Limits):
        raise refusal("limits", value, "give something like Limits(time_limit=10)")
    return value


def source(name: str, value: object) -> Source:
    """A builder's answer stands for its board."""
    if isinstance(value, Built):
        return value.board
    if not isinstance(value, str | os.PathLike | Board | Puzzle | Result):
        raise refusal(name, value, "give a name, a file, a link, a Board or a Puzzle")
    return value


def sources(name: str, value: object) -> list[Source]:
    """The value may be one source, or any number of them."""
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        return [source(f"an item of the {name}", item) for item in value]
    return [source(name, value)]
