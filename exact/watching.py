"""`status`: where a long job stands, read from its checkpoint, also while it runs."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from e2exact.board.board import Board
from e2exact.board.problem import Problem
from e2exact.board.public import public
from e2exact.board.runtime.documents import Document, integers, reading_fields
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.files import FilePath
from e2exact.board.runtime.wording import duration, plural
from e2exact.builders.ledger import ledger_in
from e2exact.hunting.folder import CHECKPOINT
from e2exact.hunting.standing import Standing
from e2exact.ranking.journal import checked_turns, is_a_journal
from e2exact.running.checkpoint import Contents, read_contents
from e2exact.running.json_lines import JsonLines
from e2exact.running.store import CHECKPOINT_CURE, is_locked
from e2exact.search.counting import without_board_rotations

_CURE = "name the folder of a hunt, or the file that a command was given as --checkpoint"
_SCORES_SHOWN = 3


@dataclass(frozen=True)
class Status:
    """Where a job stood when it last saved its checkpoint.

    Attributes:
        kind: The job: "proof", "count", "check", "build", "hunt" or "rank".
        running: Whether a run is using the checkpoint now, or None if that cannot be told.
        seconds: The time that all its runs have worked. A checkpoint may be too old to say.
        board: The best board so far, if the checkpoint holds one.
        score: That board's score.
        nodes_per_second: The mean speed over all its runs, if it is known.
        seconds_since_gain: The time worked since a board or a bound last improved, if known.

    Methods:
        to_json: Return the fields that `--json` prints.
    """

    kind: str
    summary: str
    details: Document = field(default_factory=dict)
    seconds: float | None = None
    board: Board | None = None
    nodes: int = 0
    last_gain: float | None = None
    running: bool | None = None
    outlook: str = ""

    @property
    def score(self) -> int | None:
        return self.board.score if self.board else None

    @property
    def nodes_per_second(self) -> float | None:
        return self.nodes / self.seconds if self.nodes and self.seconds else None

    @property
    def seconds_since_gain(self) -> float | None:
        if self.seconds is None or self.last_gain is None:
            return None
        return max(0.0, self.seconds - self.last_gain)

    def to_json(self) -> Document:
        document = {
            "kind": self.kind,
            "running": self.running,
            "seconds": self.seconds,
            "nodes_per_second": self.nodes_per_second,
            "seconds_since_gain": self.seconds_since_gain,
            **self.details,
        }
        if self.board:
            board = self.board
            document |= {"score": board.score, "board_edges": board.board_edges, "url": board.url}
        return document

    def __str__(self) -> str:
        state = {True: "Running", False: "Not running", None: "Perhaps running"}[self.running]
        lines = [f"{state}. {self.summary}"]
        if self.board:
            lines.append(f"The best board scores {self.score} out of {self.board.max_score}.")
        if self.seconds:
            speed = self.nodes_per_second
            pace = f", at {speed / 1e6:.3g} million nodes a second" if speed else ""
            lines.append(f"It has worked for {duration(self.seconds)}{pace}.")
        if self.seconds_since_gain is not None:
            lines.append(f"That includes {duration(self.seconds_since_gain)} since its last gain.")
        if self.outlook:
            lines.append(self.outlook)
        return "\n".join(lines)


@public
def status(path: FilePath) -> Status:
    """Say where a job stands, without disturbing it if it runs.

    `path` is its checkpoint, or the folder of a hunt.
    """
    if Path(path).is_dir():
        path = Path(path, CHECKPOINT)
    if not Path(path).is_file():
        raise InputError(f"there is no file {path}", _CURE)
    try:
        with reading_fields("checkpoint"):
            found = _read(path)
    except InputError as error:
        if error.cure != CHECKPOINT_CURE:
            raise
        raise InputError(error.cause, _CURE) from error
    return replace(found, running=is_locked(path))


def _read(path: FilePath) -> Status:
    lines = JsonLines(path, resume=True)
    if is_a_journal(lines):
        return _of_a_ranking(lines)
    contents = read_contents(path)
    readers = {
        "optimum": _of_a_proof,
        "count": _of_a_count,
        "check": _of_a_check,
        "build": _of_a_builder,
        "hunt": _of_a_hunt,
    }
    return readers[contents.question](contents)


def _of_a_proof(contents: Contents) -> Status:
    """A proof has one region for `band` and `solve`, and one for each halo for `rigidity`."""
    regions, boards, nodes = [], [], 0
    for problem, saved in zip(contents.problems, contents.states, strict=True):
        state = saved or {"lower_bound": 0, "filling": problem.standing, "statistics": {}}
        breaks = None
        if state["filling"] is not None:
            boards.append(problem.apply(integers(state["filling"])))
            breaks = boards[-1].breaks_touching(problem.cells)
        regions.append({"lower_bound": state["lower_bound"], "breaks": breaks})
        nodes += state["statistics"].get("nodes", 0)

    pairs = zip(contents.problems, regions, strict=True)
    closed = sum(_bounds_meet(problem, region) for problem, region in pairs)
    if len(regions) == 1:
        summary = _about_one_region(contents.problems[0], regions[0])
    else:
        summary = f"The bounds have met in {closed} of {plural(len(regions), 'region')}."
    best = max(boards, key=lambda board: board.score, default=None)
    details = {"regions": regions}
    return Status("proof", summary, details, contents.seconds, best, nodes, contents.last_gain)


def _bounds_meet(problem: Problem, region: Document) -> bool:
    no_filling_fits = region["lower_bound"] > problem.ceiling
    return bool(no_filling_fits or region["lower_bound"] == region["breaks"])


def _about_one_region(problem: Problem, region: Document) -> str:
    cells, bound = plural(len(problem.cells), "free cell"), plural(region["lower_bound"], "break")
    proved = f"Every filling of the {cells}{problem.constraints} has at least {bound}"
    if region["breaks"] is None:
        return f"{proved}."
    return f"{proved}, and the best one found has {region['breaks']}."


def _of_a_count(contents: Contents) -> Status:
    (problem,), (state,) = contents.problems, contents.states
    found = nodes = 0
    if state and (sweep := state["sweep"]):
        _, turns = without_board_rotations(problem)
        found, nodes = turns * sweep["count"], sweep["nodes"]
    summary = f"The count has reached {found}."
    return Status("count", summary, {"at_least": found}, contents.seconds, nodes=nodes)


def _of_a_check(contents: Contents) -> Status:
    claims = list((contents.states[0] or {}).values())
    units = sum(claim["units"] for claim in claims)
    done = units - sum(len(claim["pending"]) for claim in claims)
    begun = plural(len(claims), "claim")
    summary = f"The checker has begun {begun}, and has finished {done} of {units} work units."
    return Status("check", summary, {"units": units, "units_done": done}, contents.seconds)


def _of_a_builder(contents: Contents) -> Status:
    ledger = ledger_in(contents)
    best_scores = sorted(ledger.scores.items(), reverse=True)[:_SCORES_SHOWN]
    summary = "The builder has no board yet."
    if best_scores:
        counts = ", ".join(f"{plural(count, 'board')} of {score}" for score, count in best_scores)
        summary = f"The builder's best scores are {counts}."
    return Status(
        "build",
        summary,
        details=ledger.statistics(),
        seconds=ledger.saved_seconds,
        board=ledger.finalists[0] if ledger.finalists else None,
        nodes=ledger.counters.totals["nodes"],
        last_gain=ledger.rises[-1][0] if ledger.rises else None,
    )


def _of_a_hunt(contents: Contents) -> Status:
    standing = Standing.of(contents)
    return replace(
        _of_a_builder(contents),
        kind="hunt",
        summary=standing.summary,
        details=standing.to_json(),
        nodes=standing.nodes,
        outlook=str(standing.forecast or ""),
    )


def _of_a_ranking(lines: JsonLines) -> Status:
    """A ranking's checkpoint knows its problems only by their digests, and so has no board."""
    proved: dict[str, bool] = {}
    spent: dict[str, float] = {}
    for _, turn in checked_turns(lines):
        proved[turn["key"]] = turn["breaks"] == turn["state"]["lower_bound"]
        spent[turn["key"]] = turn["spent"]
    details = {"problems": len(proved), "optimal": sum(proved.values())}
    begun = plural(len(proved), "problem")
    summary = f"The ranking has begun {begun}, and has proved {details['optimal']} optimal."
    return Status("rank", summary, details, seconds=sum(spent.values()))
