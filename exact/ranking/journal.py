"""A ranking's checkpoint: a line for each turn, of which each problem's last counts.

A line holds facts about one problem, so it serves any later ranking that has that problem.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from e2exact.board.runtime.documents import Document, check_version, integer, reading_fields
from e2exact.board.runtime.errors import InputError, warn
from e2exact.board.runtime.files import FilePath
from e2exact.board.runtime.json_lines import JsonLines
from e2exact.ranking.field import Field
from e2exact.ranking.turns import Outcome
from e2exact.search.checkpoint import CURE, checksum, locked

FORMAT_VERSION = 1
_HEADER = {"format_version": FORMAT_VERSION, "checkpoint": "rank"}


class Journal:
    def __init__(self, path: Path, field: Field) -> None:
        self._field, self._lines = field, JsonLines(path, resume=True)
        lines, count = self._lines.documents(), 0
        if not path.is_file() or not path.stat().st_size:
            self._lines.append(_HEADER)
            return
        place, header = next(lines, (1, {}))
        if place or header.get("checkpoint") != "rank":
            raise InputError(f"{path} is not a checkpoint of rank", CURE)
        check_version(header, FORMAT_VERSION, "checkpoint")
        for place, line in lines:
            # One changed digit of a bound would otherwise become a wrong proof.
            if line.pop("sha256", None) != checksum(line):
                raise InputError(f"{path} is damaged", CURE)
            field.ask("replace into saved values (?, ?, ?)", line["key"], json.dumps(line), place)
            count += 1
        if count > 2 * field.one("select count(*) from saved"):
            with suppress(InputError):
                places = field.ask("select 0 union select at from saved order by 1")
                self._lines.keep_only(place for (place,) in places)

    def recall(self, key: str) -> tuple[Outcome, float] | None:
        """The last outcome for this problem, and the seconds spent on it."""
        if (text := self._field.one("select line from saved where key = ?", key)) is None:
            return None
        with reading_fields("checkpoint"):
            line = json.loads(text)
            state = line["state"]
            return Outcome(state, line["breaks"], integer(state["lower_bound"])), line["spent"]

    def record(self, key: str, outcome: Outcome, spent: float) -> None:
        line: Document = {
            "key": key,
            "spent": spent,
            "breaks": outcome.breaks,
            "state": outcome.state,
        }
        self._lines.append({**line, "sha256": checksum(line)})

    def close(self) -> None:
        try:
            self._lines.finish()
        except InputError as error:
            warn(str(error))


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
