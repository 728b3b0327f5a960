"""What every public function does with its arguments before its own work begins."""

import functools
import inspect
import math
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, ParamSpec, TypedDict, TypeVar, get_args, get_type_hints

from e2exact.board.board import Board
from e2exact.board.region import Region
from e2exact.board.runtime.arguments import read_argument, refusal
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.limits import Limits, Progress

_MAY_BE_INFINITE = ("max_breaks", "best")
_MORE_THAN_ANY = 2**31 - 1

Parameters = ParamSpec("Parameters")
Returned = TypeVar("Returned")


class RegionFields(TypedDict, total=False):
    """The fields of a `Region`, which may be given as keywords in place of `region`."""

    top: int | None
    bottom: int | None
    left: int | None
    right: int | None
    rows: Sequence[int] | int | None
    block: Sequence[int] | None
    cells: Iterable[int] | None
    frame: bool | None
    halo: int | None


class LimitFields(TypedDict, total=False):
    """The fields of `Limits`, which may be given as keywords. They override those of `limits`."""

    time_limit: float | None
    node_limit: float | None
    threads: int | None
    seed: int
    memory_mb: int
    on_progress: Callable[[Progress], None] | None


class RegionAndLimitFields(RegionFields, LimitFields, total=False):
    """Both kinds of keywords."""


def public(function: Callable[Parameters, Returned]) -> Callable[Parameters, Returned]:
    """Make a function read each argument by its annotation, as `runtime/arguments.py` describes.

    The function may also declare `**fields` with one of the types above. Those keywords are folded
    into its `region` and its `limits`, so its body never needs to look at `fields`.
    """
    signature = inspect.signature(function)
    annotations = {name: one.annotation for name, one in signature.parameters.items()}

    @functools.wraps(function)
    def checked(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Returned:
        call = signature.bind(*args, **kwargs)
        keywords: dict[str, Any] = {}
        for name, value in list(call.arguments.items()):
            kind = signature.parameters[name].kind
            if kind is inspect.Parameter.VAR_KEYWORD:
                keywords = value
                _check_names(function.__name__, keywords, _keyword_types(annotations[name]))
                _read_other_keywords(keywords, _keyword_types(annotations[name]))
            elif kind is inspect.Parameter.VAR_POSITIONAL:
                call.arguments[name] = [_read(name, item, annotations[name]) for item in value]
            elif value is None and signature.parameters[name].default is True:
                # None might mean the default, or the opposite.
                raise refusal(name, value, "give True or False")
            else:
                call.arguments[name] = _read(name, value, annotations[name])
        _fold(keywords, call.arguments)
        return function(*call.args, **call.kwargs)

    return checked


def _read(name: str, value: Any, annotation: Any) -> Any:
    if annotation is inspect.Parameter.empty:
        return value  # This is `self` or `cls`.
    if name in _MAY_BE_INFINITE and isinstance(value, float) and value == math.inf:
        return _MORE_THAN_ANY
    if name == "region" and not isinstance(value, Region | None):
        raise refusal(name, value, "give a Region, or one of its fields, as in rows=(7, 8)")
    if name == "limits" and not isinstance(value, Limits | None):
        raise refusal(name, value, "give Limits, or one of its fields, as in time_limit=10")
    # An empty path would stand for the current folder, and the system takes no path with a null.
    is_a_path = os.PathLike[str] in get_args(annotation) and Board not in get_args(annotation)
    if is_a_path and isinstance(value, str) and (not value or "\0" in value):
        raise refusal(name, value, "give a path")
    return read_argument(name, value, annotation)


@functools.cache
def _keyword_types(unpacked: Any) -> dict[str, Any]:
    (typed_dict,) = get_args(unpacked)
    return get_type_hints(typed_dict)


def _check_names(function: str, keywords: dict[str, Any], known: dict[str, Any]) -> None:
    for name in keywords.keys() - known.keys():
        raise TypeError(f"{function}() got an unexpected keyword argument {name!r}")


def _read_other_keywords(keywords: dict[str, Any], annotations: dict[str, Any]) -> None:
    """Read the keywords that no `Region` or `Limits` is going to read."""
    for name in keywords.keys() - RegionAndLimitFields.__annotations__.keys():
        keywords[name] = _read(name, keywords[name], annotations[name])


def _fold(keywords: dict[str, Any], arguments: dict[str, Any]) -> None:
    """Move the fields of a region and of the limits out of the keywords, and into the arguments."""

    def take(names: Iterable[str]) -> dict[str, Any]:
        return {name: keywords.pop(name) for name in names if name in keywords}

    of_region = take(RegionFields.__annotations__)
    if of_region and (region := Region(**of_region)) != Region():
        if arguments.get("region") is not None:
            raise InputError(f"region and {min(of_region)} each name a region", "give only one")
        arguments["region"] = region
    if of_limits := take(LimitFields.__annotations__):
        arguments["limits"] = replace(arguments.get("limits") or Limits(), **of_limits)
