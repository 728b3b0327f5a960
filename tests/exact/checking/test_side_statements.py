"""`verify` checks what a file says beside its bound, or says that it did not."""

import e2exact
from e2exact import Limits, load_board, solve_problem, verify
from support.solving import flawed_board, flawed_problem


def test_false_side_statements_are_rejected():
    built = e2exact.improve(flawed_board()).to_json()
    (region,) = built["proved"]
    link, other = built["url"], flawed_board().board_edges
    one_cell = {"cells": [0], "breaks": load_board(link).breaks_touching([0])}
    changes = [
        {"proved": [{**region, **one_cell}]},
        {"proved": [{**one_cell, "name": "rows 0-2"}]},
        {"proved": [{**one_cell, "name": "the 9 chosen cells"}]},
        {"proved": [{**region, "name": "every board there is"}]},
        {"url": f"{link}&board_edges={other}"},
        {"url": f"{link}&board%5Fedges={other}"},
        {"url": link.replace("board_w=4", "board_w=3")},
        {"url": link.replace("e2.bucas.name", "example.org")},
        {"url": other},
        {"score_before": built["score_before"] - 1},
        {"score_before": built["score"], "method": "mosaic"},
    ]
    assert verify(built).valid
    assert verify({**built, "proved": [{**one_cell, "name": "the 1 chosen cell"}]}).valid
    for change in changes:
        assert verify({**built, **change}).valid is False, change
    assert any("record" in line for line in verify({**built, "record": True}).not_checked)


def test_a_builders_score_before_is_not_vouched_for():
    built = e2exact.mosaic(flawed_board(), limits=Limits(node_limit=10**5)).to_json()
    assert "not checked: score_before" in str(verify(built))
    assert verify({**built, "score_before": built["score"] + 1}).valid is False


def test_a_reports_words_are_checked():
    report = e2exact.rigidity(solve_problem(flawed_problem()).board, 0).to_json()
    assert verify(report).valid
    scope = {**report["scope"], "text": report["scope"]["text"].replace("radius 0", "radius 9")}
    for change in ({"scope": scope}, {"score_before": 1}):
        assert verify({**report, **change}).valid is False
