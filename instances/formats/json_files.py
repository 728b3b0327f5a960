"""JSON: the site's puzzles and boards, PyCSP3's data, and saved results."""

import json
from math import isqrt
from typing import Any

from e2exact.board.board import EMPTY, Board
from e2exact.board.puzzle import Clue, Puzzle, check_size
from e2exact.board.result import Result
from e2exact.board.runtime.documents import Document, check_version, integer, reading_fields
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.wording import printable
from e2exact.instances.formats import links, placements
from e2exact.instances.formats.pasted import parameters_of
from e2exact.instances.parsing.inference import CLOCKWISE, Size, check_count, parse_pieces
from e2exact.instances.parsing.parsed import ParsedBoard, Reading, quoted
from e2exact.instances.parsing.table import Row, Value, value_of

# Of what this package adds to the site's boards: `pieces`, `hints`, `width` and `height`.
FORMAT_VERSION = 1
# A rigidity report has the fields of a board too. Version 2 states the board only once.
REPORT_VERSION = 2

_BOARD_FIELDS = ("board", "board_edges", "url")


def identify(document: Any) -> str | None:
    if isinstance(document, str):
        return "site-board"
    if not isinstance(document, dict):
        return None
    if "placements_before" in document:
        return "result"
    if any(document.get(field) for field in _BOARD_FIELDS):
        return "site-board"
    if "pieces" in document:
        return "pycsp3" if "n" in document else "site-json"
    return None


def read_result(document: Document, reading: Reading) -> ParsedBoard:
    result = Result.from_json(document)
    puzzle = result.problem.puzzle
    return ParsedBoard(width=puzzle.width, height=puzzle.height, result=result)


def read_site_json(document: Document, reading: Reading) -> ParsedBoard:
    with reading_fields("puzzle"):
        parsed = _read_pieces(document["pieces"], _size(document), reading)
        parsed.name = _name(document)
        parsed.clues = _clues(document)
        return parsed


def read_pycsp3(document: Document, reading: Reading) -> ParsedBoard:
    with reading_fields("puzzle"):
        size = _whole(document["m"]), _whole(document["n"])
        return _read_pieces(document["pieces"], size, reading)


def read_site_board(document: Document, reading: Reading) -> ParsedBoard:
    """Its `score` is never read: every board is scored here."""
    with reading_fields("board"):
        size = _size(document)
        fields = parameters_of(document.get("url") or "")
        if document.get("board_edges"):
            fields = {key: value for key, value in fields.items() if key != "board_pieces"}
            fields["board_edges"] = "".join(document["board_edges"].split())
        if size:
            fields |= {"board_w": str(size[0]), "board_h": str(size[1])}
        drawn = links.parse_parameters(fields, reading) if "board_edges" in fields else None
        if document.get("pieces") and document.get("board"):
            version = _whole(document.get("format_version", FORMAT_VERSION))
            newest = REPORT_VERSION if "verdict" in document else FORMAT_VERSION
            check_version({"format_version": version}, newest, "board")
            stated = Reading(reading.side_order or CLOCKWISE, reading.rim or "0", reading.notes)
            parsed = read_site_json(document, stated)
            if document.get("doubt") and not (reading.side_order or reading.rim):
                parsed.doubt = printable(str(document["doubt"])[:300])
            if drawn:
                parsed.tiles, parsed.motifs_order = drawn.tiles, drawn.motifs_order
        elif drawn:
            parsed = drawn
        else:
            width, height = size or _size_of_cells(document["board"], reading)
            parsed = ParsedBoard(width=width, height=height)
        parsed.name = _name(document) or parsed.name
        parsed.report = document if {"regions", "board_before"} <= document.keys() else None
        parsed.hints += [(clue.cell, clue.rotation) for clue in _clues(document)]
        if document.get("board") or not drawn:
            _add_placements(parsed, _placements(document["board"], parsed), reading)
        return parsed


def write_site_json(board: Board) -> str:
    puzzle = board.puzzle
    colours = max(map(max, puzzle.pieces))
    size = {"width": puzzle.width, "height": puzzle.height}
    return _dump({"name": puzzle.name, **size, "numColors": colours, **_set_fields(puzzle)})


def write_pycsp3(board: Board) -> str:
    puzzle = board.puzzle
    return _dump({"n": puzzle.height, "m": puzzle.width, "pieces": puzzle.pieces})


def write_site_board(board: Board) -> str:
    """The site's fields, and the pieces and clues too, so that any board stands alone."""
    puzzle = board.puzzle
    size = {"size": puzzle.width}
    if puzzle.width != puzzle.height:
        size = {"width": puzzle.width, "height": puzzle.height}
    return _dump(
        {
            "format_version": FORMAT_VERSION,
            "name": puzzle.name,
            **size,
            "score": board.score,
            "breaks": board.breaks,
            "board": board.placements,
            "board_edges": board.board_edges,
            "url": links.viewer_link(board),
            **_set_fields(puzzle),
            # Its sides are read as they stand, so converting would otherwise settle a doubt.
            **({"doubt": puzzle.provenance.doubt} if puzzle.provenance.doubt else {}),
        }
    )


def _dump(document: Document) -> str:
    return json.dumps(document) + "\n"


def _set_fields(puzzle: Puzzle) -> Document:
    hints = [{"pos": c.cell, "piece": c.piece, "rot": c.rotation} for c in puzzle.clues]
    return {"pieces": puzzle.pieces, "hints": hints}


def _clues(document: Document) -> list[Clue]:
    hints = document.get("hints") or ()
    return [Clue(_whole(hint["pos"]), _whole(hint["piece"]), _whole(hint["rot"])) for hint in hints]


def _name(document: Document) -> str:
    name = document.get("name")
    return name if isinstance(name, str) else ""


def _value(value: object) -> Value:
    """Other programs write whole numbers as 3.0 or "3"."""
    return value_of(str(value).strip()) if isinstance(value, str | float) else integer(value)


def _whole(value: object) -> int:
    return integer(_value(value))


def _size(document: Document) -> Size | None:
    either = document.get("size")
    width, height = document.get("width", either), document.get("height", either)
    if width is None and height is None:
        return None
    size = _whole(width), _whole(height)
    check_size(*size)
    return size


def _read_pieces(pieces: Any, size: Size | None, reading: Reading) -> ParsedBoard:
    if not isinstance(pieces, list):
        raise TypeError("pieces is not a list")
    check_count(len(pieces), size)
    for number, piece in enumerate(pieces, 1):
        if not isinstance(piece, list | str) or len(piece) != 4:
            raise InputError(f"piece {number} is {quoted(piece)}", "give a list of four colours")
    rows = [Row(0, tuple(map(_value, piece))) for piece in pieces]
    return parse_pieces(rows, reading, size, CLOCKWISE)


def _size_of_cells(board: Any, reading: Reading) -> Size:
    """Without a stated size, a board has that of its rows or of the puzzle, or is square."""
    if board and all(isinstance(row, list) for row in board):
        return len(board[0]), len(board)
    if reading.puzzle:
        return reading.puzzle.width, reading.puzzle.height
    side = isqrt(len(board))
    if side * side != len(board):
        raise InputError(
            f"board has {len(board)} cells, which make no square",
            "add its width and height, and check that nothing is cut off",
        )
    return side, side


def _add_placements(parsed: ParsedBoard, cells: list[int], reading: Reading) -> None:
    """Take what `board` says. Programs that know only the letters fill it with stand-ins."""
    if parsed.pieces is None and parsed.tiles is None:
        cells = placements.of_numbered_board(cells, (parsed.width, parsed.height), reading)
    beside_letters_alone = parsed.pieces is None and parsed.tiles is not None
    placed = [placement for placement in cells if placement != EMPTY]
    if placed or not beside_letters_alone:
        parsed.numbers = [placement // 4 for placement in cells]
    if any(placement % 4 for placement in placed) or not beside_letters_alone:
        parsed.placements = cells


def _placements(board: Any, parsed: ParsedBoard) -> list[int]:
    if all(isinstance(row, list) for row in board):
        board = [cell for row in board for cell in row]
    if len(board) != parsed.width * parsed.height:
        raise InputError(
            f"board has {len(board)} cells, not {parsed.width * parsed.height}",
            "check the size, and that nothing is cut off",
        )
    return [EMPTY if cell is None else _whole(cell) for cell in board]
