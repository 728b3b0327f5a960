"""The registry of formats. A format is chosen by a file's content, never by its name."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from e2exact.board.board import Board
from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.errors import InputError
from e2exact.instances.formats import (
    et2,
    json_files,
    links,
    nested,
    other_lists,
    piece_lists,
    placements,
    tiles,
)
from e2exact.instances.parsing.content import Content
from e2exact.instances.parsing.parsed import FileEntry, ParsedBoard, Reading, quoted
from e2exact.instances.parsing.table import Table


@dataclass(frozen=True)
class Format:
    """`holds_boards` is false for a list of pieces; `one_line` lets a file hold many boards."""

    name: str
    recognises: Callable[[Content], bool]
    read: Callable[[Content], Iterator[FileEntry]]
    write: Callable[[Board], str] | None
    extensions: tuple[str, ...] = ()
    holds_boards: bool = False
    one_line: bool = False


def _table_format(
    name: str,
    read: Callable[[Table, Reading], ParsedBoard],
    write: Callable[[Board], str],
    **more: Any,
) -> Format:
    def recognises(content: Content) -> bool:
        return not content.is_json and piece_lists.identify(content.table) == name

    def entries(content: Content) -> Iterator[FileEntry]:
        tables = piece_lists.split(content.table)
        for table in tables:
            yield FileEntry(table.head[0].line if len(tables) > 1 else None, partial(read, table))

    return Format(name, recognises, entries, write, **more)


def _json_format(
    name: str,
    read: Callable[[Document, Reading], ParsedBoard],
    write: Callable[[Board], str] | None,
    **more: Any,
) -> Format:
    def recognises(content: Content) -> bool:
        for _, document in content.documents[:10] if content.is_json else ():
            with suppress(InputError):
                if kind := json_files.identify(document()):
                    return kind == name
        return False

    def parse(document: Callable[[], Any], reading: Reading) -> ParsedBoard:
        value = document()
        if not isinstance(value, dict | str):
            raise InputError(f"{quoted(value)} is not a JSON object", "give a board or a puzzle")
        return read({"url": value} if isinstance(value, str) else value, reading)

    def entries(content: Content) -> Iterator[FileEntry]:
        for line, document in content.documents:
            yield FileEntry(line, partial(parse, document))

    return Format(name, recognises, entries, write, one_line=True, **more)


# The first that recognises a file reads it.
# Where two formats share an extension, the first serves boards and the second puzzles.
_ALL = (
    Format("libblackwood", other_lists.is_libblackwood, other_lists.read_libblackwood, None),
    Format("nested-json", nested.recognises, nested.read, None, holds_boards=True),
    _json_format("result", json_files.read_result, None, holds_boards=True),
    _json_format(
        "site-board",
        json_files.read_site_board,
        json_files.write_site_board,
        extensions=(".json", ".jsonl"),
        holds_boards=True,
    ),
    _json_format(
        "site-json", json_files.read_site_json, json_files.write_site_json, extensions=(".json",)
    ),
    _json_format("pycsp3", json_files.read_pycsp3, json_files.write_pycsp3),
    Format(
        "link",
        links.recognises,
        links.read,
        links.write,
        extensions=(".url", ".link", ".txt"),
        holds_boards=True,
        one_line=True,
    ),
    Format("et2", et2.recognises, et2.read, et2.write, extensions=(".et2",), holds_boards=True),
    Format("tiles", tiles.recognises, tiles.read, None, holds_boards=True),
    Format("short-list", other_lists.is_short_list, other_lists.read_short_list, None),
    Format(
        "placements",
        placements.recognises,
        placements.read,
        placements.write,
        extensions=(".placements",),
        holds_boards=True,
    ),
    _table_format("e2pieces", piece_lists.read_e2pieces, piece_lists.write_e2pieces),
    _table_format("owen", piece_lists.read_owen, piece_lists.write_owen, extensions=(".txt",)),
    _table_format("heule", piece_lists.read_heule, piece_lists.write_heule),
    _table_format("inf6102", piece_lists.read_inf6102, piece_lists.write_inf6102),
    _table_format(
        "inf6102-solution",
        piece_lists.read_inf6102_solution,
        piece_lists.write_inf6102_solution,
        holds_boards=True,
    ),
    _table_format(
        "site-csv", piece_lists.read_site_csv, piece_lists.write_site_csv, extensions=(".csv",)
    ),
)
FORMATS = {entry.name: entry for entry in _ALL}


def format_named(name: str) -> Format:
    if name.lower() not in FORMATS:
        raise InputError(f"unknown format {quoted(name)}", f"use {', '.join(FORMATS)}")
    return FORMATS[name.lower()]


def recognise_format(content: Content) -> Format:
    if not content.text or content.text.isspace():
        raise InputError("it is empty", "give a board or a puzzle")
    for candidate in _ALL:
        if candidate.recognises(content):
            return candidate
    if content.is_json:
        raise InputError(
            "it is JSON, but holds no board or puzzle in a known format",
            "give it a viewer link, a list of tiles, or the field pieces",
        )
    raise InputError(
        "it holds no board or puzzle in a known format",
        "give a viewer link, or four colours on each line, or name its format with --format",
    )
