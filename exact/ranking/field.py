"""The boards of a ranking, kept in a temporary database so that memory does not grow with them."""

import json
import sqlite3
from collections.abc import Iterator
from typing import Any, NamedTuple

from e2exact.board.problem import Problem
from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.errors import InputError
from e2exact.ranking.turns import Outcome, key_of, packed

# A board waits for its turn while its `place` in the queue is not null. The small columns are
# apart from the large ones, since every turn changes them.
_TABLES = """
create table boards (id integer primary key, top, score, bound, spent, place);
create table details (id integer primary key, source, key, problem, state, error);
create table saved (key primary key, line, at);
create index by_place on boards (place) where place is not null;
create index by_score on boards (score);
"""


class Entry(NamedTuple):
    """`top` is the problem's top score, `bound` the score bound, and `spent` its turns' seconds."""

    id: int
    top: int | None
    score: int | None
    bound: int | None
    spent: float
    source: str
    key: str
    problem: bytes
    state: Document | None
    error: str | None


_ENTRIES = (
    "select id, top, score, bound, spent, source, key, problem, state, error "
    "from boards join details using (id) "
)


class Field:
    def __init__(self) -> None:
        # With no name, SQLite keeps it in a file that nobody else sees, and that goes with it.
        self._database = sqlite3.connect("", isolation_level=None, check_same_thread=False)
        self._database.executescript(_TABLES)
        self._database.execute("begin")
        self.size = 0

    def __del__(self) -> None:
        self._database.close()

    def ask(self, statement: str, *values: object) -> sqlite3.Cursor:
        try:
            return self._database.execute(statement, values)
        except sqlite3.OperationalError as error:
            raise InputError(
                f"cannot keep the boards among the temporary files: {error}", "set TMPDIR elsewhere"
            ) from error

    def one(self, statement: str, *values: object) -> Any:
        row = self.ask(statement, *values).fetchone()
        return row and row[0]

    def add(self, source: str, problem: Problem | InputError) -> str | None:
        """Returns the problem's key."""
        self.size += 1
        row: tuple[object, ...] = None, None, None, 0, None
        details: tuple[Any, ...] = (
            None,
            None,
            None,
            str(problem) if isinstance(problem, InputError) else None,
        )
        if isinstance(problem, Problem):
            details = key_of(problem), packed(problem), None, None
            top = problem.top_score if problem.fillable else None
            score = None if problem.standing is None else problem.board.score
            row = top, score, top, 0, None if top is None else -(2**40) + self.size
        self.ask("insert into boards values (?, ?, ?, ?, ?, ?)", self.size, *row)
        label = source.encode(errors="replace").decode()
        self.ask("insert into details values (?, ?, ?, ?, ?, ?)", self.size, label, *details)
        key: str | None = details[0]
        return key

    def enter(self, entry: Entry, outcome: Outcome, spent: float, place: float) -> None:
        assert entry.top is not None
        score = None if outcome.breaks is None else entry.top - outcome.breaks
        # The state first: a result is made from it alone.
        self.ask("update details set state = ? where id = ?", json.dumps(outcome.state), entry.id)
        self.ask(
            "update boards set score = ?, bound = ?, spent = ?, place = ? where id = ?",
            *(score, entry.top - outcome.lower_bound, spent, place, entry.id),
        )

    def entry(self, number: int) -> Entry:
        return next(self._entries("where id = ?", number))

    def take_next(self) -> Entry | None:
        """The first in the queue, which leaves it."""
        number = self.one("select id from boards where place is not null order by place limit 1")
        self.ask("update boards set place = null where id = ?", number)
        return None if number is None else self.entry(number)

    def waiting(self, at_most: int) -> int:
        inner = "select 1 from boards where place is not null limit ?"
        return int(self.one(f"select count(*) from ({inner})", at_most))

    def nth_score(self, n: int) -> int | None:
        score: int | None = self.one(
            "select score from boards order by score desc limit 1 offset ?", n - 1
        )
        return score

    def best_first(self) -> Iterator[Entry]:
        for (number,) in self.ask("select id from boards order by score desc, bound desc, id"):
            yield self.entry(number)

    def _entries(self, clause: str, *values: object) -> Iterator[Entry]:
        for *facts, state, error in self.ask(_ENTRIES + clause, *values):
            yield Entry._make([*facts, state and json.loads(state), error])
