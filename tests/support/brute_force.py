"""A deliberately simple oracle. It shares no logic with the package: only its plain data."""

import math

STEPS = ((-1, 0), (0, 1), (1, 0), (0, -1))


def colours(puzzle, placement):
    piece, rotation = divmod(placement, 4)
    return [puzzle.pieces[piece][(side - rotation) % 4] for side in range(4)]


def fillings(problem, max_breaks=math.inf, *, repeated_rotations=False):
    """Every (filling, breaks) within `max_breaks`, whatever the problem's own budget is."""
    yield from _search(problem, [max_breaks], repeated_rotations)


def optimum(problem):
    """The fewest breaks of any filling, whatever the budget; None if the pool fills nothing."""
    limit, best = [math.inf], None
    for _, best in _search(problem, limit, False):
        limit[0] = best - 1
    return best


def count_perfect(problem):
    return sum(1 for _ in fillings(problem, 0, repeated_rotations=True))


def obeys(problem, cell, piece, look):
    def names(rule):
        turned = rule[2] is None or colours(problem.puzzle, 4 * piece + rule[2]) == look
        return rule[1] == piece and turned

    pins, bans = ([r for r in rules if r[0] == cell] for rules in (problem.pins, problem.bans))
    return all(map(names, pins)) and not any(map(names, bans))


def _search(problem, limit, repeated_rotations):
    puzzle = problem.puzzle
    shown = {
        divmod(cell, puzzle.width): colours(puzzle, placement)
        for cell, placement in enumerate(problem.board.placements)
        if placement >= 0 and cell not in problem.cells
    }

    def around(cell):
        row, column = divmod(cell, puzzle.width)
        return [(row + down, column + right) for down, right in STEPS]

    def candidates(cell):
        outward = [not (0 <= r < puzzle.height and 0 <= c < puzzle.width) for r, c in around(cell)]
        for piece in problem.pool:
            looks = [colours(puzzle, 4 * piece + rotation) for rotation in range(4)]
            for rotation, look in enumerate(looks):
                wanted = repeated_rotations or look not in looks[:rotation]
                legal = [colour == 0 for colour in look] == outward
                if wanted and legal and obeys(problem, cell, piece, look):
                    yield 4 * piece + rotation, look

    options = [list(candidates(cell)) for cell in problem.cells]

    def extend(filling, used, breaks):
        if len(filling) == len(problem.cells):
            yield filling, breaks
            return
        cell = problem.cells[len(filling)]
        facing = [(s, shown[at][(s + 2) % 4]) for s, at in enumerate(around(cell)) if at in shown]
        for placement, look in options[len(filling)]:
            if placement // 4 in used:
                continue
            total = breaks + sum(look[side] != colour for side, colour in facing)
            if total <= limit[0]:
                shown[divmod(cell, puzzle.width)] = look
                yield from extend((*filling, placement), used | {placement // 4}, total)
                del shown[divmod(cell, puzzle.width)]

    return extend((), frozenset(), 0)
