"""Every public argument is read as its writer meant it, or refused by name."""

import inspect
from dataclasses import fields
from importlib.metadata import version

import numpy as np
import pytest

import e2exact
from e2exact import Ban, Board, Clue, InputError, Limits, Method, Problem, Region, band, rigidity
from e2exact.board.public import LimitFields, RegionFields

BOARD = e2exact.generate(5, 5, seed=1, damage=3)
FUNCTIONS = [name for name in e2exact.__all__ if name.islower()]


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ({"rows": range(7, 10)}, {"rows": (7, 9)}),
        ({"rows": range(7, 8)}, {"rows": (7, 7)}),
        ({"rows": 7}, {"rows": (7, 7)}),
        ({"rows": [7, 9]}, {"rows": (7, 9)}),
        ({"rows": np.array([7, 9])}, {"rows": (7, 9)}),
        ({"top": np.int64(2)}, {"top": 2}),
        ({"top": 2.0}, {"top": 2}),
        ({"cells": (cell for cell in (1, 2))}, {"cells": (1, 2)}),
        ({"cells": np.arange(3)}, {"cells": (0, 1, 2)}),
        ({"block": [0, 0, 2, 2]}, {"block": (0, 0, 2, 2)}),
        ({"frame": np.True_}, {"frame": True}),
    ],
)
def test_a_region_is_read_as_it_was_meant(given, meant):
    assert repr(Region(**given)) == repr(Region(**meant))


def test_a_range_of_rows_is_proved_whole():
    assert band(BOARD, Region(rows=range(1, 4))).cells == tuple(range(5, 20))
    assert rigidity(BOARD, range(3), time_limit=0).scope.radii == (0, 2)


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("rows", lambda: Region(rows=[7, 8, 9])),
        ("rows", lambda: Region(rows=range(7, 11, 2))),
        ("rows", lambda: Region(rows=range(7, 7))),
        ("rows", lambda: Region(rows={7, 9})),
        ("rows", lambda: Region(rows="78")),
        ("top", lambda: Region(top=2.5)),
        ("top", lambda: Region(top=True)),
        ("block", lambda: Region(block=(2, 2))),
        ("cells", lambda: Region(cells=[(0, 1), (0, 2)])),
        ("cells", lambda: Region(cells=BOARD.filled)),
        ("cells", lambda: Region(cells="12")),
        ("frame", lambda: Region(frame="no")),
        ("time_limit", lambda: Limits(time_limit="5")),
        ("threads", lambda: Limits(threads=1.5)),
        ("on_progress", lambda: Limits(on_progress=True)),
        ("checkpoint", lambda: Method(checkpoint=True)),
        ("one_to_one", lambda: e2exact.Encoding("heule", one_to_one="no")),
        ("region", lambda: band(BOARD, (1, 2))),
        ("region", lambda: band(BOARD, Region(top=1), bottom=1)),
        ("limits", lambda: band(BOARD, limits=5)),
        ("max_breaks", lambda: band(BOARD, max_breaks=1.5)),
        ("pins", lambda: band(BOARD, pins=Clue(0, 0, 0))),
        ("pins", lambda: band(BOARD, pins=[(0, 0)])),
        ("bans", lambda: band(BOARD, bans=[Ban(0, 1.5)])),
        ("board", lambda: band(e2exact.band_problem(BOARD, top=1))),
        ("radius", lambda: rigidity(BOARD, (0, 1, 2))),
        ("radius", lambda: rigidity(BOARD, 0).verdict_at(3)),
        ("placements", lambda: Board(BOARD.puzzle, [p + 0.5 for p in BOARD.placements])),
        ("cell -1", lambda: BOARD.with_placements([-1], [-1])),
        ("cell -1", lambda: BOARD.breaks_touching([-1])),
        ("cell 25", lambda: Problem.refill(BOARD, [25])),
        ("cells", lambda: Problem.refill(BOARD, [0.5])),
        ("path", lambda: BOARD.save("")),
        ("path", lambda: band(BOARD, top=1).save(None)),
    ],
)
def test_a_doubtful_argument_is_refused_by_name(name, call):
    with pytest.raises(InputError, match=name) as refusal:
        call()
    assert refusal.value.cure
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_no_function_takes_a_meaningless_value_for_any_argument(name):
    function = getattr(e2exact, name)
    parameters = [
        parameter
        for parameter in inspect.signature(function).parameters.values()
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    ]
    good = {"width": 3, "height": 3, "builder": print, "seeds": [1], "board": BOARD}
    good |= {"problem": Problem.refill(BOARD, [0]), "result": band(BOARD, top=1)}
    required = {p.name: good.get(p.name, "unused") for p in parameters if p.default is p.empty}
    for parameter in parameters:
        with pytest.raises(InputError, match=f"^{parameter.name} cannot be"):
            function(**{**required, parameter.name: object()})


def test_a_misspelt_keyword_is_not_passed_over():
    with pytest.raises(TypeError, match="sideorder"):
        e2exact.load_board("cas-437", sideorder="NESW")
    with pytest.raises(TypeError, match="rows"):
        rigidity(BOARD, rows=(0, 1))


def test_every_field_of_a_region_and_of_the_limits_is_a_keyword():
    assert list(RegionFields.__annotations__) == [field.name for field in fields(Region)]
    assert list(LimitFields.__annotations__) == [field.name for field in fields(Limits)]


def test_keywords_stand_for_a_region_and_for_limits():
    result = band("cas-437", rows=(7, 8), time_limit=60)
    assert (result.status, result.score) == ("optimal", 439)
    assert band("cas-437", rows=(7, 8), time_limit=0).status == "bounded"
    assert e2exact.show(BOARD, top=1).free == tuple(range(5))
    built = e2exact.chain(BOARD, limits=Limits(seed=3), node_limit=1e4, finish=False)
    assert (built.seed, built.settings["node_limit"]) == (3, 10_000)
    assert e2exact.score(built).score == built.score


def test_boards_and_results_have_links_and_boards_save_themselves(tmp_path):
    result = band("cas-437", rows=(7, 8))
    assert e2exact.load_board(result.url).score == 439
    assert band(BOARD, top=5, max_breaks=0, time_limit=0).url is None
    BOARD.save(tmp_path / "board.json")
    assert e2exact.load_board(tmp_path / "board.json").placements == BOARD.placements
    assert e2exact.__version__ == version("e2exact")


def test_values_with_one_plain_meaning_are_taken():
    assert Limits(on_progress=False, node_limit=10**7 / 3) == Limits(node_limit=3_333_333)
    assert e2exact.generate(3, 3, seed=None).score == 12
    block = {"block": (0, 0, 1, 2)}
    unbounded = e2exact.count(BOARD, **block, max_breaks=float("inf"))
    assert unbounded.count == e2exact.count(BOARD, **block, max_breaks=9).count
    assert e2exact.rank(BOARD, top=1).error is None
