"""Reads JSON as people edit it: with comments, and with commas before a closing bracket."""

import json
import re
from typing import Any

import numpy as np

from e2exact.board.runtime.errors import InputError
from e2exact.instances.parsing.parsed import LineError

MAX_NESTING = 32

# Strings are matched first, so that what they hold is never taken for a comment or a comma.
_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_COMMENT = re.compile(rf"({_STRING})|(?://|#)[^\n]*|/\*(?:[^*]|\*(?!/))*+(?:\*/)?")
_LAST_COMMA = re.compile(rf"({_STRING})|,(?=\s*+[\]}}])")

# The fields in which a JSON object holds a board or a puzzle of one of the named formats.
_DATA_FIELDS = frozenset({"board", "board_edges", "url", "pieces", "placements_before", "error"})


def parse_json(text: str, *, unique_fields: bool = False) -> Any:
    """Return the value in `text`. Damage raises an `InputError` that knows its line."""
    hook = _with_unique_fields if unique_fields else None
    _check_nesting(text)
    try:
        try:
            return json.loads(text, object_pairs_hook=hook)
        except json.JSONDecodeError:
            return json.loads(_plain(text), object_pairs_hook=hook)
    except InputError:
        raise
    except ValueError as error:
        cause = getattr(error, "msg", "a number is too long").removesuffix(" at")
        line = getattr(error, "lineno", None)
        raise LineError(line, f"the JSON is damaged ({cause})", "use a whole copy") from error


def _with_unique_fields(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Refuse a field that is given twice, since JSON would silently keep only the last."""
    fields: dict[str, Any] = {}
    for name, value in pairs:
        if name in fields:
            raise InputError(f"the field {name!r:.40} is given twice", "remove one")
        fields[name] = value
    return fields


def is_header(first_line: str, second_line: str) -> bool:
    """Whether the first of several JSON lines describes the file, as `{"count": 2}` does.

    It must hold nothing that could be a board, and have a field that the next line lacks.
    """
    if re.search(r"\[|board_edges|[a-z]{16}|[A-Z]{16}", first_line):
        return False
    try:
        first, second = parse_json(first_line), parse_json(second_line)
    except InputError:
        return False
    if not (isinstance(first, dict) and isinstance(second, dict)):
        return False
    return not (_DATA_FIELDS & first.keys() or first.keys() <= second.keys())


def _plain(text: str) -> str:
    """Remove the comments and the spare commas, and keep every line where it is."""
    text = _COMMENT.sub(lambda match: match[1] or "\n" * match[0].count("\n"), text)
    return _LAST_COMMA.sub(lambda match: match[1] or "", text)


def _check_nesting(text: str) -> None:
    """The standard parser recurses, so it must never see very deep brackets."""
    codes = np.frombuffer(re.sub(_STRING, "", text).encode(errors="replace"), np.uint8)
    opens = (codes == ord("{")) | (codes == ord("["))
    closes = (codes == ord("}")) | (codes == ord("]"))
    steps = opens.astype(np.int8) - closes
    if steps[steps != 0].cumsum(dtype=np.int32).max(initial=0) > MAX_NESTING:
        raise InputError(f"the JSON is nested past the limit of {MAX_NESTING} levels", "flatten it")
