"""Checks a JSON document against a dataclass, with pydantic, which is imported on first use."""

import json
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar, cast

from e2exact.board.runtime.errors import InputError

if TYPE_CHECKING:
    from pydantic import TypeAdapter
    from pydantic_core import ErrorDetails

Kind = TypeVar("Kind")

_UNKNOWN_FIELD = ("unexpected_keyword_argument", "extra_forbidden")


def validated(kind: type[Kind], document: object, what: str, cure: str) -> Kind:
    """Build a `kind` from a parsed JSON document, or raise an InputError that names the bad field.

    The check is strict. A list may stand for a tuple, an object for a nested dataclass, and a whole
    number for a float; but 2.5, "2" and true are not whole numbers, and unknown fields are refused.
    `what` names the document in the message, as in "the preset lacks the field command".
    """
    from pydantic import ValidationError

    adapter: TypeAdapter[Kind] = _adapter(cast(Any, kind))
    try:
        # Pydantic's strict mode allows the three liberties above only when it reads JSON text.
        return adapter.validate_json(json.dumps(document), strict=True, extra="forbid")
    except ValidationError as error:
        raise refusal(error.errors()[0], what, cure) from error


@cache
def _adapter(kind: Any) -> "TypeAdapter[Any]":
    from pydantic import TypeAdapter

    return TypeAdapter(kind)


def refusal(problem: "ErrorDetails", what: str, cure: str) -> InputError:
    """Say one of pydantic's errors in one line."""
    cause = problem.get("ctx", {}).get("error")
    if isinstance(cause, InputError):
        return cause  # The dataclass's own check has already found the words.
    field = _field_name(problem["loc"])
    if problem["type"] in _UNKNOWN_FIELD:
        return InputError(f"the {what} has no field {field!r:.60}", cure)
    if problem["type"] == "missing":
        return InputError(f"the {what} lacks the field {field}", cure)
    complaint = problem["msg"].replace("Input should", "it should")
    subject = f"bad {field} in the {what}" if field else f"the {what} is malformed"
    return InputError(f"{subject}: {complaint}, not {json.dumps(problem['input']):.40}", cure)


def _field_name(location: tuple[int | str, ...]) -> str:
    """The location ("leg", "limits", 0) is written leg.limits[0]."""
    steps = [f"[{step}]" if isinstance(step, int) else f".{step}" for step in location]
    return "".join(steps).removeprefix(".")
