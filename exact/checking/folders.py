"""`certify`: a folder with all that a stranger needs to check a claim without this package."""

import shutil
from importlib.resources import files
from pathlib import Path

from e2exact.board.problem import Problem
from e2exact.board.result import Result
from e2exact.board.runtime.documents import (
    Document,
    check_version,
    integer,
    integers,
    reading_fields,
)
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.files import (
    FilePath,
    atomic_writer,
    check_writable,
    write_json,
    write_text,
)
from e2exact.board.runtime.wording import as_markdown, plural
from e2exact.checking.audit import Rejected
from e2exact.checking.recheck import locate_proof
from e2exact.checking.statements import describe_problem
from e2exact.checking.verification import Answer, read_saved
from e2exact.checking.witness import check_plan
from e2exact.encodings.cnf import Encoding
from e2exact.encodings.files.compression import unpacking_reader
from e2exact.encodings.files.maps import Map, encoding_from_json
from e2exact.exporting import model_text
from e2exact.halos import RigidityReport
from e2exact.instances import viewer_link
from e2exact.instances.saving import check_not_input
from e2exact.search import counting
from e2exact.search.planner import plan_by_formula

CHECKER = "e2check.py"
# Ends each page that is written here, so that no page of the user's own is written over.
MARK = "<!-- Written by e2exact. -->"
HOW_TO_CHECK = (
    f"`{CHECKER}` is one short file that shares no code with the program that made the claim. It "
    "states the claim, rescores the board, and searches for a better filling. It exits with 0 if "
    "the claim holds, with 1 if it is false, and with 2 if the file is damaged. `--part I/N` runs "
    "one of N parts.\n"
)


def certify_folder(result: FilePath | Answer | Document, folder: FilePath) -> list[Path]:
    """Write the result, the checker and a README, and any DRAT proof with its CNF. Checks nothing.

    Returns the files.
    """
    count, documents, home = read_saved(result)
    if count > 1 or (document := next(documents)) is None:
        raise InputError(f"there are {count} results here", "pick one, as in FILE#1")
    claims, document = _claims_of(document)
    parts = document.get("regions", [document])
    proofs = [(part, path) for part in parts if (path := _proof_of(part, home))]
    stems = [f"proof-{n}" if proofs[1:] else "proof" for n in range(1, len(proofs) + 1)]
    names = [
        "README.md",
        "result.json",
        CHECKER,
        *(s + e for s in stems for e in (".drat", ".cnf")),
    ]
    target = prepare_folder(folder, names, [result, *(path for _, path in proofs)])
    for stem, (part, path) in zip(stems, proofs, strict=True):
        _write_proof(part, path, target / stem)
    write_json(target / "result.json", document)
    write_checker(target)
    write_text(target / "README.md", _readme(document, claims, stems))
    return [target / name for name in names]


def prepare_folder(folder: FilePath, names: list[str], inputs: list[object]) -> Path:
    """Make the folder, and refuse it if files of these names could not be written there."""
    target = Path(folder)
    try:
        target.mkdir(parents=True, exist_ok=True)
        for page in (target / name for name in names if name.endswith(".md")):
            if page.is_file() and MARK.encode() not in page.read_bytes():
                raise InputError(f"{page} is not one that e2exact wrote", "name another folder")
    except OSError as error:
        raise InputError(
            f"cannot make the folder {folder}: {error.strerror}", "name another"
        ) from error
    for name in names:
        check_writable(target / name)
        check_not_input(target / name, *inputs)
    return target


def write_checker(folder: Path) -> None:
    write_text(folder / CHECKER, files(__package__).joinpath(CHECKER).read_text(encoding="utf-8"))


def claim_of(result: Result) -> str:
    """What the result says about its free cells."""
    bound, problem = result.lower_bound, result.problem
    if problem.target is not None:
        return f"no filling scores {problem.target}"
    if result.status == "infeasible":
        within = (
            ""
            if problem.max_breaks is None
            else f" with at most {plural(problem.ceiling, 'break')}"
        )
        return f"there is no filling{within}"
    if result.status == "optimal":
        return f"the best filling has {plural(bound, 'break')}, and scores {result.score}"
    found = f"; one has {result.breaks}, and scores {result.score}" if result.board else ""
    return f"no filling has fewer than {plural(bound, 'break')}{found}"


def _claims_of(document: Document) -> tuple[list[str], Document]:
    """Each claim in words, and the document as the checker reads it best."""
    if "regions" in document:
        report = RigidityReport.from_json(document)
        results, scope = list(report.regions), report.scope.describe(report.board_before)
        document = document if document["format_version"] == 1 else report.in_version(1)
        claims = [f"The verdict on the halos ({scope}) is {report.verdict}."]
    elif "at_least" in document:
        check_version(document, counting.FORMAT_VERSION, "count")
        problem = Problem.from_json(document)
        check_plan(problem, document.get("plan"))
        with reading_fields("count"):
            how = "at least" if document["count"] is None else "exactly"
            found = counting.counted(integer(document["count"] or document["at_least"]), problem)
        return [f"For {describe_problem(problem)}: {how} {found}."], document
    elif "placements_before" in document:
        results, claims = [Result.from_json(document)], []
    else:
        raise InputError(
            "this claims nothing that the checker checks", "name what band or rigidity saved"
        )
    for result in results:
        check_plan(result.problem, result.plan)
    with reading_fields("result"):
        for region in document.get("proved", ()):
            board, breaks = results[0].board, integer(region["breaks"])
            if board is None:
                raise ValueError("it lists proved regions, and has no board")
            problem = Problem.refill(board, integers(region["cells"]))
            region.setdefault("plan", plan_by_formula(problem, breaks - 1))
            results.append(Result(problem, board, breaks, "search", 0.0))
    claims += [f"For {describe_problem(r.problem)}: {claim_of(r)}." for r in results]
    if results and (link := viewer_link(results[0].board or results[0].problem.board)):
        claims.append(f"[See the board]({link}).")
    return claims, document


def _proof_of(part: Document, home: Path) -> Path | None:
    if not part.get("proof"):
        return None
    try:
        path = locate_proof(part["proof"], home)
    except Rejected as fault:
        raise InputError(str(fault), "put the right file there") from None
    if path is None:
        raise InputError(
            f"the proof {part['proof'].get('file')} is missing", "put it beside the result"
        )
    return path


def _write_proof(part: Document, source: Path, stem: Path) -> None:
    """Unpacked, since drat-trim reads no archive."""
    with reading_fields("certificate"):
        encoding = encoding_from_json(part["proof"]) or Encoding("seam")
        problem = Problem.from_json({**part, "max_breaks": integer(part["proof"]["max_breaks"])})
    with unpacking_reader(source) as proof, atomic_writer(stem.with_suffix(".drat")) as stream:
        shutil.copyfileobj(proof, stream)
    with atomic_writer(stem.with_suffix(".cnf")) as stream:
        stream.writelines(model_text(Map(problem, "cnf", encoding)).chunks)
    part["proof"] = {**part["proof"], "file": f"{stem.name}.drat"}


def _readme(document: Document, claims: list[str], stems: list[str]) -> str:
    name = str(document.get("board_before", document).get("name") or "an edge-matching board")
    lines = [
        f"# A claim about {as_markdown(name)}\n",
        *(f"- {claim}" for claim in claims),
        "\nA break is a seam whose two colours differ. Breaks count on the seams that touch a "
        "free cell, and all other cells stay as they are.\n",
        "## Check it\n",
        f"```sh\npip install numpy numba\npython {CHECKER} result.json\n```\n",
        HOW_TO_CHECK,
    ]
    if stems:
        commands = "".join(f"drat-trim {stem}.cnf {stem}.drat\n" for stem in stems)
        lines += [
            "## Or check the DRAT proof\n",
            f"```sh\n{commands}```\n",
            "That shows the CNF to be unsatisfiable. Its opening comments hold the problem, and "
            "`e2exact verify result.json` builds it again from the result.\n",
        ]
    return "\n".join([*lines, MARK, ""])
