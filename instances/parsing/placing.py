"""Finds the convention of a sheet of placements: tries them all, and takes a clear winner.

A reading's weight is the logarithm of how much likelier its matches and the clues that it obeys
are if it is right than by chance.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product
from math import log
from typing import NamedTuple

import numpy as np

from e2exact.board.board import EMPTY
from e2exact.board.clues import OFFICIAL_CLUES
from e2exact.board.colours import seam_colours
from e2exact.board.lifted import Lying
from e2exact.board.puzzle import Clue, Ints, Puzzle
from e2exact.board.runtime.errors import InputError
from e2exact.instances.parsing.conventions import EXAMPLE, Convention, Laid, Sheet, lay, layouts

# A winner is over 600 (e^6.5) times likelier than any other reading. One official clue is enough.
_MARGIN = 6.5
# What a misplaced rim costs a reading. Local searches write a few; a wrong convention gives many.
_FAULT = 4.0


class NoLegalReadingError(InputError):
    """No convention makes a legal board of a sheet."""


class Placed(NamedTuple):
    """`support` is the part of `weight` that comes from matches."""

    convention: Convention
    lying: Lying
    weight: float
    support: float
    obeyed: int


class Placer:
    """Reads sheets as placements of `puzzle`. `known` are placements that a right reading may have.

    For `hints`, no rim may be misplaced, and the order of the lines means nothing.
    """

    def __init__(
        self, puzzle: Puzzle, notes: list[str], known: Iterable[Clue] = (), *, hints: bool = False
    ) -> None:
        self.puzzle, self.notes, self.hints = puzzle, notes, hints
        fixed = {*puzzle.clues, *known}
        clues = {*fixed, *(OFFICIAL_CLUES if puzzle.official else ())}
        self._has_a_top = bool(fixed)
        self._clue_cells = [clue.cell for clue in clues]
        self._clue_looks = puzzle.sides[[clue.placement for clue in clues]]
        self._chance = _chance_of_a_match(puzzle)

    def stated(self, sheet: Sheet, convention: Convention) -> Placed:
        if sheet.names and sheet.names != convention.roles:
            self.notes.append("its column names say otherwise, but --convention was followed")
        laid = lay(sheet, convention, self.puzzle)
        lists = [[self._weigh(laid, way)] for way in self._numberings(convention)]
        return self._better_list(lists)[0]

    def inferred(self, sheet: Sheet, usual: Convention | None = None) -> Placed:
        """`usual` is the convention of the file's format. It holds unless it is clearly beaten."""
        readings: dict[str, list[Placed]] = {}
        for layout in layouts(sheet):
            is_whole = "piece" in layout.roles and {"row", "cell"} & set(layout.roles)
            if self.hints and not (is_whole or sheet.width):
                continue
            with suppress(InputError):
                laid = lay(sheet, layout, self.puzzle)
                for clockwise, origin in product((True, False), range(4)):
                    convention = replace(layout, clockwise=clockwise, origin=origin)
                    for way in self._numberings(convention):
                        if self._is_plausible(found := self._weigh(laid, way)):
                            readings.setdefault(way.numbering, []).append(found)
        if not readings:
            raise NoLegalReadingError(
                "it looks like placements, but no convention makes a legal board of them",
                f"check the set (--puzzle), or spell it out, as in --convention {EXAMPLE}",
            )
        ranked = self._better_list([readings[name] for name in sorted(readings)])
        top = max(found.weight for found in ranked)
        close = [found for found in ranked if found.weight > top - _MARGIN]
        for found in close:
            if replace(found.convention, numbering="") == usual and not found.lying.faults:
                if any((other.lying.edges != found.lying.edges).any() for other in close):
                    self.notes.append(f"other conventions fit too; {describe(found)}")
                return found
        if self.hints and self.puzzle.official and (turned := self._on_a_turned_board(ranked)):
            return turned
        if self.hints:
            # A hint or two fit many conventions by chance, so the far-fetched ones get no say.
            likely = [found for found in close if not found.convention.is_far_fetched]
            close = likely if any(found.weight == top for found in likely) else close
            # Hints that are all known already need no further support.
            known = [found for found in close if found.obeyed == found.lying.placed > 1]
            close = known or close
        return self._winner(close)

    def best_origin(self, sheet: Sheet, convention: Convention) -> Placed:
        """Follow `convention`, unless the rims and the matches clearly want another rotation 0."""

        def evidence(found: Placed) -> float:
            # Clues get no say, since a user may turn one on purpose.
            return found.support - _FAULT * len(found.lying.faults)

        usual = self.stated(sheet, convention)
        has_frame = self.puzzle.cell_rims[usual.lying.filled].any()
        if has_frame and not usual.lying.faults:
            return usual
        others = [self.stated(sheet, replace(convention, origin=origin)) for origin in (1, 2, 3)]
        best = max(others, key=evidence)
        return best if evidence(best) > evidence(usual) + _MARGIN else usual

    def _on_a_turned_board(self, readings: list[Placed]) -> Placed | None:
        """Find the official clues on a turned board, if that explains more than any upright one.

        The four outer clues lie symmetrically, so a mirrored reading of such hints obeys them too.
        """
        cells = [clue.cell for clue in OFFICIAL_CLUES]
        looks = self.puzzle.sides[[clue.placement for clue in OFFICIAL_CLUES]]
        most = max(1, *(found.obeyed for found in readings))
        plainest_first = sorted(readings, key=lambda found: found.convention.oddness)
        best: list[tuple[int, Placed]] = []
        for found, turns in product(plainest_first, (1, 2, 3)):
            turned_back = _turned(found.lying, turns).reshape(-1, 4)
            obeyed = int((turned_back[cells] == looks).all(axis=1).sum())
            if obeyed > most:
                most, best = obeyed, [(turns, found)]
            elif best and obeyed == most:
                best.append((turns, found))
        if not best:
            return None
        needed = best[0][0]
        way = {1: "a quarter left", 2: "by half", 3: "a quarter right"}[needed]
        self.notes.append(f"it has the official clues on a board that is turned {way}")
        return self._winner([found for turns, found in best if turns == needed])

    def _winner(self, close: list[Placed]) -> Placed:
        close.sort(key=lambda found: (-found.weight, found.convention.oddness))
        best, edges = close[0], close[0].lying.edges
        grid = edges.reshape(self.puzzle.height, self.puzzle.width, 4)
        turned = [_turned(best.lying, turns) for turns in (1, 2, 3)]
        # Beside clues that it has yet to meet, a partial board is not the same when it is turned.
        upright = self._has_a_top and best.lying.placed < self.puzzle.size
        for other in close[1:]:
            shown = other.lying.edges.reshape(grid.shape)
            same = [grid] if upright and other.obeyed == best.obeyed else [grid, *turned]
            if not any(np.array_equal(shown, one) for one in same):
                raise InputError(
                    "it looks like placements, but nothing decides how to read them",
                    f"say how, as in --convention {_bare(best)} or --convention {_bare(other)}",
                )
        return best

    def _numberings(self, convention: Convention) -> list[Convention]:
        if convention.numbering or not self.puzzle.provenance.listing:
            return [convention]
        return [replace(convention, numbering=name) for name in ("listed", "official")]

    def _better_list(self, lists: Sequence[list[Placed]]) -> list[Placed]:
        """Of the readings by the user's list and by the official one, the first unless beaten."""
        first, last = (max(found.weight for found in lists[end]) for end in (0, -1))
        # A chance match between two hints must not change which pieces they mean.
        chosen = lists[-1] if last > first + _MARGIN * self.hints else lists[0]
        if self.puzzle.provenance.listing and chosen[0].convention.numbering == "official":
            self.notes.append("it fits the official piece numbers, so the list's were not used")
        return chosen

    def _weigh(self, laid: Laid, convention: Convention) -> Placed:
        puzzle = self.puzzle
        listing = () if convention.numbering == "official" else puzzle.provenance.listing
        lying = Lying(puzzle, laid.placements(convention, puzzle, listing))
        support = _surprise(lying.score, lying.breaks, self._chance)
        obeyed = int((lying.edges[self._clue_cells] == self._clue_looks).all(axis=1).sum())
        weight = support + obeyed * log(4 * puzzle.size) - _FAULT * len(lying.faults)
        return Placed(convention, lying, weight, support, obeyed)

    def _is_plausible(self, found: Placed) -> bool:
        if not found.lying.faults:
            return bool((found.lying.placements != EMPTY).any())
        return not self.hints and found.support - _FAULT * len(found.lying.faults) > _MARGIN


def describe(found: Placed) -> str:
    return f"read as {found.convention.in_words} (--convention {_bare(found)})"


def is_convincing(found: Placed) -> bool:
    """Whether the matches alone show that the pieces are those of this puzzle."""
    return found.support > 2 * _MARGIN


def _turned(lying: Lying, turns: int) -> Ints:
    """Return the grid of colours after the whole board takes clockwise quarter turns."""
    grid = lying.edges.reshape(lying.puzzle.height, lying.puzzle.width, 4)
    return np.roll(np.rot90(grid, -turns), turns, axis=2)


def _bare(found: Placed) -> Convention:
    return replace(found.convention, numbering="")


def _chance_of_a_match(puzzle: Puzzle) -> float:
    """For a seam of a legal board that is laid at random."""
    kinds = seam_colours(puzzle.pieces)
    matching = sum(count * count / kind.total() for kind in kinds for count in kind.values())
    return matching / (sum(kind.total() for kind in kinds) or 1) or 1.0


def _surprise(matches: int, breaks: int, chance: float) -> float:
    """The log-likelihood ratio of this rate of matches against chance; 0 if it is no better."""
    seams = matches + breaks
    if matches <= chance * seams:
        return 0.0
    terms = (matches, chance), (breaks, 1 - chance)
    return sum(count * log(count / (seams * rate)) for count, rate in terms if count)
