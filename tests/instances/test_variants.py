"""Files as people save them, and links as people paste them, read like the clean ones."""

import pytest

from e2exact.instances import generate, load_board, viewer_link
from e2exact.instances.data import cas_437
from support.files import ENCODINGS, LINK_VARIANTS, PIECE_VARIANTS, TABLE_VARIANTS, contents
from support.shared import DATA, SAMPLES

OURS = sorted((SAMPLES / "formats").iterdir())
# Of other people's files, one for each maker and extension.
THEIRS = {
    (path.stem.split("-")[0].rstrip("1234"), path.suffix): path for path in sorted(DATA.glob("*/*"))
}
FILES = [*OURS, *THEIRS.values()]


def text_of(path):
    text = path.read_text().replace("\r", "")
    return "".join(text.splitlines(True)[:3]) if "all-52" in path.name else text


def variants_of(path):
    text = text_of(path)
    yield from ((name, encode(text)) for name, encode in ENCODINGS.items())
    changes = {}
    if "board_edges" not in text and path.suffix != ".json":
        changes |= TABLE_VARIANTS
        if path.suffix == ".txt" and path.name != "heule.txt":
            changes |= PIECE_VARIANTS
    elif path.suffix == ".url":
        changes, text = LINK_VARIANTS, text.strip()
    yield from ((name, change(text).encode()) for name, change in changes.items())


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_every_variant_reads_like_the_clean_file(path, tmp_path):
    target = tmp_path / "input"
    how = {"puzzle": SAMPLES / "formats/owen.txt"} if path.stem in ("et2", "placements") else {}
    target.write_text(text_of(path))
    clean = contents(target, **how)
    for name, data in variants_of(path):
        target.write_bytes(data)
        try:
            assert contents(target, **how) == clean
        except Exception as error:
            pytest.fail(f"{name}: {str(error)[:300]}")


@pytest.mark.parametrize("variant", LINK_VARIANTS)
def test_links_pasted_on_the_command_line(variant):
    for link in (cas_437().strip(), viewer_link(generate(5, 4, clues=3))):
        assert contents(LINK_VARIANTS[variant](link)) == contents(link)


def test_a_link_may_be_wrapped_anywhere():
    link = viewer_link(generate(4, 3, clues=3))
    clean = contents(link)
    for cut in range(1, len(link)):
        assert contents(f"{link[:cut]}\n{link[cut:]}\n") == clean, link[:cut]


@pytest.mark.parametrize("size", [(16, 16), (5, 3), (3, 5), (2, 2)])
@pytest.mark.parametrize(
    ("step", "joint"), [(10**6, ""), (64, "\n"), (7, "\n"), (4, " "), (4, "\n")]
)
def test_bare_letters(size, step, joint):
    edges = (load_board("cas-437") if size == (16, 16) else generate(*size)).board_edges
    text = joint.join(edges[i : i + step] for i in range(0, len(edges), step))
    for variant in (text, text.upper(), f"My board\n{text}\n", f"board_edges={text}"):
        board = load_board(variant)
        assert (board.board_edges, board.puzzle.width) == (edges, size[0])


def test_links_to_many_boards_wrapped_or_not():
    boards = [generate(4, 4, seed=seed, clues=seed) for seed in range(3)]
    links = [viewer_link(board) for board in boards]
    clean = [contents(link)[0] for link in links]
    for name in ("wrapped at 33", "markdown", "bare parameters", "percent-encoded", "html"):
        assert contents("\n".join(map(LINK_VARIANTS[name], links))) == clean, name
    assert contents(" ".join(links)) == clean
    assert contents("".join(f"Board {n}:\n{link}\n" for n, link in enumerate(links))) == clean
    assert len(contents("\n".join(board.board_edges for board in boards))) == 3
