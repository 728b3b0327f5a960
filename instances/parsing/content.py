"""Finds the text of a source: a file in any usual encoding, standard input, or pasted text."""

import codecs
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import IO, Any, BinaryIO

from e2exact.board.runtime.activity import WAITING_FOR_INPUT, activity
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.files import FilePath, read_small
from e2exact.instances.parsing.json_text import is_header, parse_json
from e2exact.instances.parsing.long_files import LongFile, has_a_board_a_line, is_many_links
from e2exact.instances.parsing.parsed import LineError, located
from e2exact.instances.parsing.table import Row, Table, split_rows
from e2exact.instances.parsing.unpacking import DAMAGE, unpacked

MAX_FILE_MB = 32
MAX_DOCUMENT_MB = 4
MAX_BATCH = 100_000

_PASTED = re.compile(r"://|%3A%2F%2F|board\\?_|\n|^\W*[a-z\s]{16,}\W*$|^\s*\{", re.IGNORECASE)
_PICK = re.compile(r"(.+)#([0-9]{1,9})", re.DOTALL)
_BLANK = r"\s*+(?:(?:(?://|#)[^\n]*+|/\*(?:[^*]|\*(?!/))*+\*/)\s*+)*+"
_JSON_START = re.compile(_BLANK + r'(?:[\[\s]*+\{|\[\s*+"[^"]*edges=|\[{4})')
_JSON_LINES = re.compile(_BLANK + r"\{.*\}[ \t]*\n" + _BLANK + r"[^\s,\]}]")
_FENCE = re.compile(r"^```.*", re.MULTILINE)


@dataclass(frozen=True)
class Content:
    """`label` names the source in messages. `pick` is the N of FILE#N.

    `size` is the width and height of the given puzzle, by which a file is cut into boards.
    """

    label: str
    text: str
    pick: int | None = None
    is_file: bool = True
    size: tuple[int, int] | None = None

    @cached_property
    def rows(self) -> tuple[list[Row], list[Row]]:
        """The values on each line, and the words of the first comments."""
        self.check_small()
        return split_rows(self.text)

    @cached_property
    def table(self) -> Table:
        return Table.parse(*self.rows)

    @cached_property
    def is_json(self) -> bool:
        return bool(_JSON_START.match(self.text))

    @cached_property
    def documents(self) -> list[tuple[int | None, Callable[[], Any]]]:
        """What gives each JSON value, with its line if there is one value a line."""
        if _JSON_LINES.match(self.text):
            self.check_lines()
            lines = enumerate(map(str.strip, self.text.split("\n")), 1)
            kept = [(number, line) for number, line in lines if line[:1] not in "#/"]
            if len(kept) > 1 and is_header(kept[0][1], kept[1][1]):
                del kept[0]
            return [(number, partial(_parse_line, line)) for number, line in kept]
        value = _parse_json(self.text)
        values = value if isinstance(value, list) else [value]
        if len(values) > MAX_BATCH:
            raise InputError(f"it is past the limit of {MAX_BATCH} boards", "split it")
        return [(None, partial(values.__getitem__, index)) for index in range(len(values))]

    def check_lines(self) -> None:
        if self.text.count("\n") > MAX_BATCH:
            raise InputError(f"it is past the limit of {MAX_BATCH} lines", "split it")

    def check_small(self) -> None:
        _check_length(self.text)


def open_content(source: FilePath) -> Content | LongFile:
    name, pick = _without_pick(os.fspath(source))
    if isinstance(source, str) and name == "-":
        return _read_standard_input(pick)
    if isinstance(source, str) and not os.path.lexists(name) and _PASTED.search(name[:10_000]):
        label = "the text" if re.search(r"[\n{]", name.strip()) else "the link"
        return Content(label, _tidy(name), is_file=False)
    try:
        with Path(name).open("rb") as stream:
            plain = unpacked(stream)
            size = os.fstat(stream.fileno()).st_size if plain is stream else 0
            return _read(plain, name, pick, size)
    except InputError:
        raise
    except (EOFError, *DAMAGE) as error:
        raise InputError(f"the archive {name} is cut off or damaged", "use a whole copy") from error
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(
            f"cannot read {name[:200]}: {cause}",
            "name a file, a viewer link, official, cas-437, or what `e2exact fetch` lists",
        ) from error


def read_json(path: FilePath) -> Any:
    """Return the one JSON value in a file of settings, such as a preset.

    The file may be in any usual encoding, and have comments and trailing commas. One that is
    missing, damaged or past the size limit raises an `InputError` that names it.
    """
    data = read_small(path, MAX_DOCUMENT_MB << 20, "JSON file", "check its name")
    with located(os.fspath(path)):
        return parse_json(_tidy(_decode(bytearray(data))), unique_fields=True)


def read_file(path: Path) -> str:
    return _tidy(_decode(bytearray(path.read_bytes())))


def file_of(source: FilePath) -> os.stat_result | None:
    """The file that a source is read from, if there is one."""
    name, _ = _without_pick(os.fspath(source))
    try:
        return os.fstat(sys.stdin.fileno()) if name == "-" else Path(name).stat()
    except (OSError, ValueError, AttributeError):
        return None


def _without_pick(name: str) -> tuple[str, int | None]:
    picked = _PICK.fullmatch(name)
    if picked and not os.path.lexists(name) and (picked[1] == "-" or os.path.lexists(picked[1])):
        return picked[1], int(picked[2])
    return name, None


@activity(WAITING_FOR_INPUT)
def _read_standard_input(pick: int | None) -> Content | LongFile:
    if sys.stdin is None:
        raise InputError("standard input is closed", "name a file")
    if hasattr(sys.stdin, "buffer"):
        return _read(sys.stdin.buffer, "standard input", pick)
    return Content("standard input", _tidy(sys.stdin.read()), pick)


def _read(stream: BinaryIO, label: str, pick: int | None, size: int = 0) -> Content | LongFile:
    """`size` is 0 for a pipe or an archive."""
    limit, seekable = MAX_FILE_MB << 20, size > 0
    data = bytearray(stream.read(1 << 18))
    while size <= limit and (block := stream.read(1 << 16)):
        data += block
        size = max(size, len(data))
    too_long = size > limit or data.count(b"\n") > MAX_BATCH or is_many_links(data)
    if too_long and has_a_board_a_line(bytes(data[: 1 << 18])):
        kept = os.fdopen(os.dup(stream.fileno()), "rb") if seekable else _spooled(data, stream)
        return LongFile(label, kept, pick)
    if size > limit:
        raise InputError(f"{label} is past the limit of {MAX_FILE_MB} MB", "split it")
    text = _decode(data)
    if "\0" in text or data.startswith((b"\x89PNG", b"\x1f\x8b", b"PK\x03\x04")):
        raise InputError(f"{label} is not text", "unpack it, or save it as plain text or CSV")
    return Content(label, _tidy(text), pick)


def _spooled(opening: bytearray, rest: BinaryIO) -> IO[bytes]:
    copy = tempfile.TemporaryFile()  # noqa: SIM115 (the LongFile closes it)
    try:
        copy.write(opening)
        shutil.copyfileobj(rest, copy)
    except OSError as error:
        raise InputError(
            f"cannot hold so long an input: {error.strerror or error}", "name a plain file"
        ) from error
    return copy


def _decode(data: bytearray) -> str:
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return data.decode("utf-32", "replace")
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", "replace")
    # UTF-16 without its mark: every other byte of plain characters is zero.
    for encoding, high in (("utf-16-le", data[1:200:2]), ("utf-16-be", data[:200:2])):
        if 2 * high.count(0) > len(high):
            return data.decode(encoding, "replace")
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("cp1252", "replace")


def _tidy(text: str) -> str:
    """One kind of line end, and none of the marks that editors and chats add."""
    for ending in ("\r\r\n", "\r\n", "\r"):
        text = text.replace(ending, "\n")
    for mark in "\ufeff\u200b\u00ad\x1a":
        text = text.replace(mark, "")
    text = text.replace("\u00a0", " ")
    return _FENCE.sub("", text) if "```" in text else text


def _check_length(text: str) -> None:
    if len(text) > MAX_DOCUMENT_MB << 20:
        raise InputError(
            f"it is past the limit of {MAX_DOCUMENT_MB} MB for one board or puzzle",
            "put many boards in a file of links or JSON lines",
        )


def _parse_line(line: str) -> Any:
    try:
        return _parse_json(line)
    except LineError as error:
        # The board's label has the line in the file; the parser would call it line 1.
        raise InputError(error.cause, error.cure) from error


def _parse_json(text: str) -> Any:
    if not has_a_board_a_line(text[:32].encode(errors="replace")):
        _check_length(text)
    return parse_json(text)
