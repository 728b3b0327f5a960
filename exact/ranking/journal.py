"""A ranking's checkpoint: a header, and then a line for each turn.

Of a problem's lines, the last one counts. It holds facts about that problem alone, so it serves any
later ranking that has the same problem.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from e2exact.board.runtime.documents import Document, check_version, integer, reading_fields
from e2exact.board.runtime.errors import InputError, warn
from e2exact.board.runtime.files import FilePath
from e2exact.ranking.field import Field
from e2exact.ranking.turns import TurnResult
from e2exact.running.json_lines import JsonLines
from e2exact.running.store import (
    CHECKPOINT_CURE,
    check_is_a_file,
    locked,
    sealed,
    unsealed,
)

FORMAT_VERSION = 1
_HEADER = {"format_version": FORMAT_VERSION, "checkpoint": "rank"}


class Journal:
    """The earlier lines are looked up in the field's database, so they take no memory."""

    def __init__(self, path: Path, field: Field) -> None:
        check_is_a_file(path)
        self._field = field
        self._lines = JsonLines(path, resume=True)
        # These are the numbers of free cells that the problems of the earlier lines have.
        self.region_sizes: set[int] = set()
        if path.exists() and path.stat().st_size:
            self._read()
        else:
            self._lines.append(_HEADER)

    def _read(self) -> None:
        turns = 0
        for offset, line in checked_turns(self._lines):
            self._remember(line, offset)
            turns += 1
        if turns > 2 * self._field.first_value("select count(*) from saved"):
            self._drop_outdated_lines()

    def _remember(self, line: Document, offset: int) -> None:
        with reading_fields("checkpoint"):
            self.region_sizes.add(len(line["state"]["filling"] or ()))
            row = line["key"], json.dumps(line), offset
        self._field.execute("replace into saved values (?, ?, ?)", *row)

    def _drop_outdated_lines(self) -> None:
        header_and_last_lines = "select 0 union select at from saved order by 1"
        # If the file cannot be rewritten, the longer one serves as well.
        with suppress(InputError):
            self._lines.keep_only(at for (at,) in self._field.execute(header_and_last_lines))

    def recall(self, key: str) -> tuple[TurnResult, float] | None:
        """Return the last result for this problem, and the seconds spent on it."""
        text = self._field.first_value("select line from saved where key = ?", key)
        if text is None:
            return None
        with reading_fields("checkpoint"):
            line = json.loads(text)
            state = line["state"]
            return TurnResult(state, line["breaks"], integer(state["lower_bound"])), line["spent"]

    def record(self, key: str, result: TurnResult, spent: float) -> None:
        line = {"key": key, "spent": spent, "breaks": result.breaks, "state": result.state}
        self._lines.append(sealed(line))

    def close(self) -> None:
        try:
            self._lines.finish()
        except InputError as error:
            warn(str(error))


def is_a_journal(lines: JsonLines) -> bool:
    _, header = next(lines.entries(), (0, None))
    return header is not None and header.get("checkpoint") == "rank"


def checked_turns(lines: JsonLines) -> Iterator[tuple[int, Document]]:
    """Yield each turn's offset and line. Damage anywhere in the file raises an InputError."""
    if not is_a_journal(lines):
        raise InputError(f"{lines.path} is not a checkpoint of rank", CHECKPOINT_CURE)
    for offset, document in lines.entries():
        if offset == 0:
            check_version(document or {}, FORMAT_VERSION, "checkpoint")
        else:
            yield offset, unsealed(document, lines.path)


@contextmanager
def open_journal(path: FilePath | None, field: Field) -> Iterator[Journal | None]:
    if path is None:
        yield None
        return
    with locked(path):
        journal = Journal(Path(path), field)
        try:
            yield journal
        finally:
            journal.close()
