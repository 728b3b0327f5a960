"""Checks for the JSON documents that the package stores and reads back."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from e2exact.board.runtime.errors import InputError

Document = dict[str, Any]


def check_version(document: Document, newest: int, kind: str) -> None:
    version = document.get("format_version")
    if type(version) is not int or version < 1:
        raise InputError(f"this is not a {kind}: it has no format_version", f"name a saved {kind}")
    if version > newest:
        raise InputError(
            f"this {kind} has format version {version}, but this release reads up to {newest}",
            "upgrade e2exact",
        )


@contextmanager
def reading_fields(kind: str) -> Iterator[None]:
    """Turn a missing or ill-typed field into one clear line."""
    try:
        yield
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"the {kind} lacks the field {error}", "use an undamaged copy") from error
    except (TypeError, ValueError, IndexError, AttributeError, OverflowError) as error:
        raise InputError(f"the {kind} is damaged ({error})", "use an undamaged copy") from error


def integer(value: object) -> int:
    """`value` if it is a whole number; `int()` would let 2.5, "2" and true through."""
    if type(value) is not int:
        raise TypeError(f"{value!r:.20} is not a whole number")
    return value


def integers(values: Any) -> tuple[int, ...]:
    return tuple(integer(value) for value in values)
