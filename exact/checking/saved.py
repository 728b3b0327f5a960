"""Finds the answers to check: in a file, a batch, a published folder, or in memory."""

import json
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol, runtime_checkable

from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.files import FilePath
from e2exact.board.runtime.wording import printable
from e2exact.checking.findings import Report
from e2exact.checking.folders import other_files, results_in
from e2exact.instances.data import bundled_boards
from e2exact.instances.parsing.content import Content, open_content
from e2exact.instances.parsing.long_files import LongFile

_SAVE_ONE = "save one with -o FILE.json"
_UNDAMAGED = "use an undamaged copy"


@runtime_checkable
class Saveable(Protocol):
    """An answer of one of the package's functions, such as a `Result` or a `Count`."""

    def to_json(self) -> Document: ...


class SavedAnswer(NamedTuple):
    """`label` tells one answer of several from the others, and is empty for a lone one.

    `document` is None for the last line of a batch, if a kill cut it off.
    """

    label: str
    document: Document | None


@dataclass(frozen=True)
class SavedAnswers:
    """The answers of one source. `answers` reads them one at a time, since a batch may be long.

    `folder` is where to look for their proofs. A published folder also holds `other_files`.
    """

    count: int
    answers: Iterator[SavedAnswer]
    folder: Path
    other_files: tuple[str, ...] = ()


def read_saved(source: FilePath | Saveable | Document) -> SavedAnswers:
    if isinstance(source, Report):
        return _read_report(source)
    if not isinstance(source, str | os.PathLike):
        return SavedAnswers(1, iter([SavedAnswer("", _as_if_saved(source))]), Path.cwd())
    if source != "-" and os.path.isdir(source):  # noqa: PTH112 (Path raises on an overlong name)
        return _read_folder(Path(source))
    if source in ("official", *bundled_boards()):
        raise InputError(f"{source} is not a saved result", _SAVE_ONE)
    return _read_file(source)


def _as_if_saved(answer: Saveable | Document) -> Document:
    """Copy an answer through JSON, so that it is checked just as its file would be."""
    try:
        document = answer if isinstance(answer, dict) else answer.to_json()
        return dict(json.loads(json.dumps(document)))
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(
            f"`result` cannot be saved as JSON ({error})", "give an answer, or its to_json()"
        ) from error


def _read_report(report: Report) -> SavedAnswers:
    if not report.claims:
        raise InputError("the report makes no claim", "there is nothing to check")
    answers = (SavedAnswer(claim.region, _as_if_saved(claim.result)) for claim in report.claims)
    return SavedAnswers(len(report.claims), answers, Path.cwd())


def _read_folder(folder: Path) -> SavedAnswers:
    files = results_in(folder)

    def answers() -> Iterator[SavedAnswer]:
        for name in files:
            content = open_content(folder / name)
            document = _parse(content.text) if isinstance(content, Content) else None
            if document is None:
                raise InputError(f"{folder / name} is not a saved result, or is cut off", _SAVE_ONE)
            yield SavedAnswer(printable(name), document)

    return SavedAnswers(len(files), answers(), folder.absolute(), other_files(folder, files))


def _read_file(source: FilePath) -> SavedAnswers:
    content = open_content(source)
    pasted = isinstance(content, Content) and not content.is_file
    folder = Path.cwd() if pasted else Path(source).absolute().parent
    if isinstance(content, LongFile):
        count = len(content)
        long_lines = map(content.text, range(count))
        answers = _parse_lines(long_lines, count, content.label, content.ends_whole)
        return SavedAnswers(count, answers, folder)
    if only := _parse(content.text):
        lines = [content.text]
    else:
        lines = [line for line in content.text.split("\n") if line.strip()] or [""]
    if content.pick is not None:
        if not 1 <= content.pick <= len(lines):
            raise InputError(
                f"{content.label} has no entry {content.pick}", f"pick one of 1 to {len(lines)}"
            )
        lines = [lines[content.pick - 1]]
    if only:
        return SavedAnswers(1, iter([SavedAnswer("", only)]), folder)
    answers = _parse_lines(lines, len(lines), content.label, content.text.endswith("\n"))
    return SavedAnswers(len(lines), answers, folder)


def _parse_lines(
    lines: Iterable[str], count: int, source: str, ends_whole: bool
) -> Iterator[SavedAnswer]:
    for number, line in enumerate(lines, 1):
        document = _parse(line)
        cut_off_by_a_kill = number == count and count > 1 and not ends_whole
        if document is None and not cut_off_by_a_kill:
            where = f"entry {number} of {source}" if number > 1 else source
            raise InputError(f"{where} is not a saved result, or is cut off", _SAVE_ONE)
        yield SavedAnswer(f"entry {number}" if count > 1 else "", document)


def _parse(text: str) -> Document | None:
    try:
        document = json.loads(text, object_pairs_hook=_without_repeats)
    except InputError:
        raise
    except (ValueError, RecursionError):
        return None
    return document if isinstance(document, dict) else None


def _without_repeats(pairs: list[tuple[str, object]]) -> Document:
    """Refuse a field that is stated twice. A person might read one value, and we the other."""
    document: Document = {}
    for name, value in pairs:
        if name in document:
            raise InputError(f"the file states the field {name!r:.40} twice", _UNDAMAGED)
        document[name] = value
    return document
