"""A suite's manifest: the CSV table of its formulas and their expected answers.

`suite` writes every column. People also write manifests by hand, for formulas of their own, so
reading needs only the REQUIRED columns, and passes over any that it does not know.
"""

import csv
import hashlib
import io
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import astuple, dataclass, fields
from pathlib import Path
from typing import Literal

from e2exact.board.runtime.documents import check_version
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.files import FilePath, read_small, write_text

MANIFEST = "manifest.csv"
FORMAT_VERSION = 1
REQUIRED = ("file", "family", "grade", "expected")

Verdict = Literal["sat", "unsat"]

_VERDICTS: dict[str, Verdict] = {"sat": "sat", "unsat": "unsat"}
_MOST_BYTES = 64 << 20
_CURE = "correct it, or write the suite again"


@dataclass(frozen=True)
class ManifestRow:
    """One formula of a suite. Paths start at the suite's folder, and an absent value is None.

    Attributes:
        file: The formula.
        family: The name of its family, such as `"endgame"`.
        grade: Its difficulty within that family, from 1.
        expected: `"sat"` or `"unsat"`.
        encoding: The name of its encoding.
        variables: Its number of variables.
        clauses: Its number of clauses.
        nodes: The nodes that e2exact's own search needed for the same question.
        sha256: The checksum of the formula's file.
        map: The file that `decode` needs to turn a model into a board.
        result: The saved result that shows the expected answer, which `verify` accepts.
    """

    file: str
    family: str
    grade: int
    expected: Verdict
    encoding: str | None = None
    variables: int | None = None
    clauses: int | None = None
    nodes: int | None = None
    sha256: str | None = None
    map: str | None = None
    result: str | None = None


def write_manifest(folder: FilePath, rows: Iterable[ManifestRow]) -> None:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([*(column.name for column in fields(ManifestRow)), "format_version"])
    writer.writerows([*astuple(row), FORMAT_VERSION] for row in rows)
    write_text(Path(folder, MANIFEST), text.getvalue())


def read_manifest(folder: FilePath) -> list[ManifestRow]:
    """Read the manifest in this folder. `check_formula` looks at the files that it names."""
    path = Path(folder, MANIFEST)
    content = read_small(path, _MOST_BYTES, "manifest", "name a folder that suite wrote")
    rows: dict[str, ManifestRow] = {}
    for line, cells in _records(content.decode("utf-8-sig", "replace"), path):
        try:
            row = _row(cells)
            if row.file in rows:
                raise InputError(f"{row.file} is listed twice", "keep one of its lines")
        except InputError as error:
            raise error.at(f"{path}, line {line}") from None
        rows[row.file] = row
    if not rows:
        raise InputError(f"{path} lists no formula", _CURE)
    return list(rows.values())


def check_formula(folder: FilePath, row: ManifestRow) -> None:
    """Refuse a formula that is missing, or that is not the one whose answer the row gives."""
    path = Path(folder, row.file)
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on an overlong name)
        raise InputError(f"the manifest lists {path}, which is no file", _CURE)
    if row.sha256 and checksum(path) != row.sha256:
        raise InputError(
            f"{path} does not have the checksum in the manifest, so its answer is not known",
            "write the suite again, or empty that cell of the column sha256",
        )


def checksum(path: FilePath) -> str:
    """Return the SHA-256 of a file, as `sha256sum` prints it."""
    try:
        with Path(path).open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}", "make it readable") from error


def _records(text: str, path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield each line's number, and its cells by the names of their columns."""
    # In many countries, spreadsheets separate the cells by semicolons.
    delimiter = max(",;\t", key=text.lstrip().partition("\n")[0].count)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        lines = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}", _CURE) from error
    filled = [(line, cells) for line, cells in lines if any(cells)]
    names = [name.lower() for name in filled[0][1]] if filled else []
    for name in REQUIRED:
        if names.count(name) != 1:
            raise InputError(
                f"the first line of {path} does not name one column {name}",
                f"save it as CSV in UTF-8, with the columns {','.join(REQUIRED)}",
            )
    for line, cells in filled[1:]:
        if any(cells[len(names) :]):
            raise InputError(f"{path}, line {line}: it has more cells than the first line", _CURE)
        yield line, dict(zip(names, cells, strict=False))


def _row(cells: dict[str, str]) -> ManifestRow:
    if (version := _number(cells, "format_version")) is not None:
        check_version({"format_version": version}, FORMAT_VERSION, "manifest")
    for name in REQUIRED:
        if not cells.get(name):
            raise InputError(f"the column {name} is empty", _CURE)
    if any("\0" in cell for cell in cells.values()):
        raise InputError("it holds a null character", _CURE)
    expected = _VERDICTS.get(cells["expected"].lower())
    if expected is None:
        raise InputError(f"the expected answer is {cells['expected']!r:.40}", "write sat or unsat")
    grade = _number(cells, "grade")
    if not grade:
        raise InputError("the grade is 0", "count the grades from 1")
    sha256 = cells.get("sha256", "").lower()
    if sha256 and not re.fullmatch("[0-9a-f]{64}", sha256):
        raise InputError(f"{sha256!r:.70} is no SHA-256 checksum", _CURE)
    return ManifestRow(
        cells["file"],
        cells["family"],
        grade,
        expected,
        encoding=cells.get("encoding") or None,
        variables=_number(cells, "variables"),
        clauses=_number(cells, "clauses"),
        nodes=_number(cells, "nodes"),
        sha256=sha256 or None,
        map=cells.get("map") or None,
        result=cells.get("result") or None,
    )


def _number(cells: dict[str, str], name: str) -> int | None:
    if not (text := cells.get(name)):
        return None
    # pandas writes 3.0 for 3, in a column that has an empty cell.
    if not (found := re.fullmatch(r"([0-9]{1,18})(\.0+)?", text)):
        raise InputError(f"the column {name} has {text!r:.40}", "write a whole number")
    return int(found[1])
