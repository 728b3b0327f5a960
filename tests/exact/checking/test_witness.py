"""The checker as `verify`'s second witness."""

import json
import shutil
from dataclasses import replace

import pytest

from e2exact import (
    InputError,
    Limits,
    Method,
    Region,
    SoundnessError,
    band,
    band_problem,
    count,
    solve_problem,
    verify,
)
from e2exact.board.runtime.clock import Clock
from e2exact.methods import run_method
from e2exact.mitm import cycle
from e2exact.mitm.spread import Plan
from e2exact.running.store import sealed
from e2exact.search.tuning import SearchTuning, Tier
from support import cross_check
from support.searching import noisy_band
from support.shared import SAMPLES
from support.solving import METHODS_WITH_BREAKS, flawed_problem, planted_board

BLOCK = Region(block=(4, 4, 2, 2))


def test_the_search_and_the_checker_agree():
    """Ten problems of each kind; `benchmarks/checker.py cross_check` takes thousands."""
    outcomes = [cross_check.compare(seed) for seed in range(80)]
    assert 35 <= sum(better for _, better in outcomes) <= 50


def skip_a_start(monkeypatch):
    starts = Plan.starts
    monkeypatch.setattr(Plan, "starts", lambda *given: starts(*given)[1:] or starts(*given))


def tighten_the_tables(monkeypatch):
    add = cycle.add_suffix_tables

    def too_tight(candidates, order, across, charges, *rest):
        return add(candidates, order, across, charges._replace(caps=charges.caps - 2), *rest)

    monkeypatch.setattr(cycle, "add_suffix_tables", too_tight)


@pytest.fixture(scope="module")
def optima():
    return [solve_problem(noisy_band(s, colours=12, noise=0.05, swaps=2)) for s in range(60)]


@pytest.mark.parametrize("plant", [skip_a_start, tighten_the_tables])
def test_a_bug_in_the_search_gives_false_results_that_are_rejected(monkeypatch, optima, plant):
    plant(monkeypatch)
    tuning, false = SearchTuning(tiers=(Tier(400, 0, 0, 9),), unit_nodes=50), 0
    for best in optima:
        # If the search later finds a board under its false bound, it notices that itself.
        try:
            result = run_method(best.problem, "search", Clock(Limits(threads=1)), tuning=tuning)
        except SoundnessError:
            continue
        found = verify(result)
        assert found.valid == (result.lower_bound <= best.breaks)
        false += "the checker found a filling" in (found.fault or "")
    assert false >= 2


@pytest.mark.parametrize("method", METHODS_WITH_BREAKS)
def test_every_result_saves_a_plan_and_is_confirmed(method):
    result = solve_problem(flawed_problem(), method=method)
    assert (sorted(result.plan["order"]), result.plan["budget"]) == (list(result.cells), 2)
    assert verify(result).witness == verify(replace(result, plan=None)).witness == "checker"


def test_the_plan_is_that_of_the_budget_that_was_refuted():
    result = band("cas-437", Region(rows=(7, 8)))
    assert (result.improved, result.plan["budget"]) == (True, result.lower_bound - 1)


def test_the_witness_is_the_weakest_of_any_claim(cli, tmp_path):
    proved, perfect = solve_problem(flawed_problem()), band(planted_board(), Region(top=1))
    assert verify(perfect).witness == "arithmetic"
    assert verify(SAMPLES / "certified-v1.json").witness == "certificate"
    assert verify(proved, method="sat").witness == "other-method"
    assert verify(proved, limits=Limits(time_limit=0)).witness == "none"
    assert verify(replace(proved, board=None, lower_bound=9)).witness == "none"
    path = tmp_path / "all.jsonl"
    path.write_text("".join(json.dumps(r.to_json()) + "\n" for r in (perfect, proved, perfect)))
    assert cli("verify", path, "--json").json["witness"] == "checker"


@pytest.mark.parametrize("method", ["search", "mitm"])
def test_the_same_method_never_reads_as_a_confirmation(method):
    found = verify(solve_problem(flawed_problem()), method=method)
    assert (found.valid, found.witness) == (True, "same-method")
    assert str(found).startswith("Not confirmed")
    assert not any("fewer" in claim for claim in found.checked)


@pytest.mark.parametrize(
    "plan", [[1], {}, {"order": [0], "weights": [1], "budget": 1}, {"weights": [0] * 12}]
)
def test_a_malformed_plan_is_bad_input(cli, tmp_path, plan):
    document = solve_problem(flawed_problem()).to_json()
    document["plan"] = {**document["plan"], **plan} if "weights" in plan else plan
    (tmp_path / "r.json").write_text(json.dumps(document))
    assert cli("verify", tmp_path / "r.json").refused("plan")
    assert cli("certify", tmp_path / "r.json", "-o", tmp_path / "claim").refused("result")
    assert not (tmp_path / "claim").exists()


def pending(path):
    (claims,) = json.loads(path.read_text())["states"]
    (state,) = claims.values()
    return len(state["pending"]), state["units"]


def test_an_interrupted_check_resumes_and_serves_no_other_claim(tmp_path, monkeypatch):
    def interrupt(progress):
        if progress.fraction:
            raise KeyboardInterrupt

    monkeypatch.setattr("e2exact.board.runtime.clock._REPORT_SECONDS", 0)
    found, method = count("official", BLOCK), Method(checkpoint=tmp_path / "ck")
    stopped = verify(found, method=method, limits=Limits(on_progress=interrupt))
    assert (stopped.valid, stopped.interrupted) == (None, True)
    left, units = pending(method.checkpoint)
    assert 0 < left < units
    assert verify(found, method=method).valid
    assert verify(replace(found, at_least=found.count + 1), method=method).valid is False


def test_a_false_claim_stays_false_on_resuming(tmp_path):
    problem, method = flawed_problem(), Method(checkpoint=tmp_path / "ck")
    true = solve_problem(problem)
    false = replace(true, board=problem.board, lower_bound=problem.breaks_before)
    assert [verify(false, method=method).valid for _ in range(2)] == [False, False]
    with pytest.raises(InputError, match="another problem"):
        verify(true, method=method)


def test_a_stored_check_resumes_where_it_stood(tmp_path):
    path = shutil.copy(SAMPLES / "checkpoint-check-v1.json", tmp_path / "ck")
    assert pending(path) == (16, 256)
    assert verify(SAMPLES / "count-with-plan-v1.json", method=Method(checkpoint=path)).valid
    assert pending(path) == (0, 256)


@pytest.mark.parametrize(
    ("version", "tree", "left", "units"), [(1, 1, 614, 3075), (4, 2, 308, 1545)]
)
def test_a_stored_check_of_a_bound_ends_on_its_own_tree(tmp_path, version, tree, left, units):
    path = shutil.copy(SAMPLES / f"checkpoint-check-band-v{version}.json", tmp_path / "ck")
    assert pending(path) == (left, units)
    found = verify(SAMPLES / "band-with-plan-v1.json", method=Method(checkpoint=path))
    assert found.valid
    assert f"for {units - left} of its {units} units it trusts the checkpoint" in str(found)
    saved = json.loads(path.read_text())
    (state,) = saved["states"][0].values()
    assert (saved["format_version"], state["tree"], state["pending"]) == (4, tree, [])


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"tree": 99}, "tree 99"),
        ({"pending": [1545]}, "pending units"),
        ({"pending": [-1]}, "pending units"),
        ({"pending": [7, 7]}, "pending units"),
    ],
)
def test_a_checkpoint_of_an_unknown_tree_or_unknown_units_is_refused(tmp_path, change, words):
    saved = json.loads((SAMPLES / "checkpoint-check-band-v4.json").read_text())
    del saved["sha256"]
    for state in saved["states"][0].values():
        state.update(change)
    (tmp_path / "ck").write_text(json.dumps(sealed(saved)))
    with pytest.raises(InputError, match=words):
        verify(SAMPLES / "band-with-plan-v1.json", method=Method(checkpoint=tmp_path / "ck"))


def test_a_checkpoint_of_a_recheck_by_the_search_goes_on_by_the_search(tmp_path):
    result, path = solve_problem(flawed_problem()), tmp_path / "ck"
    verify(result, method=Method("search", checkpoint=path))
    assert verify(result, method=Method(checkpoint=path)).witness == "same-method"


def test_a_check_runs_on_a_cluster():
    pytest.importorskip("distributed")
    result = solve_problem(band_problem("cas-437", Region(rows=(2, 4))))
    found = verify(result, method=Method(scheduler="local"), limits=Limits(threads=1))
    assert (found.valid, found.witness) == (True, "checker")
