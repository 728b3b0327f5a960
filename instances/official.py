"""The official set, and how to recognise it whatever its colours are called."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from e2exact.board.board import EMPTY, LETTERS
from e2exact.board.clues import CENTRE_CLUE
from e2exact.board.puzzle import MAX_COLOUR, RIM, Piece, Puzzle, canonical, rotated
from e2exact.instances.data import cas_437

SIDE = 16
COLOURS = 22
NAME = "official_eternity2"

# For each letter of a link, the letter that the default colouring uses.
MOTIFS_ORDERS = {
    None: "abcdefghijklmnopqrstuvw",
    "jef": "atojeqlgbupkfrmhcwvsnid",
    "jblackwood": "abglqejotchmrfkpudinsvw",
    "marie": "abglqejotchmrfkpudinsvw",
}

# Eternity@Home counts rotations from half a turn away, and lists four pieces otherwise still. For
# each of those, from 0, this is our piece and the rotation of it that they call 0. Both facts come
# from comparing the numbers of Jef's 466 with its letters.
_AT_HOME_ORIGIN = 2
_AT_HOME_EXCEPTIONS = {111: (112, 2), 112: (111, 2), 181: (181, 3), 182: (182, 3)}

# There are under 10^17 ways to rename the colours, and a tile fits by chance at most one time in
# seven, so this many tiles do not fit by chance.
_EVIDENCE = 32
_UNASSIGNED, _ALIEN = COLOURS + 1, COLOURS + 2


class Colouring(NamedTuple):
    """`names[colour]` is the input's number for a colour of the default colouring."""

    names: tuple[int, ...]
    motifs_order: str | None = None

    @classmethod
    def named(cls, motifs_order: str | None) -> "Colouring":
        letters = MOTIFS_ORDERS[motifs_order]
        return cls(tuple(letters.index(letter) for letter in LETTERS[: COLOURS + 1]), motifs_order)

    def strangers(self, tiles: Iterable[Piece]) -> int:
        """How many of these tiles are no official piece."""
        known = _looks(self.names)
        return sum(tile not in known for tile in tiles)

    def puzzle(self, name: str = "") -> Puzzle:
        pieces = _recoloured(self.names)
        return Puzzle(SIDE, SIDE, pieces, (), name, official=True, motifs_order=self.motifs_order)


@cache
def official_pieces() -> tuple[Piece, ...]:
    letters = cas_437().partition("board_edges=")[2].partition("&")[0]
    colours = [LETTERS.index(letter) for letter in letters]
    return tuple(sorted(canonical(tuple(colours[i : i + 4])) for i in range(0, len(colours), 4)))


@cache
def official_puzzle(*, clues: bool = True) -> Puzzle:
    """Eternity II, with its one compulsory clue."""
    return Puzzle(SIDE, SIDE, official_pieces(), (CENTRE_CLUE,) * clues, NAME, official=True)


def from_at_home(placements: Iterable[int]) -> list[int]:
    """Translate placements from Eternity@Home's list of the pieces into the official one."""

    def translate(placement: int) -> int:
        theirs, rotation = divmod(placement, 4)
        piece, origin = _AT_HOME_EXCEPTIONS.get(theirs, (theirs, _AT_HOME_ORIGIN))
        return 4 * piece + (origin + rotation) % 4

    return [EMPTY if placement == EMPTY else translate(placement) for placement in placements]


def names_official(name: str) -> bool:
    return bool(re.search(r"(?<![a-z])official|^(eternity|e)[ _+-]?(2|ii)$", name.lower()))


def in_official_order(pieces: tuple[Piece, ...]) -> bool:
    """Whether these are the official pieces in their numbering and rotations, in any colours."""
    found = recognise(pieces)
    return found is not None and _recoloured(found.names) == pieces


def recognise(tiles: Iterable[Piece], motifs_order: str | None = None) -> Colouring | None:
    """The colouring in which all of these tiles, or convincingly many, are official pieces.

    The caller still has to check each tile: a damaged copy of the set is recognised too.
    """
    distinct = frozenset(tiles)
    orders = dict.fromkeys([motifs_order if motifs_order in MOTIFS_ORDERS else None])
    if len(distinct) >= _EVIDENCE // 4:
        orders |= dict.fromkeys(MOTIFS_ORDERS)
    candidates = [Colouring.named(order) for order in orders]
    for colouring in candidates:
        if distinct and not colouring.strangers(distinct):
            return colouring
    if len(distinct) >= _EVIDENCE:
        candidates += _search(frozenset(map(canonical, distinct)))
    best = min(candidates, key=lambda colouring: colouring.strangers(distinct))
    strangers = best.strangers(distinct)
    # One stranger is forgiven in the fewest tiles that convince, and half of a full set.
    return best if len(distinct) - strangers >= max(_EVIDENCE, strangers + _EVIDENCE - 2) else None


def is_official(pieces: Iterable[Piece]) -> bool:
    """Whether these are exactly the official pieces, in any order, rotations and colours."""
    distinct = set(map(canonical, pieces))
    found = recognise(distinct) if len(distinct) == SIDE * SIDE else None
    return found is not None and not found.strangers(distinct)


@lru_cache(maxsize=16)
def _recoloured(names: tuple[int, ...]) -> tuple[Piece, ...]:
    return tuple(tuple(names[colour] for colour in piece) for piece in official_pieces())


@lru_cache(maxsize=16)
def _looks(names: tuple[int, ...]) -> frozenset[Piece]:
    return frozenset(rotated(piece, turn) for piece in _recoloured(names) for turn in range(4))


@cache
def _likelihood() -> NDArray[np.float32]:
    """The logarithm of how many official placements fit four colours, some maybe unassigned."""
    counts = np.zeros((_ALIEN + 1,) * 4, np.float32)
    looks = official_puzzle().sides
    for hidden in np.ndindex(2, 2, 2, 2):
        np.add.at(counts, tuple(np.where(hidden, _UNASSIGNED, looks).T), 1)
    # The small addend lets a colouring survive a few damaged tiles.
    counts += 0.02
    np.log(counts, out=counts)
    return counts


@lru_cache(maxsize=16)
def _search(distinct: frozenset[Piece]) -> list[Colouring]:
    """A beam search that names one colour at a time. Empty if the best colouring is not alone."""
    tiles = np.array(sorted(distinct))
    order = _colour_order(tiles)
    if len(order) > COLOURS + 4:
        return []
    # Frame pieces soon tell a right start from a wrong one; without them the beam must be wide.
    width = 200 if np.count_nonzero(tiles == RIM) > 48 else 3000
    maps = np.full((1, tiles.max() + 1), _UNASSIGNED, np.int8)
    maps[0, [RIM, *order[COLOURS:]]] = [RIM] + [_ALIEN] * len(order[COLOURS:])
    scores = np.zeros(1, np.float32)
    for colour in order[:COLOURS]:
        touched = tiles[(tiles == colour).any(axis=1)]
        scores = scores - _fit(maps, touched)
        parents, choices = np.nonzero((maps[:, :, None] != np.arange(COLOURS + 1)).all(axis=1))
        maps = maps[parents]
        maps[:, colour] = choices
        scores = scores[parents] + _fit(maps, touched)
        kept = np.argsort(-scores, kind="stable")[:width]
        maps, scores = maps[kept], scores[kept]
    if len(scores) > 1 and scores[0] - scores[1] < 1:
        return []
    names = {int(maps[0, colour]): colour for colour in (RIM, *order[:COLOURS])}
    spare = (number for number in range(1, MAX_COLOUR + 1) if number not in order)
    return [Colouring(tuple(names[c] if c in names else next(spare) for c in range(COLOURS + 1)))]


def _fit(maps: NDArray[np.int8], tiles: NDArray[np.int64]) -> NDArray[np.float32]:
    fits: NDArray[np.float32] = _likelihood()[tuple(maps[:, side] for side in tiles.T)].sum(axis=1)
    return fits


def _colour_order(tiles: NDArray[np.int64]) -> list[int]:
    """Next comes the colour on the tiles that are most nearly named. Stray colours come last."""
    ranked = [c for c, _ in Counter(tiles[tiles != RIM].tolist()).most_common()]
    waiting, order = ranked[:COLOURS], [RIM]
    holders = {colour: (tiles == colour).any(axis=1) for colour in waiting}
    while waiting:
        weights = 8 ** np.isin(tiles, order).sum(axis=1)
        order.append(max(waiting, key=lambda colour: weights[holders[colour]].sum()))
        waiting.remove(order[-1])
    return order[1:] + ranked[COLOURS:]
