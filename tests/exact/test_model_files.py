import bz2
import errno
import gzip
import io
import lzma
import os
import shutil
import subprocess
import sys

import pytest
from pysat.examples.rc2 import RC2
from pysat.formula import CNF, WCNF

from e2exact.board.region import Region
from e2exact.board.runtime.errors import InputError
from e2exact.decoding import decode
from e2exact.encodings.cnf import ENCODINGS, Encoding
from e2exact.encodings.files.dimacs import Dimacs
from e2exact.encodings.files.lp import _import_pulp
from e2exact.encodings.files.maps import read_opening
from e2exact.encodings.formula import Formula
from e2exact.exporting import encode
from e2exact.instances import generate, load_board, viewer_link
from support.shared import SAMPLES, data_file, needs_data
from support.solving import (
    FLAWED_OPTIMUM,
    competition_output,
    flawed_board,
    model_of,
    planted_board,
)

needs_cadical = pytest.mark.skipif(not shutil.which("cadical"), reason="cadical is not installed")
needs_cbc = pytest.mark.skipif(not shutil.which("cbc"), reason="cbc is not installed")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def solved(tmp_path):
    """A model of p.cnf, the CNF of a planted puzzle."""
    encode(planted_board(), "p.cnf")
    return model_of("p.cnf")


@pytest.fixture
def decode_text(tmp_path, cli):
    def run(model, text):
        (tmp_path / "out").write_bytes(text if isinstance(text, bytes) else text.encode())
        return cli("decode", model, "out", "--json")

    return run


@pytest.mark.parametrize("name", ENCODINGS)
@pytest.mark.parametrize("at_most_one", ["pairwise", "sequential", "commander"])
@pytest.mark.parametrize(("region", "budget"), [(None, None), (Region(top=2), 2)])
def test_the_header_and_the_dry_run_match_the_file(tmp_path, name, at_most_one, region, budget):
    how = {"encoding": Encoding(name, at_most_one), "max_breaks": budget}
    told = encode(flawed_board(), "a.cnf", region, dry_run=True, **how)
    assert not list(tmp_path.iterdir())
    encode(flawed_board(), "a.cnf", region, **how)
    text, read = (tmp_path / "a.cnf").read_text(), CNF(from_file="a.cnf")
    assert f"\np cnf {told.variables} {told.clauses}\n" in text
    assert (read.nv, len(read.clauses), len(text)) == (told.variables, told.clauses, told.bytes)
    assert read.clauses == list(read_opening("a.cnf").map.cnf().formula.clauses())


@pytest.mark.parametrize("variables", [9, 10, 999_999, 1_000_000])
def test_literals_of_any_length_are_spelt(variables):
    formula = Formula()
    formula.new(variables)
    formula.add_each([-variables, 1], [0, variables])
    dimacs = Dimacs(formula)
    text = f"p cnf {variables} 2\n-{variables} 0\n1 {variables} 0\n".encode()
    assert (b"".join(dimacs.chunks()), dimacs.size()) == (text, len(text))


@pytest.mark.parametrize("name", ENCODINGS)
@pytest.mark.parametrize("legacy", [False, True])
def test_wcnf_goes_through_a_maxsat_solver(tmp_path, decode_text, name, legacy):
    told = encode(flawed_board(), "a.wcnf", encoding=name, legacy_wcnf=legacy)
    text, read = (tmp_path / "a.wcnf").read_text(), WCNF(from_file="a.wcnf")
    assert (f"\np wcnf {told.variables} {told.clauses} 18\n" in text) == legacy
    assert ("\nh " in text) != legacy
    assert (len(read.soft), len(read.hard), len(text)) == (17, told.clauses - 17, told.bytes)
    with RC2(read) as rc2:
        model = rc2.compute()
    bits = "".join("01"[literal > 0] for literal in model)
    for values in (bits, " ".join(map(str, model))):
        text = f"o 9\no {FLAWED_OPTIMUM}\ns OPTIMUM FOUND\nv {values}\n"
        found = decode_text("a.wcnf", text).json
        assert (found["breaks"], found["claim"]) == (FLAWED_OPTIMUM, "optimal")
        assert decode_text("a.wcnf", text[:-20]).json["status"] == "cut-off"
    assert decode_text("a.wcnf", f"s OPTIMUM FOUND\nv {bits}01\n").refused("another CNF")
    assert decode_text("a.wcnf", f"s OPTIMUM FOUND\nv {bits[:50]}\n").refused("another CNF")


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressed_files(tmp_path, solved, decode_text, suffix, module):
    encode(planted_board(), f"p.cnf.{suffix}")
    packed = (tmp_path / f"p.cnf.{suffix}").read_bytes()
    assert module.decompress(packed) == (tmp_path / "p.cnf").read_bytes()
    output = module.compress(competition_output(solved).encode())
    assert decode_text(f"p.cnf.{suffix}", output).json["score"] == 17


@needs_cadical
@pytest.mark.parametrize("name", ENCODINGS)
def test_encode_cadical_decode(cli, decode_text, name):
    link = viewer_link(flawed_board())
    outputs = []
    for budget in (FLAWED_OPTIMUM - 1, FLAWED_OPTIMUM):
        cli("encode", link, "--encoding", name, "--max-breaks", budget, "-o", f"{budget}.cnf")
        outputs.append(subprocess.run(["cadical", f"{budget}.cnf"], capture_output=True).stdout)
    refuted = decode_text(f"{FLAWED_OPTIMUM - 1}.cnf", outputs[0])
    assert (refuted.code, refuted.json["status"], refuted.json["score"]) == (
        0,
        "unsatisfiable",
        None,
    )
    found = decode_text(f"{FLAWED_OPTIMUM}.cnf", outputs[1]).json
    assert load_board(found["url"]).score == found["score"] == 17 - FLAWED_OPTIMUM
    assert decode_text(f"{FLAWED_OPTIMUM}.cnf", outputs[0]).refused("another CNF")
    stopped = subprocess.run(["cadical", "-c", "0", "2.cnf"], capture_output=True).stdout
    assert decode_text("2.cnf", stopped).json["status"] == "unknown"


@needs_cbc
@pytest.mark.parametrize("kind", ["lp", "mps"])
def test_encode_cbc_decode(tmp_path, decode_text, kind):
    def cbc(name, **how):
        told = encode(flawed_board(), name, **how)
        assert (tmp_path / name).stat().st_size == told.bytes
        subprocess.run(["cbc", name, "solve", "solu", "sol"], capture_output=True, check=True)
        return (tmp_path / "sol").read_text()

    best, refuted = cbc(f"a.{kind}"), cbc(f"b.{kind}", max_breaks=FLAWED_OPTIMUM - 1)
    assert best.startswith(f"Optimal - objective value {FLAWED_OPTIMUM}")
    assert decode_text(f"a.{kind}", best).json["breaks"] == FLAWED_OPTIMUM
    assert decode_text(f"b.{kind}", refuted).json["status"] == "unsatisfiable"
    assert decode_text(f"b.{kind}", best).refused("another model")
    assert decode_text(f"a.{kind}", refuted).refused("another model")
    assert decode_text(f"a.{kind}", best[: best.rindex("x_")]).json["status"] == "cut-off"
    rest = best.partition("\n")[2]
    stopped = decode_text(f"a.{kind}", f"Stopped on time - objective value 4\n{rest}").json
    assert (stopped["status"], stopped["claim"]) == ("satisfiable", "unknown")
    relaxed = "Stopped on time (no integer solution - continuous used) - objective value 1\n"
    assert decode_text(f"a.{kind}", relaxed + rest).json["status"] == "unknown"


def test_the_size_of_a_linear_model_matches_its_file():
    told = encode(flawed_board(), "a.mps", max_breaks=5)
    variables, model = _import_pulp().LpProblem.fromMPS("a.mps")
    assert (len(variables), model.numConstraints()) == (told.variables, told.clauses)


def test_every_form_of_a_model_is_read(solved, decode_text):
    standard, literals = competition_output(solved), " ".join(map(str, solved))
    forms = [
        standard,
        standard.replace("\n", "\r\n").encode("utf-16"),
        standard.replace(" ", "\t").encode("utf-8-sig"),
        f"SAT\n{literals} 0\n",
        f"SAT {literals} 0\n",
        f"{literals} 0",
        f"s SATISFIABLE\nv {literals}\n",
        f"1 2 3\nv {' '.join(str(v) for v in solved if v > 0)} 0\ns SATISFIABLE\n",
        standard + standard,
    ]
    for form in forms:
        outcome = decode_text("p.cnf", form)
        assert (outcome.code, outcome.json["score"]) == (0, 17)


@pytest.mark.parametrize(
    ("text", "status", "code"),
    [
        ("c x\ns UNSATISFIABLE\n", "unsatisfiable", 0),
        ("UNSAT\n", "unsatisfiable", 0),
        ("s UNKNOWN\n", "unknown", 3),
        ("INDET\n", "unknown", 3),
        ("c limit reached\nc UNKNOWN\n", "unknown", 3),
        ("c still solving\n", "cut-off", 3),
        ("s SATISFIABLE\n", "cut-off", 3),
        ("", "cut-off", 3),
    ],
)
def test_output_without_a_model_is_reported_as_what_it_is(solved, decode_text, text, status, code):
    outcome = decode_text("p.cnf", text)
    assert (outcome.json["status"], outcome.json["board_edges"]) == (status, None)
    assert outcome.code == code


def test_a_model_cut_off_anywhere_is_no_board(tmp_path, solved):
    text = competition_output(solved)
    for length in [*range(1, 60), *range(60, text.index(f"{len(solved)} 0"), 97)]:
        (tmp_path / "out").write_text(text[:length])
        assert decode("p.cnf", "out").status == "cut-off"


def test_output_of_another_cnf_is_refused(solved, decode_text):
    others = [
        (planted_board(2), "seam"),
        (planted_board(), "heule"),
        (planted_board(), "direct"),
        (generate(5, 5), "seam"),
    ]
    for board, name in others:
        encode(board, "other.cnf", encoding=name)
        output = competition_output(model_of("other.cnf"))
        assert decode_text("p.cnf", output).refused("another CNF")
    flipped = [-solved[0], *solved[1:]]
    assert decode_text("p.cnf", competition_output(flipped)).refused("another CNF")


def test_a_user_may_add_clauses_and_variables(tmp_path, solved, decode_text):
    told, path = encode(planted_board(), "p.cnf"), tmp_path / "p.cnf"
    old, new = (f"p cnf {told.variables + n} {told.clauses + n}" for n in (0, 1))
    path.write_text(path.read_text().replace(old, new) + f"{told.variables + 1} 0\n")
    assert decode_text("p.cnf", competition_output(model_of(path))).json["score"] == 17


def test_the_one_line_of_iglucose_may_be_cut_off(solved, decode_text):
    line = f"SAT {' '.join(map(str, solved))} 0"
    for end in (3, 5, 6, 50, 51, 52):
        assert decode_text("p.cnf", line[:end]).json["status"] == "cut-off"


@pytest.mark.parametrize(
    ("name", "how", "line"),
    [
        ("a.icnf", {"cubes": 2}, "{} 0"),
        ("a.icnf", {"cubes": 2}, "a -{} 0"),
        ("a.wcnf", {"max_breaks": 2}, "h {} 0"),
        ("a.wcnf", {"max_breaks": 2}, "99999 -{} 0"),
    ],
)
def test_a_user_may_add_variables_where_no_line_counts_them(tmp_path, decode_text, name, how, line):
    own = encode(planted_board(), name, **how).variables + 1
    encode(planted_board(), "same.cnf", max_breaks=how.get("max_breaks"))
    model = model_of("same.cnf")[: own - 1]
    assert decode_text(name, competition_output([*model, own])).refused("another CNF")
    with (tmp_path / name).open("a") as stream:
        stream.write(line.format(own) + "\n")
    assert decode_text(name, competition_output([*model, own])).code == 0
    assert decode_text(name, competition_output([*model, own, own + 1])).refused("another CNF")


def test_what_cbc_writes_when_it_stops_early_is_no_answer(decode_text):
    encode("cas-437", "m.lp", Region(block=(7, 1, 2, 3)))
    stopped = (SAMPLES / "inputs/r11-cbc-stopped.sol").read_text()
    for text in (stopped, stopped[: stopped.index("    129")]):
        outcome = decode_text("m.lp", text)
        assert (outcome.code, outcome.json["status"]) == (3, "unknown")
    finished = stopped.replace("Stopped on iterations", "Optimal")
    assert decode_text("m.lp", finished).refused("another model")
    assert decode_text("m.lp", stopped.replace("id_b", "id_c")).refused("another model")


def test_decode_refuses_the_wrong_files(tmp_path, cli, solved, decode_text):
    output, text = competition_output(solved), (tmp_path / "p.cnf").read_text()
    assert decode_text("p.cnf", "Dear reader,\n").refused("not the output")
    assert decode_text("p.cnf", "s SATISFIABLE\nv 1 two 0\n").refused("line 2")
    assert decode_text("p.cnf", output + "s UNSATISFIABLE\n").refused("both")
    assert cli("decode", "p.cnf", "p.cnf").refused("is a formula")
    assert cli("decode", "p.cnf", "absent").refused("cannot read")
    changes = {
        "no e2exact map": text[text.index("p cnf") :],
        "damaged": text.replace("c e2exact-map", "c", 1),
        "upgrade": text.replace('"format_version":1', '"format_version":4'),
    }
    for words, changed in changes.items():
        (tmp_path / "q.cnf").write_text(changed)
        assert decode_text("q.cnf", output).refused(words)


def test_decode_reads_a_pipe_and_saves_the_board(cli, solved, monkeypatch):
    piped = io.TextIOWrapper(io.BytesIO(competition_output(solved).encode()))
    monkeypatch.setattr(sys, "stdin", piped)
    outcome = cli("decode", "p.cnf", "-", "-o", "board.json")
    assert "17/17" in outcome.out
    assert "board_edges=" in outcome.out
    assert load_board("board.json").score == 17


def test_clues_are_pinned_in_the_file(decode_text):
    board = generate(4, 4, colours=2, frame_colours=1, clues=3)
    assert len(encode(board.puzzle, "a.cnf").pinned) == 3
    edges = decode_text("a.cnf", competition_output(model_of("a.cnf"))).json["board_edges"]
    for cell in (4 * clue.cell for clue in board.puzzle.clues):
        assert edges[cell : cell + 4] == board.board_edges[cell : cell + 4]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("-o a.cnf --max-breaks -1", "negative"),
        ("-o a.cnf --encoding log", "unknown encoding"),
        ("-o a.cnf --amo ladder", "unknown at-most-one"),
        ("-o a.cnf --no-one-to-one", "--encoding heule"),
        ("-o a.txt", ".cnf"),
        ("-o a.lp --encoding heule", "do not apply"),
        ("-o a.cnf --legacy-wcnf", "does not apply"),
        ("-o a.cnf --break-symmetry", "no symmetry"),
        ("-o nowhere/a.cnf --top 1", "no folder"),
        ("-o a.cnf --encoding direct", "--force"),
        ("", "--dry-run"),
    ],
)
def test_encode_refuses_bad_input(tmp_path, cli, arguments, words):
    assert cli("encode", "official", *arguments.split()).refused(words)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["a.cnf", "a.cnf.gz"])
@pytest.mark.parametrize(
    ("mishap", "code"), [(KeyboardInterrupt(), 130), (OSError(errno.ENOSPC, "No space"), 2)]
)
def test_a_mishap_leaves_no_file(tmp_path, cli, monkeypatch, name, mishap, code):
    def chunks(self):
        yield b"p cnf"
        raise mishap

    monkeypatch.setattr(Dimacs, "chunks", chunks)
    assert cli("encode", "cas-437", "--top", 1, "-o", name).code == code
    assert not list(tmp_path.iterdir())


def test_pulp_is_imported_without_highspy(tmp_path):
    (tmp_path / "highspy.py").write_text("import os\nos._exit(9)\n")
    script = "from e2exact.encodings.files.lp import _import_pulp; _import_pulp()"
    path = os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])
    done = subprocess.run([sys.executable, "-c", script], env={**os.environ, "PYTHONPATH": path})
    assert done.returncode == 0


def test_a_model_too_large_to_hold_is_refused():
    with pytest.raises(InputError, match="smaller region"):
        encode(generate(48, 48), dry_run=True)


@pytest.mark.parametrize(
    ("model", "output"), [("model-v1.cnf", "model-v1.out"), ("model-v1.lp", "model-v1.sol")]
)
def test_the_stored_samples_decode(model, output):
    assert decode(SAMPLES / model, SAMPLES / output).score == 4


@needs_data
@pytest.mark.parametrize(("name", "variables"), [("7_3_6", 1473), ("7_4_8", 1617), ("8_4_5", 2420)])
def test_heule_has_the_published_variables(name, variables):
    assert (
        encode(data_file(f"heule-em_{name}"), encoding="heule", dry_run=True).variables == variables
    )
