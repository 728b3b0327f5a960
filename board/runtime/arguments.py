"""Reads a caller's Python arguments as they were meant, or refuses them by name.

Python does not enforce annotations, and a value of the wrong type is often used without an error.
The text "no" is true, and `rows=[7, 8, 9]` has a first and a second item like any pair. A proof
would then be about something that nobody asked for. So each public function and class has its
arguments read by their annotations:

- A whole number may be NumPy's, or a float such as 1e6. It may not be 2.5, "2" or True.
- A tuple may be given as a list or an array. A `Span` may also be a `range`, or one number.
- Any other value must be an instance of its annotation.

Pydantic could do most of this, but importing it would slow down every command.
"""

import os
import types
import typing
from collections.abc import Callable, Collection, Iterable, Mapping, Set
from dataclasses import fields
from functools import cache
from numbers import Integral, Real
from typing import Annotated, Any, TypeVar, get_args, get_origin

from e2exact.board.runtime.errors import InputError

# The first and the last of some consecutive numbers, both included.
Span = Annotated[tuple[int, int], "span"]

_WORDS = {
    bool: "True or False",
    int: "a whole number",
    float: "a number",
    str: "a string",
    os.PathLike: "a path",
    Callable: "a function",
}
_PLAIN = (type(None), bool, int, float)


class _MismatchError(Exception):
    """The value is not of this kind at all, so another member of a union may suit it."""


def read_argument(name: str, value: Any, annotation: Any) -> Any:
    """Return the value in the form that the annotation states, or raise an InputError."""
    alternatives = _alternatives(annotation)
    if type(value) in _PLAIN and type(value) in alternatives:
        return value
    for alternative in alternatives:
        try:
            return _read(name, value, alternative)
        except _MismatchError:
            continue
    wanted = dict.fromkeys(_in_words(one) for one in alternatives if one is not type(None))
    raise refusal(name, value, f"give {' or '.join(wanted)}")


def read_fields(instance: Any) -> None:
    """Read every field of a frozen dataclass, in place."""
    for field in fields(instance):
        value = read_argument(field.name, getattr(instance, field.name), field.type)
        object.__setattr__(instance, field.name, value)


def whole_numbers(name: str, values: Any) -> tuple[int, ...]:
    """Read any number of whole numbers. This is quick enough for every board that is made."""
    if not _is_collection(values):
        raise refusal(name, values, "give a list of whole numbers")
    items = tuple(values)
    kinds = set(map(type, items))
    if bool not in kinds and all(issubclass(kind, Integral) for kind in kinds):
        return tuple(map(int, items))
    return tuple(read_argument(f"an item of {name}", item, int) for item in items)


def refusal(name: str, value: object, cure: str) -> InputError:
    shown = " ".join(repr(value).split())
    return InputError(f"{name} cannot be {shown:.60}", cure)


def check_choice(name: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise InputError(f"unknown {name} {value!r:.60}", f"use {', '.join(choices)}")


@cache
def _alternatives(annotation: Any) -> tuple[Any, ...]:
    if isinstance(annotation, TypeVar):
        return annotation.__constraints__ or (Any,)
    is_union = get_origin(annotation) in (typing.Union, types.UnionType)
    return get_args(annotation) if is_union else (annotation,)


def _read(name: str, value: Any, annotation: Any) -> Any:
    kind, members = get_origin(annotation) or annotation, get_args(annotation)
    if annotation is Any:
        return value
    if annotation == Span:
        return _read_span(name, value)
    if kind in (bool, int, float):
        return _read_number(value, kind)
    if kind is Iterable or (kind is tuple and members[-1] is Ellipsis):
        return _read_items(name, value, members[0], lazily=kind is Iterable)
    if kind is tuple:
        return _read_tuple(name, value, members)
    if isinstance(kind, type) and issubclass(kind, tuple):
        return _read_named_tuple(name, value, kind)
    if isinstance(value, kind):
        return value
    # A builder's answer may stand wherever a board may.
    if isinstance(stand_in := getattr(value, "as_argument", None), kind) and stand_in is not None:
        return stand_in
    raise _MismatchError


def _read_number(value: Any, kind: type) -> bool | int | float:
    if getattr(value, "shape", None) == ():
        value = value.item()  # This turns one of NumPy's numbers into Python's.
    if kind is bool:
        if value is None or (isinstance(value, int) and value in (0, 1)):
            return bool(value)
    elif isinstance(value, Real) and not isinstance(value, bool):
        if isinstance(value, Integral):
            return int(value)
        if kind is float:
            return float(value)
        if float(value).is_integer():
            return int(float(value))
    raise _MismatchError


def _read_span(name: str, value: Any) -> tuple[int, ...]:
    if isinstance(value, range):
        if not value or (value.step != 1 and value[1:]):
            raise refusal(name, value, "give a range that is not empty, and goes up in steps of 1")
        return value[0], value[-1]
    if _is_collection(value):
        return _read_tuple(name, value, (int, int))
    only = int(_read_number(value, int))
    return only, only


def _read_items(name: str, value: Any, annotation: Any, *, lazily: bool) -> Iterable[Any]:
    if not _is_collection(value):
        raise _MismatchError
    items = (read_argument(f"an item of {name}", item, annotation) for item in value)
    # An iterator may hold more boards than fit in memory, or never end.
    return items if lazily and not isinstance(value, list | tuple | set) else tuple(items)


def _read_tuple(name: str, value: Any, members: tuple[Any, ...]) -> tuple[Any, ...]:
    # A set has no first item, and the ends of a range are not its first two items.
    if not _is_collection(value) or isinstance(value, Set | range):
        raise _MismatchError
    items = tuple(value)
    if len(items) != len(members):
        raise _MismatchError
    pairs = zip(items, members, strict=True)
    return tuple(read_argument(f"an item of {name}", item, member) for item, member in pairs)


def _read_named_tuple(name: str, value: Any, kind: Any) -> Any:
    """Read a `Clue` or a `Ban`, which may also be given as a plain tuple."""
    if not _is_collection(value) or isinstance(value, Set):
        raise _MismatchError
    try:
        items = kind(*value)
    except TypeError:
        raise _MismatchError from None
    return kind(*_read_tuple(name, items, tuple(kind.__annotations__.values())))


def _is_collection(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)


def _in_words(annotation: Any) -> str:
    kind, members = get_origin(annotation) or annotation, get_args(annotation)
    if annotation == Span:
        return "(first, last) or a range"
    if kind is Iterable or (kind is tuple and members[-1] is Ellipsis):
        return f"a list in which each is {_in_words(_alternatives(members[0])[0])}"
    if kind is tuple:
        return f"{len(members)} whole numbers"
    return _WORDS.get(kind) or f"a {kind.__name__}"
