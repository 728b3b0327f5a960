"""Checks what was parsed against its set of pieces, and makes a board of it."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from e2exact.board.board import EMPTY, Board
from e2exact.board.clues import CENTRE_CLUE, OFFICIAL_CLUES
from e2exact.board.lifted import LiftedBoard, Lying, as_it_lies
from e2exact.board.puzzle import (
    RIM,
    Clue,
    Piece,
    Provenance,
    Puzzle,
    canonical,
    check_size,
    rotated,
)
from e2exact.board.runtime.errors import InputError
from e2exact.instances import official
from e2exact.instances.parsing.inference import mirrored, rim_counts
from e2exact.instances.parsing.parsed import ParsedBoard

_OFFICIAL_SIZE = official.SIDE, official.SIDE
_OFFICIAL_PIECE_AT = {clue.cell: clue.piece for clue in OFFICIAL_CLUES}


def assemble(parsed: ParsedBoard, given: Puzzle | None, notes: list[str]) -> Board:
    """The parsed board, with the pieces of `given`, of the official set, or else its own.

    If pieces lie with their rim in the wrong place, it is a `LiftedBoard`.
    """
    check_size(parsed.width, parsed.height)
    if given and (given.width, given.height) != (parsed.width, parsed.height):
        raise InputError(
            f"it is {parsed.width} wide and {parsed.height} high, but the puzzle is {given.width} "
            f"wide and {given.height} high",
            "name its own set with --puzzle",
        )
    if parsed.result:
        board = parsed.result.board or parsed.result.problem.board
        if board.puzzle.official and not official.in_official_order(board.puzzle.pieces):
            raise InputError(
                "the result claims the official set but has other pieces", "solve again"
            )
    elif parsed.pieces is not None:
        board = _from_pieces(parsed, parsed.pieces, notes)
    elif parsed.tiles is not None:
        return _from_tiles(parsed, parsed.tiles, given, notes)
    else:
        return _from_placements(parsed, given, notes)
    board = recast(board, given, notes) if given else board
    if parsed.is_list and board.placed:
        return with_provenance(board, laid=board.placements)
    return board


def with_provenance(board: Board, **changes: Any) -> Board:
    provenance = board.puzzle.provenance._replace(**changes)
    return replace(board, puzzle=replace(board.puzzle, provenance=provenance))


def recast(board: Board, given: Puzzle, notes: list[str]) -> Board:
    """`board` in the piece numbers of `given`, which must be the same set."""
    own = board.puzzle
    if (own.width, own.height) != (given.width, given.height):
        raise InputError(
            "the board and the puzzle differ in size", "name its own set with --puzzle"
        )
    if not (own.official and given.official) and own.pieces != given.pieces:
        if sorted(map(canonical, own.pieces)) != sorted(map(canonical, given.pieces)):
            raise InputError("its pieces are not the puzzle's", "name its own set with --puzzle")
        board = _renumbered(board, replace(given, name=own.name))
    return _with_clues(board, board.puzzle.clues, given, notes)


def _from_pieces(parsed: ParsedBoard, pieces: list[Piece], notes: list[str]) -> Board:
    puzzle = Puzzle(parsed.width, parsed.height, tuple(pieces), tuple(parsed.clues), parsed.name)
    puzzle = replace(puzzle, provenance=Provenance(parsed.doubt))
    board = _laid(puzzle, parsed.placements) if parsed.placements else Board.empty(puzzle)
    if parsed.is_list and parsed.tiles:
        board = _laid(puzzle, _match(puzzle, parsed.tiles))
    if parsed.doubt:
        notes.append(parsed.doubt)
    _check_agreement(board, parsed)
    if (parsed.width, parsed.height) != _OFFICIAL_SIZE:
        return board
    colouring = official.recognise(pieces, parsed.motifs_order)
    if colouring and official.is_official(pieces):
        target = colouring.puzzle(parsed.name)
        if target.pieces != puzzle.pieces:
            notes.append("recognised the official set; pieces take its numbers and rotations")
            target = replace(target, provenance=Provenance(listing=_match(target, pieces)))
        return _renumbered(board, target)
    if colouring:
        if parsed.is_list:
            # As a board it would be refused, but it still serves as a list.
            board = Board.empty(puzzle)
        elif board.placed:
            _match(colouring.puzzle(), _tiles_of(board))
        notes.append("these pieces are nearly the official set, but not quite; check for a typo")
    elif official.is_official(mirrored(pieces)):
        notes.append("as read, this is the official set's mirror image; give the --side-order")
        if not parsed.order_is_stated:
            board = with_provenance(board, doubt=notes[-1])
    return board


def _from_placements(parsed: ParsedBoard, given: Puzzle | None, notes: list[str]) -> Board:
    if given is None and (parsed.width, parsed.height) != _OFFICIAL_SIZE:
        raise InputError("it has piece numbers but no colours", "name its set with --puzzle")
    puzzle = replace(given or official.official_puzzle(), clues=(), name=parsed.name)
    board = _laid(puzzle, parsed.placements or ())
    return _with_clues(board, _hinted(board, parsed, given, notes), given, notes)


def _from_tiles(
    parsed: ParsedBoard, tiles: list[Piece], given: Puzzle | None, notes: list[str]
) -> Board:
    try:
        _check_rim(parsed, tiles)
    except InputError as fault:
        # Misplaced pieces can be lifted. Tiles that are no pieces of the set cannot.
        with suppress(InputError):
            puzzle = _choose_set(parsed, tiles, given, notes)
            classes = Counter(piece.count(RIM) for piece in puzzle.pieces)
            if classes == rim_counts(puzzle.width, puzzle.height):
                return _of_set(parsed, tiles, puzzle, given, notes)
        raise fault
    return _of_set(parsed, tiles, _choose_set(parsed, tiles, given, notes), given, notes)


def _of_set(
    parsed: ParsedBoard, tiles: list[Piece], puzzle: Puzzle, given: Puzzle | None, notes: list[str]
) -> Board:
    if all(map(any, tiles)):
        # A full board of the puzzle's pieces shows that these were read right.
        puzzle = replace(puzzle, provenance=puzzle.provenance._replace(doubt=""))
    numbers = dict(enumerate(parsed.numbers or ()))
    # Clues come first, and so have the first choice.
    wanted = {clue.cell: clue.placement for clue in (given.clues if given else ())}
    for cell, number in numbers.items():
        wanted.setdefault(cell, 4 * number)
    board = _laid(puzzle, _match(puzzle, tiles, wanted))
    _check_numbers(board, numbers, notes)
    if puzzle.official and parsed.placements:
        _check_agreement(_laid(puzzle, _from_our_origin(parsed.placements, board)), parsed)
    return _with_clues(board, _hinted(board, parsed, given, notes), given, notes)


def _choose_set(
    parsed: ParsedBoard, tiles: list[Piece], given: Puzzle | None, notes: list[str]
) -> Puzzle:
    if given and not given.official:
        return replace(given, clues=(), name=parsed.name or given.name)
    placed = [tile for tile in tiles if any(tile)]
    if (parsed.width, parsed.height) == _OFFICIAL_SIZE:
        order = parsed.motifs_order if parsed.motifs_order in official.MOTIFS_ORDERS else None
        colouring = official.recognise(placed, order)
        if colouring:
            if colouring.motifs_order != order or colouring != official.Colouring.named(order):
                notes.append("recognised the official set, in other colours")
            return colouring.puzzle(parsed.name)
        if given and not order:
            return replace(given, clues=(), name=parsed.name)
        if given or official.names_official(parsed.name):
            return official.Colouring.named(order).puzzle(parsed.name)
        if colouring := official.recognise(mirrored(placed)):
            _match(colouring.puzzle(), mirrored(tiles))
            notes.append("this board is a mirror image of the official pieces")
    if len(placed) < len(tiles):
        raise InputError(
            "this is a partial board, and not of the official set", "name its set with --puzzle"
        )
    # Sorted like the official set, so that all boards of one set get the same puzzle.
    pieces = sorted(map(canonical, tiles))
    if parsed.numbers and sorted(parsed.numbers) == list(range(len(tiles))):
        pieces = [canonical(tile) for _, tile in sorted(zip(parsed.numbers, tiles, strict=True))]
    return Puzzle(parsed.width, parsed.height, tuple(pieces), name=parsed.name)


def _laid(puzzle: Puzzle, placements: Sequence[int]) -> Board:
    try:
        return Board(puzzle, tuple(placements))
    except InputError as error:
        used = [placement // 4 for placement in placements if placement != EMPTY]
        if len(placements) != puzzle.size or len(used) != len(set(used) & set(range(puzzle.size))):
            raise
        lying = Lying(puzzle, np.array(placements, np.int32))
        left = lying.placements.copy()
        left[lying.faults] = EMPTY
        return LiftedBoard(puzzle, tuple(left), lying, error.cause)


def _check_rim(parsed: ParsedBoard, tiles: list[Piece]) -> None:
    """Comes first, because a rim in the wrong place also makes a tile that no set has."""
    placements = tuple(4 * cell if any(tile) else EMPTY for cell, tile in enumerate(tiles))
    Board(Puzzle(parsed.width, parsed.height, tuple(tiles)), placements)


@lru_cache(4)
def _looks(pieces: tuple[Piece, ...]) -> tuple[list[Piece], dict[Piece, list[int]]]:
    """Each placement's colours, and the placements that show each look, the first last."""
    looks = [rotated(piece, rotation) for piece in pieces for rotation in range(4)]
    offers = defaultdict(list)
    for placement in reversed(range(len(looks))):
        offers[looks[placement]].append(placement)
    return looks, dict(offers)


def _match(
    puzzle: Puzzle, tiles: Sequence[Piece], wanted: dict[int, int] | None = None
) -> tuple[int, ...]:
    """A placement for each tile. Among identical pieces, a cell gets the one that it wants."""
    (looks, offers), stocks = _looks(puzzle.pieces), dict[Piece, list[int]]()
    placements = [EMPTY] * len(tiles)
    homes: dict[int, int] = {}
    for cell, wish in (wanted or {}).items():
        if 0 <= wish < len(looks) and wish // 4 not in homes and any(tiles[cell]):
            for placement in (wish, *range(wish & ~3, (wish | 3) + 1)):
                if looks[placement] == tiles[cell]:
                    placements[cell], homes[wish // 4] = placement, cell
                    break
    owner = "the official set" if puzzle.official else "the puzzle"
    for cell, tile in enumerate(tiles):
        if placements[cell] != EMPTY or not any(tile):
            continue
        if tile not in offers:
            raise InputError(
                f"the tile at {puzzle.where(cell)} is no piece of {owner}",
                "correct it, or name the board's set with --puzzle",
            )
        stock = stocks.get(tile) or stocks.setdefault(tile, offers[tile].copy())
        while len(stock) > 1 and stock[-1] // 4 in homes:
            stock.pop()
        piece = stock[-1] // 4
        if homes.setdefault(piece, cell) != cell:
            raise InputError(
                f"piece {piece + 1} of {owner} is used twice, at {puzzle.where(homes[piece])} and "
                f"at {puzzle.where(cell)}",
                "use each piece once",
            )
        placements[cell] = stock[-1]
    return tuple(placements)


def _tiles_of(board: Board) -> list[Piece]:
    return [tuple(tile) for tile in as_it_lies(board).edges.tolist()]


def _renumbered(board: Board, target: Puzzle) -> Board:
    """The same board and clues, in the numbers and rotations of a puzzle with the same pieces."""
    # Among identical pieces, the one that lies on a clue of the target becomes that clue's piece.
    lying = dict(enumerate(board.placements)) | {c.cell: c.placement for c in board.puzzle.clues}
    wanted = {
        lying[clue.cell] // 4: 4 * clue.piece + (clue.rotation - lying[clue.cell]) % 4
        for clue in target.clues
        if lying[clue.cell] != EMPTY
    }
    moved = _match(target, board.puzzle.pieces, wanted)

    def translate(placement: int) -> int:
        piece, rotation = divmod(moved[placement // 4], 4)
        return 4 * piece + (rotation + placement) % 4

    clues = [Clue(c.cell, *divmod(translate(c.placement), 4)) for c in board.puzzle.clues]
    placements = [EMPTY if p == EMPTY else translate(p) for p in as_it_lies(board).placements]
    return _laid(replace(target, clues=tuple(clues)), placements)


def _from_our_origin(placements: list[int], drawn: Board) -> list[int]:
    """Turn every piece alike, in the way that agrees best with the board that the letters draw.

    Programs differ in which rotation of an official piece they call 0.
    """
    if (at_home := official.from_at_home(placements)) == list(drawn.placements):
        return at_home
    offsets = Counter(
        (shown - written) % 4
        for shown, written in zip(as_it_lies(drawn).placements, placements, strict=True)
        if EMPTY not in (shown, written)
    )
    offset = max(range(4), key=offsets.__getitem__)
    return [p if p == EMPTY else p - p % 4 + (p + offset) % 4 for p in placements]


def _check_agreement(board: Board, parsed: ParsedBoard) -> None:
    for cell, (shown, tile) in enumerate(zip(_tiles_of(board), parsed.tiles or (), strict=False)):
        if shown != tile:
            raise InputError(
                f"board and board_edges disagree at {board.puzzle.where(cell)}",
                "correct or remove one of them",
            )


def _check_numbers(board: Board, numbers: dict[int, int], notes: list[str]) -> None:
    """A file's own piece numbers may follow another catalogue, but they may not repeat."""
    homes: dict[int, int] = {}
    for cell, number in numbers.items():
        if number != EMPTY and homes.setdefault(number, cell) != cell:
            where = board.puzzle.where
            raise InputError(
                f"piece {number + 1} is used twice, at {where(homes[number])} and at {where(cell)}",
                "use each piece once",
            )
    if any(as_it_lies(board).placements[cell] // 4 != number for cell, number in numbers.items()):
        notes.append("its piece numbers are not those of the set, so only its colours were used")


def _hinted(
    board: Board, parsed: ParsedBoard, given: Puzzle | None, notes: list[str]
) -> list[Clue]:
    """A hint gives a cell and a rotation. Its piece is the official clue's, or the one there."""
    puzzle = board.puzzle
    catalogue = set(puzzle.pieces)
    locked = ((cell, board.placements[cell]) for cell in parsed.locked)
    clues = [Clue(cell, *divmod(there, 4)) for cell, there in locked if there != EMPTY]
    for cell, _ in parsed.hints:
        if not 0 <= cell < puzzle.size:
            raise InputError(f"the hint in cell {cell} is off the board", "correct or remove it")
    hints = _in_our_rotations(parsed.hints, board, notes) if puzzle.official else parsed.hints
    for cell, rotation in hints:
        piece, turned = divmod(board.placements[cell], 4)
        if puzzle.official:
            piece = _OFFICIAL_PIECE_AT.get(cell, piece)
        elif piece != EMPTY:
            # Another set has no catalogue but the given puzzle, or the one that reading makes.
            tile = rotated(puzzle.pieces[piece], turned)
            listed = rotated(tile, -rotation)
            if not given or listed == canonical(tile) or listed in catalogue:
                rotation = turned
        if piece == EMPTY:
            notes.append(f"dropped the hint at {puzzle.where(cell)}: the cell is empty")
        else:
            clues.append(Clue(cell, piece, rotation))
    return clues


def _in_our_rotations(
    hints: list[tuple[int, int]], board: Board, notes: list[str]
) -> list[tuple[int, int]]:
    """Let the letters of an official board decide, where its hints count rotations otherwise.

    Some programs write 0 for every hint, and some count from half a turn away, as `.et2` does.
    Any other disagreement stays, and is reported when the clues are pinned.
    """
    lying = {cell: board.placements[cell] for cell, _ in hints if board.placements[cell] != EMPTY}
    offsets = {(lying[cell] - rotation) % 4 for cell, rotation in hints if cell in lying}
    disobeys = any(lying.get(c.cell, c.placement) != c.placement for c in OFFICIAL_CLUES)
    if offsets <= {0} or disobeys:
        return hints
    if not any(rotation for _, rotation in hints):
        notes.append("its hints all say rotation 0, so the letters decide")
        meant = {clue.cell: clue.placement for clue in OFFICIAL_CLUES} | lying
        return [(cell, meant.get(cell, 0) % 4) for cell, _ in hints]
    if offsets == {2}:
        notes.append("the rotations of its hints count from half a turn away, as in et2")
        return [(cell, (rotation + 2) % 4) for cell, rotation in hints]
    return hints


def _with_clues(
    board: Board, clues: Sequence[Clue], given: Puzzle | None, notes: list[str]
) -> Board:
    """`board` with its own clues and those of the given puzzle."""
    inherited = given.clues if given else ()
    if given and given.official and inherited == (CENTRE_CLUE,):
        there = board.placements[CENTRE_CLUE.cell]
        free = there == EMPTY and CENTRE_CLUE.piece in board.unplaced_pieces
        if not free and there != CENTRE_CLUE.placement:
            notes.append("the board does not obey the centre clue")
            inherited = ()
    merged = {*inherited, *clues}
    if merged == set(board.puzzle.clues):
        return board
    return replace(board, puzzle=replace(board.puzzle, clues=tuple(merged)))
