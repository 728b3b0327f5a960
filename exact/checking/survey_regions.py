"""The regions about which `report` asks: bands from each side, and halos with and without frame."""

from collections.abc import Iterator
from typing import NamedTuple

from e2exact.board.board import Board
from e2exact.board.defects import defect_cells, halo_cells
from e2exact.board.region import Region

# A larger region is never searched, since setting up its search would take too long.
MOST_CELLS = 1024


class NamedRegion(NamedTuple):
    """The free `cells` of a region. A single row or column is `thin`.

    A thin region may hold a better board, but a proof about it tells a reader nothing.
    """

    name: str
    cells: frozenset[int]
    thin: bool = False


def families_of(board: Board) -> list[list[NamedRegion]]:
    """List the regions in families, in each of which a region holds the one before it.

    A region with no break and no empty cell is left out. A family ends with the whole board, or
    with its first region that is too large. Regions with the same cells have the same name.
    """
    defects = set(defect_cells(board))
    if not defects:
        return []
    clues = {clue.cell for clue in board.puzzle.clues}
    everything = frozenset(range(board.puzzle.size)) - clues
    known = {everything: NamedRegion("the whole board", everything)}

    families = []
    for regions in (
        *(_bands(board, side) for side in ("top", "bottom", "left", "right")),
        _halos(board, keep_frame=False),
        _halos(board, keep_frame=True),
    ):
        family: list[NamedRegion] = []
        for region in regions:
            free = region.cells - clues
            if defects.isdisjoint(free) or (family and free == family[-1].cells):
                continue
            family.append(known.setdefault(free, region._replace(cells=free)))
            if len(free) > MOST_CELLS:
                break
        families.append(family)
    return families


def _bands(board: Board, side: str) -> Iterator[NamedRegion]:
    puzzle = board.puzzle
    line, lines = ("row", puzzle.height) if side in ("top", "bottom") else ("column", puzzle.width)
    for depth in range(1, lines + 1):
        band = Region(**{side: depth})  # type: ignore[arg-type]
        thin = depth == 1
        name = f"the {side} {line}" if thin else str(band)
        yield NamedRegion(name, frozenset(band.select(puzzle)), thin)


def _halos(board: Board, *, keep_frame: bool) -> Iterator[NamedRegion]:
    puzzle, defects = board.puzzle, defect_cells(board)
    placed_frame = (puzzle.cell_rims != 0) & board.filled
    for radius in range(puzzle.width + puzzle.height):
        name, cells = f"the halo of radius {radius}", halo_cells(puzzle, defects, radius)
        if keep_frame:
            name += ", frame kept"
            cells = [cell for cell in cells if not placed_frame[cell]]
        yield NamedRegion(name, frozenset(cells))
