"""Long files of links or of JSON lines, which are read a line at a time."""

import re
import weakref
from array import array
from typing import IO

from e2exact.board.runtime.errors import InputError
from e2exact.instances.parsing.json_text import is_header

# Only what this package saves may be this long: the report on a large board.
MAX_LINE_MB = 1024
_LINK = rb"https://[!-~]+board_edges=[!-~]+\n"
_OPENING = re.compile(rb'\{"(?:format_version|source|score)": |' + _LINK)
_JSON_LINES = re.compile(rb"\{[^\n]*\}\r?\n\{")
_ONLY_LINKS = re.compile(rb"(?:" + _LINK + rb")++")
_MANY_LINKS = 2000


def has_a_board_a_line(opening: bytes) -> bool:
    return bool(_OPENING.match(opening) or _JSON_LINES.match(opening))


def is_many_links(data: bytes | bytearray) -> bool:
    """Such a file reads alike line by line, and that takes far less memory."""
    return data.count(b"\n") > _MANY_LINKS and bool(_ONLY_LINKS.fullmatch(data))


class LongFile:
    """Its entries are its `lines` that are not blank, or the one that is picked. Owns `stream`."""

    def __init__(self, label: str, stream: IO[bytes], pick: int | None) -> None:
        weakref.finalize(self, stream.close)
        self.label, self._stream = label, stream
        self._places, self._numbers, self.ends_whole = array("q"), array("q"), True
        place = number = stream.seek(0)
        while line := stream.readline((MAX_LINE_MB << 20) + 1):
            number += 1
            if len(line) > MAX_LINE_MB << 20:
                raise InputError(f"{label}: line {number} is past {MAX_LINE_MB} MB", "remove it")
            if line.strip() and not line.startswith(b"#"):
                self._places.append(place)
                self._numbers.append(number)
            place, self.ends_whole = place + len(line), line.endswith(b"\n")
        if len(self._places) > 1 and is_header(self._text_at(0), self._text_at(1)):
            del self._places[0], self._numbers[0]
        self.lines = len(self._places)
        if pick is not None and not 1 <= pick <= self.lines:
            raise InputError(f"{label} has no board {pick}", f"pick from 1 to {self.lines}")
        self._chosen = range(self.lines) if pick is None else range(pick - 1, pick)

    def __len__(self) -> int:
        return len(self._chosen)

    def line_number(self, index: int) -> int:
        return self._numbers[self._chosen[index]]

    def text(self, index: int) -> str:
        return self._text_at(self._chosen[index])

    def _text_at(self, entry: int) -> str:
        self._stream.seek(self._places[entry])
        return self._stream.readline().decode(errors="replace").strip()
