"""The boards of a ranking, kept in a temporary database so that memory does not grow with them.

Boards that pose equal problems form a *group*, which is searched only once. A group takes its turns
as one, and what a turn finds holds for all its boards.
"""

import json
import sqlite3
from collections.abc import Iterator
from typing import Any, NamedTuple

from e2exact.board.problem import Problem
from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.errors import InputError
from e2exact.ranking.turns import TurnResult, group_of, key_of, packed

# A board waits for a turn while its `priority` is not null, and the lowest goes first. The small
# columns are apart from the large ones, since every turn changes them. `saved` is the journal's.
_TABLES = """
create table boards (id integer primary key, top, score, bound, spent, priority, group_key);
create table details (id integer primary key, source, key, problem, state, error);
create table saved (key primary key, line, at);
create index by_priority on boards (priority) where priority is not null;
create index by_score on boards (score);
create index by_group on boards (group_key);
"""
# New boards start from this priority, so that each has a turn before any has a second.
_FIRST_TURN = -(2**40)


class Entrant(NamedTuple):
    """One board of a ranking. If it could not be read or refilled, it has only an `error`."""

    id: int
    top: int | None  # The score with a refill that has no break; None if there is no refill.
    score: int | None  # The score with the best refill so far.
    bound: int | None  # No refill scores more than this.
    spent: float  # The seconds of its turns, times their threads.
    group_key: str
    source: str
    key: str
    problem: bytes
    state: Document | None
    error: str | None


class Group(NamedTuple):
    """A group whose turn it is."""

    player: Entrant  # The turn starts from this board, which has the best refill.
    top: int  # This is the highest of the boards' top scores, so it is the last to be dropped.


class Field:
    """All the entrants, and the queue in which they wait."""

    def __init__(self) -> None:
        # With no name, SQLite keeps it in a file that nobody else sees, and that goes with it.
        self._database = sqlite3.connect("", isolation_level=None, check_same_thread=False)
        self._database.executescript(_TABLES)
        self._database.execute("begin")
        self.size = 0

    def __del__(self) -> None:
        self._database.close()

    def execute(self, statement: str, *values: object) -> sqlite3.Cursor:
        try:
            return self._database.execute(statement, values)
        except sqlite3.OperationalError as error:
            raise InputError(
                f"cannot keep the boards among the temporary files: {error}", "set TMPDIR elsewhere"
            ) from error

    def first_value(self, statement: str, *values: object) -> Any:
        """Return the first column of the first row, or None if there is no row."""
        row = self.execute(statement, *values).fetchone()
        return row[0] if row else None

    # Adding and changing

    def add(self, source: str, problem: Problem) -> str:
        """Add a board to the queue, and return its problem's key."""
        self.size += 1
        key = key_of(problem)
        top = problem.top_score if problem.fillable else None
        score = None if problem.standing is None else problem.board.score
        priority = None if top is None else _FIRST_TURN + self.size
        self.execute(
            "insert into boards values (?, ?, ?, ?, 0, ?, ?)",
            *(self.size, top, score, top, priority, group_of(problem)),
        )
        self.execute(
            "insert into details (id, source, key, problem) values (?, ?, ?, ?)",
            *(self.size, _storable(source), key, packed(problem)),
        )
        return key

    def add_error(self, source: str, error: InputError) -> None:
        self.size += 1
        self.execute("insert into boards (id, spent) values (?, 0)", self.size)
        self.execute(
            "insert into details (id, source, error) values (?, ?, ?)",
            *(self.size, _storable(source), _storable(str(error))),
        )

    def restore(self, entrant: Entrant, result: TurnResult, spent: float) -> None:
        """Give one board what an earlier run found for it."""
        self._record("id = ?", (entrant.id,), result, spent)

    def share(self, entrant: Entrant, result: TurnResult, spent: float) -> None:
        """Give a turn's result to each board of the group that knows nothing better."""
        no_better_refill = "(score is null or top - score >= ?)"
        no_higher_bound = "top - bound <= ?"
        self._record(
            f"group_key = ? and {no_better_refill} and {no_higher_bound}",
            (entrant.group_key, result.breaks, result.lower_bound),
            result,
            spent,
        )

    def _record(
        self, condition: str, values: tuple[object, ...], result: TurnResult, spent: float
    ) -> None:
        # The state goes first, since a board's final result is made from it alone.
        self.execute(
            f"update details set state = ? where id in (select id from boards where {condition})",
            *(json.dumps(result.state), *values),
        )
        self.execute(
            f"update boards set score = top - ?, bound = top - ?, spent = ? where {condition}",
            *(result.breaks, result.lower_bound, spent, *values),
        )

    def enqueue(self, entrant: Entrant, priority: float) -> None:
        self.execute("update boards set priority = ? where id = ?", priority, entrant.id)

    def take_next(self) -> Group | None:
        """Take the first board out of the queue, with the rest of its group."""
        key = self.first_value(
            "select group_key from boards where priority is not null order by priority limit 1"
        )
        if key is None:
            return None
        self.execute("update boards set priority = null where group_key = ?", key)
        player = self.first_value(
            "select id from boards where group_key = ? "
            "order by score is null, top - score, spent desc, id limit 1",
            key,
        )
        top = self.first_value("select max(top) from boards where group_key = ?", key)
        return Group(self.entrant(player), top)

    # Reading

    def entrant(self, number: int) -> Entrant:
        *facts, state, error = self.execute(
            "select id, top, score, bound, spent, group_key, source, key, problem, state, error "
            "from boards join details using (id) where id = ?",
            number,
        ).fetchone()
        return Entrant._make([*facts, json.loads(state) if state else None, error])

    def standings_in(self, group: Group) -> list[tuple[int | None, int]]:
        """List the distinct scores and bounds of a group's boards."""
        query = "select distinct score, bound from boards where group_key = ?"
        return list(self.execute(query, group.player.group_key))

    def furthest_of_each_group(self) -> Iterator[Entrant]:
        """Yield, for each group of several boards, the one that has had most time, if any has."""
        query = "select id, max(spent) from boards group by group_key having count(*) > 1"
        for number, spent in self.execute(query).fetchall():
            if spent:
                yield self.entrant(number)

    def count_groups(self) -> int:
        return int(self.first_value("select count(distinct group_key) from boards"))

    def best_first(self) -> Iterator[Entrant]:
        for (number,) in self.execute("select id from boards order by score desc, bound desc, id"):
            yield self.entrant(number)

    def unfilled(self) -> Iterator[Entrant]:
        """Yield the boards that have no refill yet, though there is one."""
        # The plus sign keeps SQLite off the index of scores, which would need a sort each time.
        query = "select id from boards where id > ? and +score is null and top >= 0 order by id"
        number = 0
        while number := self.first_value(query, number):
            yield self.entrant(number)

    def waiting(self, at_most: int) -> int:
        queue = "select 1 from boards where priority is not null limit ?"
        return int(self.first_value(f"select count(*) from ({queue})", at_most))

    def nth_score(self, n: int) -> int | None:
        score: int | None = self.first_value(
            "select score from boards order by score desc limit 1 offset ?", n - 1
        )
        return score

    def count_reaching(self, score: int) -> int:
        return int(self.first_value("select count(*) from boards where score >= ?", score))

    def counts_by_score_and_bound(self) -> list[tuple[int | None, int | None, int]]:
        return list(self.execute("select score, bound, count(*) from boards group by score, bound"))

    def count_errors(self) -> int:
        return int(self.first_value("select count(error) from details"))

    def errors(self, most: int) -> list[tuple[str, str]]:
        query = "select source, error from details where error is not null limit ?"
        return list(self.execute(query, most))


def _storable(text: str) -> str:
    """A file's name may hold bytes that are no text, which SQLite would refuse."""
    return text.encode(errors="replace").decode()
