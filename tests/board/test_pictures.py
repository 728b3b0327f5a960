import io
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from PIL import Image

from e2exact.board.board import EMPTY, Board
from e2exact.board.pictures import Picture
from e2exact.board.problem import Problem
from e2exact.board.puzzle import Clue, Puzzle
from e2exact.board.result import Result
from e2exact.instances import generate, load_board, viewer_link

SVG = "{http://www.w3.org/2000/svg}"
HOSTILE = '</title><script>alert(1)</script>&"\x1b[31m\n\u202e]]>#hints=0.0\ud800'


def stamps(svg, name):
    """Where the stamps whose names start so are placed."""
    uses = ElementTree.fromstring(svg).iter(f"{SVG}use")
    return [
        (int(use.get("x")), int(use.get("y")))
        for use in uses
        if use.get("{http://www.w3.org/1999/xlink}href").startswith(f"#e2-{name}")
    ]


def marked(svg, name):
    cells = stamps(svg, "cell")
    return sorted(cells.index(place) for place in stamps(svg, name))


def test_breaks_clues_and_empty_cells_are_marked_where_they_are():
    board = load_board("cas-437").with_placements([0], [EMPTY])
    svg = board._repr_svg_()
    for side in (1, 2):
        assert marked(svg, f"break-{side}") == board.broken[:, side].nonzero()[0].tolist()
    assert marked(svg, "clue") == [34, 45, 135, 210, 221]
    assert marked(svg, "empty") == [0]
    assert len(stamps(svg, "colour")) == 4 * 255


def test_a_result_marks_its_free_and_changed_cells():
    before, after = generate(5, 4, damage=1), generate(5, 4)
    changed = [c for c in range(20) if before.placements[c] != after.placements[c]]
    free = sorted({*changed, 0})
    svg = Result(Problem.refill(before, free), after, 0, "search", 0.0)._repr_svg_()
    assert marked(svg, "changed") == changed
    assert marked(svg, "frozen") == [cell for cell in range(20) if cell not in free]
    assert set(marked(svg, "free")) == set(free)
    assert (
        marked(Result(Problem.refill(before, free), None, 0, "sat", 0.0)._repr_svg_(), "changed")
        == []
    )


@pytest.mark.parametrize("colours", [10, 60])
def test_every_colour_has_a_label_of_its_own(colours):
    root = ElementTree.fromstring(generate(9, 9, colours=colours, frame_colours=0)._repr_svg_())
    wedges = [g for g in root.iter(f"{SVG}g") if g.get("id").startswith("e2-colour")]
    assert len({g.findtext(f"{SVG}text") for g in wedges} - {None}) == colours


def test_the_png_is_red_on_breaks_and_only_there():
    picture = Picture(generate(5, 4, damage=2))
    image = Image.open(io.BytesIO(picture.png()))
    for cell, (x, y) in enumerate(stamps(picture.svg(), "cell")):
        red = [image.getpixel(at) == (224, 0, 0) for at in ((x + 40, y + 20), (x + 20, y + 40))]
        assert red == picture.board.broken[cell, 1:3].tolist()


def test_the_text():
    pieces = [(0, 1, 2, 0), (0, 0, 3, 4), (2, 5, 0, 0), (3, 0, 0, 5)]
    board = Board(Puzzle(2, 2, pieces, [Clue(0, 0, 0)]), (0, 4, 8, EMPTY))
    assert str(Picture.of_board(board, [0, 1])).splitlines() == [
        "score 1/4, 1 break, 3 placed",
        "   0   1",
        "0  @b#e?",
        "   c   d",
        "1  + f .",
        "+ piece  . empty  @ clue  ? free  # break (north or west colour first)",
    ]
    assert "1@-bc-" in str(Picture(Board.empty(board.puzzle)))


def test_a_name_stays_text():
    board = generate(3, 3, damage=1)
    board = replace(board, puzzle=replace(board.puzzle, name=HOSTILE))
    picture = Picture(board)
    root = ElementTree.fromstring(picture.encode("svg"))
    assert not [element for element in root.iter() if "script" in element.tag]
    assert root.findtext(f"{SVG}title").startswith("</title><script>")
    assert picture.png().startswith(b"\x89PNG")
    assert all(line.isprintable() for line in picture.text().split("\n"))
    link = viewer_link(board)
    assert link.isascii()
    assert not set(link) & set('<>" #\n\x1b')
    back = load_board(link).puzzle
    assert (back.name[:-1], back.clues) == (HOSTILE[:-1], ())
