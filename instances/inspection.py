"""Scoring, showing and converting whatever a user hands over."""

from dataclasses import dataclass, replace
from typing import Literal, Unpack, cast

from e2exact.board.board import EMPTY, Board
from e2exact.board.clues import OFFICIAL_CLUES, pin_clues, with_known_clues
from e2exact.board.lifted import LiftedBoard, as_it_lies, faults_of
from e2exact.board.pictures import Picture
from e2exact.board.problem import Problem
from e2exact.board.public import RegionFields, public
from e2exact.board.puzzle import Clue
from e2exact.board.region import Region
from e2exact.board.runtime.documents import Document, integers, reading_fields
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.files import FilePath, atomic_writer
from e2exact.board.runtime.wording import plural
from e2exact.instances.loading import (
    ReadArguments,
    Source,
    load_board,
    load_boards,
    load_first,
)
from e2exact.instances.parsing.assembly import with_provenance
from e2exact.instances.saving import check_not_input, check_target, render

_CHECKS = {
    "official": "pieces of the official set",
    "puzzle": "pieces of the given puzzle",
    "own": "taken as its own set, since it is not the official one and no puzzle was given",
}


@dataclass(frozen=True)
class Score:
    """The answer of `score`.

    Attributes:
        score: The number of seams that match.
        max_score: The number of seams.
        placed: The number of cells that hold a piece.
        piece_set: What the pieces were checked against: `"official"`, `"puzzle"`, or `"own"`, which
            means nothing but themselves.
        clues_obeyed: The cells where the board obeys a clue of its own or of the official set.
        board: The `Board` that was scored.

    Methods:
        to_json: Return the answer as a dictionary.
    """

    board: Board
    piece_set: Literal["official", "puzzle", "own"]

    @property
    def score(self) -> int:
        return self.board.score

    @property
    def max_score(self) -> int:
        return self.board.max_score

    @property
    def placed(self) -> int:
        return self.board.placed

    @property
    def clues_obeyed(self) -> tuple[int, ...]:
        """The cells where the board obeys a clue of its own or of the official set."""
        puzzle, placements = self.board.puzzle, self.board.placements
        known = puzzle.clues + (OFFICIAL_CLUES if puzzle.official else ())
        return tuple(sorted({c.cell for c in known if placements[c.cell] == c.placement}))

    def to_json(self) -> Document:
        board = as_it_lies(self.board)
        return {
            "score": board.score,
            "max_score": self.max_score,
            "placed": board.placed,
            "breaks": board.breaks,
            "width": board.puzzle.width,
            "height": board.puzzle.height,
            "piece_set": self.piece_set,
            "clues_obeyed": list(self.clues_obeyed),
            "board_edges": board.board_edges,
            "faults": faults_of(self.board),
        }

    def __str__(self) -> str:
        board, obeyed = self.board, self.clues_obeyed
        text = (
            f"Score {self.score}/{self.max_score}, {plural(board.breaks, 'break')}, "
            f"{self.placed} of {board.puzzle.size} placed; {_CHECKS[self.piece_set]}"
        )
        if board.puzzle.official and self.placed:
            official = [
                clue for clue in OFFICIAL_CLUES if board.placements[clue.cell] == clue.placement
            ]
            return f"{text}; obeys {_official_clues_in_words(official)}."
        return f"{text}; obeys {plural(len(obeyed), 'clue')}." if obeyed else f"{text}."


@dataclass(frozen=True)
class Conversion:
    """The answer of `convert`.

    Attributes:
        format: The name of the format that was written.
        boards: The number of boards.
        notes: What the format could not hold.
        data: The bytes of the file.

    Methods:
        to_json: Return all but the data, as a dictionary.
    """

    format: str
    boards: int
    notes: tuple[str, ...]
    data: bytes

    def to_json(self) -> Document:
        return {"format": self.format, "boards": self.boards, "notes": list(self.notes)}

    def __repr__(self) -> str:
        return f"<Conversion of {plural(self.boards, 'board')} to {self.format}>"


@public
def score(board: Source, *, clues: str = "keep", **how: Unpack[ReadArguments]) -> Score:
    """Check a board's pieces, rim and clues, and score it."""
    return score_loaded(load_board(board, **how), clues, given=how.get("puzzle") is not None)


def score_loaded(board: Board, clues: str, *, given: bool) -> Score:
    """`given` says that the board was read against a puzzle that the user named."""
    # Pinning refuses a clue that the board contradicts. What it adds is not the user's board.
    pin_clues(with_provenance(board, doubt=""), clues)
    return Score(board, "official" if board.puzzle.official else "puzzle" if given else "own")


class RegionAndReadArguments(ReadArguments, RegionFields, total=False):
    """The keywords of `show` and `convert`. Their bodies see only those for reading."""


@public
def show(
    board: Source,
    region: Region | None = None,
    *,
    numbers: bool = False,
    **how: Unpack[RegionAndReadArguments],
) -> Picture:
    """Draw a board, a puzzle, or a saved result or report, with `region` marked as free.

    Of many boards, it shows the first. With `numbers`, each piece carries its number.
    """
    loaded, result, report = load_first(board, **cast(ReadArguments, how))
    if result:
        picture = Picture.of_result(result)
    elif report:
        with reading_fields("rigidity report"):
            before = Problem.from_json(report["board_before"]).board
            best = Board(before.puzzle, integers(report["board"]))
            free = {cell for halo in report["regions"] for cell in integers(halo["cells"])}
            picture = Picture.of_refill(before, best, Problem.refill(before, free).cells, "halos")
    elif isinstance(loaded, LiftedBoard):
        picture = Picture(loaded)
    else:
        picture = Picture.of_board(with_known_clues(loaded))
    if region:
        free_cells = Picture.of_board(picture.board, region.on(loaded)).free
        picture = replace(picture, free=free_cells)
    return replace(picture, numbers=numbers)


@public
def convert(
    source: Source,
    target: FilePath | None = None,
    region: Region | None = None,
    *,
    to: str | None = None,
    **how: Unpack[RegionAndReadArguments],
) -> Conversion:
    """Write `source` to the file `target`, in the format `to` or in that of the extension.

    Without a target, the bytes are only returned. A `region` is emptied on every board, apart from
    its clues. That makes a *prefix*: a partial board whose endgame `band` or `rank` can find.
    """
    if target is not None:
        check_target(target, to)
        check_not_input(target, source, how.get("puzzle"), how.get("hints"))
    elif to is None:
        raise InputError("there is no target", "name a file with -o, or a format with --to")
    boards = load_boards(source, **cast(ReadArguments, how))
    if region is not None:
        boards = [_emptied(board, region) for board in boards]
    name, data, notes = render(boards, target or "", to)
    if target is not None:
        with atomic_writer(target) as stream:
            stream.write(data)
    return Conversion(name, len(boards), tuple(notes), data)


def _official_clues_in_words(obeyed: list[Clue]) -> str:
    centre = OFFICIAL_CLUES[0]
    if not obeyed:
        return "none of the five clues"
    if len(obeyed) == len(OFFICIAL_CLUES):
        return "all five clues"
    if obeyed == [centre]:
        return "the centre clue, and none of the other four"
    which = "including" if centre in obeyed else "but not"
    return f"{len(obeyed)} of the five clues, {which} the centre one"


def _emptied(board: Board, region: Region) -> Board:
    clues = {clue.cell for clue in with_known_clues(board).puzzle.clues}
    cells = [cell for cell in region.on(board) if cell not in clues]
    return board.with_placements(cells, [EMPTY] * len(cells))
