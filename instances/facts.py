"""Facts about a puzzle, and the simple reasons why it may have no perfect board."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Unpack

from e2exact.board.board import Board
from e2exact.board.clues import pin_clues, with_known_clues
from e2exact.board.colours import seam_colours
from e2exact.board.public import public
from e2exact.board.puzzle import (
    EAST,
    RIM,
    SOUTH,
    Puzzle,
    canonical,
    opposite,
)
from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.wording import plural, printable
from e2exact.instances.expectation import Expectation, expectation
from e2exact.instances.loading import ReadArguments, Source, load_first
from e2exact.instances.parsing.inference import rim_counts, unbalanced

_CLASSES = ("inner", "side", "corner", "end", "all-rim")


@dataclass(frozen=True, repr=False)
class Info:
    """The answer of `info`. Pieces count from 0, as in `Puzzle`.

    Attributes:
        puzzle: The `Puzzle` that is described.
        piece_classes: The number of pieces in each class, such as corner, side and inner.
        colour_counts: The number of sides that have each colour, without the rim.
        frame_colours: The colours of the seams along the frame.
        inner_colours: The colours of the other seams.
        identical_pieces: The groups of pieces that look alike.
        symmetric_pieces: The pieces that look the same in more than one rotation.
        obstacles: Each of these proves that no perfect board exists. Their absence proves nothing.
        expected: An `Expectation` if you asked for one, and otherwise None.

    Methods:
        to_json: Return the facts as a dictionary. Pieces count from 1 there, as people number them.
    """

    puzzle: Puzzle
    piece_classes: dict[str, int]
    colour_counts: dict[int, int]
    frame_colours: tuple[int, ...]
    inner_colours: tuple[int, ...]
    identical_pieces: tuple[tuple[int, ...], ...]
    symmetric_pieces: tuple[int, ...]
    obstacles: tuple[str, ...]
    expected: Expectation | None = None

    def to_json(self) -> Document:
        """Pieces are numbered from 1 here, as people number them."""
        puzzle = self.puzzle
        return {
            "name": puzzle.name,
            "width": puzzle.width,
            "height": puzzle.height,
            "pieces": puzzle.size,
            "max_score": puzzle.max_score,
            "official": puzzle.official,
            "piece_classes": self.piece_classes,
            "colours": len(self.colour_counts),
            "colour_counts": {str(colour): count for colour, count in self.colour_counts.items()},
            "frame_colours": list(self.frame_colours),
            "inner_colours": list(self.inner_colours),
            "identical_pieces": [[piece + 1 for piece in group] for group in self.identical_pieces],
            "symmetric_pieces": [piece + 1 for piece in self.symmetric_pieces],
            "clues": [
                {
                    "cell": clue.cell,
                    "row": clue.cell // puzzle.width,
                    "column": clue.cell % puzzle.width,
                    "piece": clue.piece + 1,
                    "rotation": clue.rotation,
                }
                for clue in puzzle.clues
            ],
            "obstacles": list(self.obstacles),
            **(self.expected.to_json() if self.expected else {}),
        }

    def __repr__(self) -> str:
        puzzle = self.puzzle
        facts = plural(len(self.colour_counts), "colour"), plural(len(puzzle.clues), "clue")
        return f"<Info on {puzzle.name!r} {puzzle.height}×{puzzle.width}: {', '.join(facts)}>"

    def __str__(self) -> str:
        puzzle = self.puzzle
        classes = ", ".join(f"{count} {name}" for name, count in self.piece_classes.items())
        counts = " ".join(f"{colour}:{count}" for colour, count in self.colour_counts.items())
        shared = len(set(self.frame_colours) & set(self.inner_colours))
        groups = ["=".join(str(p + 1) for p in group) for group in self.identical_pieces]
        clues = [
            f"piece {clue.piece + 1} rotation {clue.rotation} at {divmod(clue.cell, puzzle.width)}"
            for clue in puzzle.clues
        ]
        rows = {
            "Name": printable(puzzle.name),
            "Set": "the official set" if puzzle.official else "not the official set",
            "Size": f"{puzzle.width} wide, {puzzle.height} high, {puzzle.max_score} seams",
            "Pieces": f"{puzzle.size}: {classes}",
            "Colours": f"{len(self.colour_counts)}: {len(self.frame_colours)} along the frame, "
            f"{len(self.inner_colours)} inner, {shared} of them both",
            "Sides by colour": counts,
            "Identical pieces": _some(groups),
            "Symmetric pieces": _some([str(piece + 1) for piece in self.symmetric_pieces]),
            "Clues": _some(clues),
        }
        lines = [f"{name + ':':18}{text}" for name, text in rows.items() if text]
        lines += [f"No perfect board exists: {obstacle}." for obstacle in self.obstacles]
        lines += ["No simple count rules out a perfect board."] * (not self.obstacles)
        return "\n".join([*lines, str(self.expected)] if self.expected else lines)


@public
def info(
    source: Source, *, expected: bool = False, clues: str = "keep", **how: Unpack[ReadArguments]
) -> Info:
    """Describe the puzzle in `source`, or that of its first board.

    With `expected`, it adds Owen's estimate of a search from the clues alone.
    """
    puzzle = with_known_clues(load_first(source, **how).board).puzzle
    if clues != "keep":
        puzzle = pin_clues(Board.empty(puzzle), clues).puzzle
    by_look = defaultdict(list)
    for number, piece in enumerate(puzzle.pieces):
        by_look[canonical(piece)].append(number)
    classes = Counter(piece.count(RIM) for piece in puzzle.pieces)
    counts = Counter(colour for piece in puzzle.pieces for colour in piece if colour != RIM)
    frame, inner = seam_colours(puzzle.pieces)
    return Info(
        puzzle,
        {_CLASSES[rims]: classes[rims] for rims in (2, 1, 0, 3, 4) if rims < 3 or classes[rims]},
        dict(sorted(counts.items())),
        tuple(sorted(frame)),
        tuple(sorted(inner)),
        tuple(tuple(group) for group in by_look.values() if len(group) > 1),
        tuple(piece for piece in range(puzzle.size) if puzzle.distinct_rotations(piece) < 4),
        tuple(_obstacles(puzzle, classes, counts)),
        expectation(puzzle) if expected else None,
    )


def _some(items: list[str], most: int = 12) -> str:
    more = f", and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more or "none"


def _obstacles(puzzle: Puzzle, classes: Counter[int], counts: Counter[int]) -> Iterator[str]:
    needed = rim_counts(puzzle.width, puzzle.height)
    for rims in sorted(classes | needed, reverse=True):
        if classes[rims] != needed[rims]:
            have = plural(classes[rims], f"{_CLASSES[rims]} piece")
            yield f"the set has {have}, and the board needs {needed[rims]}"
    cell_rims = set(puzzle.cell_rims.tolist())
    fitting = {p // 4 for p, rim in enumerate(puzzle.placement_rims.tolist()) if rim in cell_rims}
    if misfits := [str(piece + 1) for piece in range(puzzle.size) if piece not in fitting]:
        yield f"no cell fits the rim of piece {_some(misfits)}"
    # Every side but the rim lies on a seam, and a matched seam takes two of one colour.
    if odd := [str(colour) for colour, count in sorted(counts.items()) if count % 2]:
        yield f"an odd number of sides has colour {_some(odd)}"
    has_frame = not misfits and min(puzzle.width, puzzle.height) > 1
    if has_frame and not odd and (uneven := list(map(str, unbalanced(puzzle.pieces)))):
        yield f"more frame pieces start than end, or end than start, in colour {_some(uneven)}"
    clues = {clue.cell: puzzle.sides[clue.placement] for clue in puzzle.clues}
    for cell, shown in clues.items():
        for side in (EAST, SOUTH):
            other = int(puzzle.neighbours[cell, side])
            if other in clues and clues[other][opposite(side)] != shown[side]:
                yield f"the clues at {puzzle.where(cell)} and {puzzle.where(other)} do not match"
