"""Draws the pictures of the README, tutorial.md and why-fast.md into docs/pictures/.

Run it as `uv run python scripts/draw_pictures.py`.
"""

import re
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import toy_search

import e2exact
from e2exact.board.pictures.drawing import CELL, INK, PAPER, draw
from e2exact.board.pictures.svg import to_svg

FOLDER = Path(__file__).resolve().parents[1] / "docs" / "pictures"
GAP = 24
RED, GREEN = "#c00000", "#087830"
# One shade for each limit, from the strictest to the loosest.
SHADES = ("#dbe9fb", "#b4d1f5", "#8ab6ee", "#5f9be6")
PARTS = "ABCD"


class Panel(NamedTuple):
    """A piece of SVG whose top left corner is at the origin."""

    width: float
    height: float
    body: str


def text(x, y, words, size=16, anchor="start", fill=INK):
    position = f'x="{x:g}" y="{y:g}" text-anchor="{anchor}"'
    return f'<text {position} font-size="{size}" fill="{fill}">{words}</text>'


def box(x, y, width, height, fill, stroke="none", thickness=1):
    shape = f'x="{x:g}" y="{y:g}" width="{width:g}" height="{height:g}"'
    return f'<rect {shape} fill="{fill}" stroke="{stroke}" stroke-width="{thickness}"/>'


def moved(panel, x, y):
    return f'<g transform="translate({x:g} {y:g})">{panel.body}</g>'


def enlarged(panel, factor=1.5):
    body = f'<g transform="scale({factor})">{panel.body}</g>'
    return Panel(factor * panel.width, factor * panel.height, body)


def titled(title, panel, size=18):
    room = size + 12
    body = text(4, size, title, size) + moved(panel, 0, room)
    return Panel(panel.width, panel.height + room, body)


def beside(*panels):
    lefts = [0, *accumulate(panel.width + GAP for panel in panels)]
    body = "".join(moved(panel, left, 0) for panel, left in zip(panels, lefts, strict=False))
    return Panel(lefts[-1] - GAP, max(panel.height for panel in panels), body)


def above(*panels):
    tops = [0, *accumulate(panel.height + GAP for panel in panels)]
    body = "".join(moved(panel, 0, top) for panel, top in zip(panels, tops, strict=False))
    return Panel(max(panel.width for panel in panels), tops[-1] - GAP, body)


def cells_of(picture, first_row=0, first_column=0):
    """The package's own picture, cut down to its cells from this row and column on."""
    view = picture._view()
    drawing = draw(view)
    drawing.texts.clear()
    drawing.layers = [layer for layer in drawing.layers if not layer[0].startswith("key-")]
    corners = next(places for name, _, places in drawing.layers if name == "cell")
    left, top = corners[first_row * view.width + first_column]
    right, bottom = corners[-1]
    drawing.layers = [
        (name, stamp, [(x, y) for x, y in places if x >= left and y >= top])
        for name, stamp, places in drawing.layers
    ]
    bleed = 4
    width, height = right - left + CELL + 2 * bleed, bottom - top + CELL + 2 * bleed
    window = f"{left - bleed} {top - bleed} {width} {height}"
    whole = to_svg(drawing)
    body = f'<svg width="{width}" height="{height}" viewBox="{window}">{whole}</svg>'
    return Panel(width, height, body)


def save(name, description, panel):
    margin = 10
    width, height = panel.width + 2 * margin, panel.height + 2 * margin
    (FOLDER / name).write_text(
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:g}" height="{height:g}" '
        f'viewBox="0 0 {width:g} {height:g}" role="img" font-family="Helvetica,Arial,sans-serif">'
        f"<title>{description}</title>{box(0, 0, width, height, PAPER)}"
        f"{moved(panel, margin, margin)}</svg>\n",
        encoding="utf-8",
    )


def before_and_after(result, first_row=0, size=18):
    before = e2exact.Picture(result.problem.board, result.cells)
    after = e2exact.Picture.of_result(result)
    titles = (
        f"Before: score {before.board.score}, with {result.breaks_before} breaks at the band",
        f"After: score {result.score}, with {result.breaks} breaks at the band",
    )
    return [
        titled(title, cells_of(picture, first_row), size)
        for title, picture in zip(titles, (before, after), strict=True)
    ]


def readme():
    result = e2exact.band("cas-437", rows=(7, 8), threads=1)
    panels = before_and_after(result, size=26)
    save("cas-437.svg", "The board cas-437, before and after", beside(*panels))


def tutorial():
    perfect = e2exact.generate(4, 4, colours=4, seed=2)
    first, second = 1, 2
    placements = perfect.placements
    swapped = perfect.with_placements([first, second], [placements[second], placements[first]])
    panels = [titled("The 16 pieces", cells_of(e2exact.show(perfect.puzzle)), 15)]
    for board in (swapped, perfect):
        title = f"{board.breaks} breaks: {board.score} of {board.max_score}"
        panels.append(titled(title, cells_of(e2exact.show(board)), 15))
    save("small-puzzle.svg", "A small puzzle, and two of its boards", enlarged(beside(*panels)))

    page = (FOLDER.parent / "tutorial.md").read_text(encoding="utf-8")
    board = e2exact.load_board(re.search(r"'(https://\S+)'", page)[1])
    e2exact.show(board).save(FOLDER / "pasted-board.svg")
    result = e2exact.band(board, bottom=2, threads=1)
    panels = before_and_after(result, first_row=12)
    save("pasted-band.svg", "The bottom rows, before and after", above(*panels))


def block():
    """The example's cells, with the frozen row and column around them, and its parts named."""
    problem = toy_search.example()
    picture = e2exact.Picture(problem.board, problem.cells)
    cells = cells_of(picture, toy_search.TOP - 1, toy_search.LEFT - 1)
    labels = ""
    for index, part in enumerate(PARTS):
        left = 4 + CELL + 2 * CELL * index
        labels += box(left + 4, cells.height + 4, 2 * CELL - 8, 22, SHADES[0])
        labels += text(left + CELL, cells.height + 21, part, anchor="middle")
    return enlarged(Panel(cells.width, cells.height + 28, cells.body + labels))


def start(first, breaks):
    """One search's limits, and whether a filling with these breaks in each part keeps them."""
    side, body = 72, ""
    turn = [(first + step) % len(PARTS) for step in range(len(PARTS))]
    totals = list(accumulate(breaks[part] for part in turn))
    for limit, (part, total) in enumerate(zip(turn, totals, strict=True)):
        left = 100 + side * part
        body += box(left, 0, side, 50, SHADES[limit], INK)
        body += text(left + side / 2, 20, f"limit {limit}", 15, "middle")
        if all(totals[earlier] <= earlier for earlier in range(limit)):
            colour = RED if total > limit else INK
            body += text(left + side / 2, 40, f"{total} so far", 15, "middle", colour)
    body += box(100 + side * first, 0, side, 50, "none", INK, 3)
    over = [part for limit, part in enumerate(turn) if totals[limit] > limit]
    verdict, colour = (f"cut off in {PARTS[over[0]]}", RED) if over else ("finds it", GREEN)
    body += text(0, 30, f"Start at {PARTS[first]}") + text(404, 30, verdict, fill=colour)
    return Panel(500, 36, body)


def starts():
    breaks = (2, 0, 1, 0)
    heading = text(0, 40, "Its breaks")
    for index, part in enumerate(PARTS):
        middle = 136 + 72 * index
        heading += text(middle, 16, part, anchor="middle")
        heading += text(middle, 40, breaks[index], anchor="middle", fill=RED)
    rows = (start(first, breaks) for first in range(len(PARTS)))
    panel = above(Panel(500, 30, heading), *rows)
    return panel._replace(height=panel.height + 16)


def early_charge():
    """Two parts, and a break on a seam between them."""
    body = ""
    for index, part in enumerate(PARTS[:2]):
        for row in range(2):
            for column in range(2):
                left = CELL * (2 * index + column)
                body += box(left, 24 + CELL * row, CELL, CELL, SHADES[index], INK)
        body += text(CELL * (2 * index + 1), 16, f"{part}: limit {index}", 15, "middle")
    body += box(2 * CELL - 4, 28, 8, CELL - 8, RED, PAPER)
    body += text(180, 52, "Charged to B, this break is within the limit.")
    body += text(180, 84, "Charged to A, it is one too many.")
    return Panel(560, 24 + 2 * CELL, body)


def why_fast():
    save("block.svg", "Sixteen cells of beam-466, in four parts", block())
    save("starts.svg", "Four searches, of which one finds the filling", starts())
    save("early-charge.svg", "A break between two parts", early_charge())


if __name__ == "__main__":
    readme()
    tutorial()
    why_fast()
