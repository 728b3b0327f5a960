"""The map: all that it takes to build a model file again.

It stands in that file's opening comments, or else apart, as a JSON file. The comments then hold
only the map's id, which is a checksum, since a map may hold a board that satisfies the model.
"""

import codecs
import hashlib
import json
import re
import zlib
from dataclasses import asdict, dataclass
from typing import NamedTuple

from e2exact.board.problem import Problem
from e2exact.board.runtime.documents import Document, check_version, integer, reading_fields
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.files import FilePath
from e2exact.encodings.cnf import VERSION, Cnf, Encoding, build_cnf
from e2exact.encodings.files.compression import unpacking_reader
from e2exact.encodings.shuffling import check_seed, with_shuffled_variables

# Version 2 has pins, bans or cubes, and version 3 is shuffled. Each is written only for those.
FORMAT_VERSION = 3

COMMENT_MARKS = {"cnf": "c", "icnf": "c", "wcnf": "c", "legacy-wcnf": "c", "lp": "\\", "mps": "*"}

_LABEL = "e2exact-map"
_ID_LABEL = "e2exact-id"
# Some solvers cannot read a long comment.
_WIDTH = 64
_LONGEST_LINE = 1 << 16
_LARGEST_MAP = 64 << 20
_MAP_LINE = re.compile(rf"[c\\*]\s+{_LABEL}\s+(\S+)")
_ID_LINE = re.compile(rf"[c\\*]\s+{_ID_LABEL}\s+(\S+)")
_PROBLEM_LINE = re.compile(r"p\s+w?cnf\s+([0-9]{1,12})\s+([0-9]{1,15})\b")


@dataclass(frozen=True)
class Map:
    """`kind` is a key of COMMENT_MARKS. A linear model has no `encoding`, and no `shuffle` seed."""

    problem: Problem
    kind: str
    encoding: Encoding | None
    break_symmetry: bool = False
    shuffle: int | None = None

    def __post_init__(self) -> None:
        if self.shuffle is not None:
            check_seed(self.shuffle)

    def cnf(self) -> Cnf:
        assert self.encoding
        cnf = build_cnf(self.problem, self.encoding, break_symmetry=self.break_symmetry)
        return cnf if self.shuffle is None else with_shuffled_variables(cnf, self.shuffle)

    @property
    def tag(self) -> str:
        """A name that differs from problem to problem."""
        problem = self.problem
        facts = problem.puzzle.pieces, problem.board.placements, problem.cells, problem.pool
        rules = [problem.pins, problem.bans] if problem.constraints else []
        return f"id_{zlib.crc32(json.dumps([*facts, problem.max_breaks, *rules]).encode()):08x}"

    def to_json(self) -> Document:
        document = {
            "format_version": 2 if self.kind == "icnf" else self.problem.format_version,
            "kind": self.kind,
            **encoding_to_json(self.encoding),
            "break_symmetry": self.break_symmetry,
            "problem": self.problem.to_json(),
        }
        if self.shuffle is not None:
            document |= {"format_version": 3, "shuffle": self.shuffle}
        return document

    @classmethod
    def from_json(cls, document: Document) -> "Map":
        check_version(document, FORMAT_VERSION, "map")
        encoding, kind = encoding_from_json(document), document["kind"]
        if kind not in COMMENT_MARKS:
            raise ValueError(f"its kind is {kind!r:.40}")
        if (COMMENT_MARKS[kind] == "c") != (encoding is not None):
            raise ValueError("its encoding does not suit its kind")
        problem = Problem.from_json(document["problem"])
        shuffle = integer(document["shuffle"]) if document["format_version"] >= 3 else None
        return cls(problem, kind, encoding, document["break_symmetry"] is True, shuffle)

    def comments(self, notes: list[str], *, apart: bool = False) -> bytes:
        """The notes for people, and then the map, or only its id if it is kept `apart`."""
        if apart:
            parts = [f"{_ID_LABEL} {_id_of(self.to_json())}"]
        else:
            text = json.dumps(self.to_json(), separators=(",", ":")).replace(" ", "\\u0020")
            parts = [f"{_LABEL} {text[i : i + _WIDTH]}" for i in range(0, len(text), _WIDTH)]
        return "".join(f"{COMMENT_MARKS[self.kind]} {line}\n" for line in notes + parts).encode()


def encoding_to_json(encoding: Encoding | None) -> Document:
    options = asdict(encoding.explicit()) if encoding else {"name": None}
    return {"encoding": options.pop("name"), "encoding_version": VERSION, **options}


def encoding_from_json(document: Document) -> Encoding | None:
    if not 1 <= (version := integer(document["encoding_version"])) <= VERSION:
        raise InputError(
            f"version {version} of the encoding is unknown to this release, which builds up to "
            f"{VERSION}",
            "upgrade e2exact",
        )
    if document["encoding"] is None:
        return None
    families = document["forbidden_colours"] is True, document["one_to_one"] is True
    return Encoding(document["encoding"], document["at_most_one"], *families)


class Opening(NamedTuple):
    """What a model file says before its first clause, or all that a map's own file says."""

    map: Map | None
    map_id: str | None
    counts: tuple[int, int] | None  # These are the variables and clauses of the problem line.
    is_map_file: bool = False


def read_opening(path: FilePath) -> Opening:
    parts, map_id, counts = [], None, None
    with unpacking_reader(path) as stream:
        try:
            if stream.peek(1).removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"{"):
                text = stream.read(_LARGEST_MAP).decode("utf-8-sig", "replace")
                if '"break_symmetry"' not in text:
                    return Opening(None, None, None)  # This is other JSON, such as a saved result.
                return Opening(*_parse(text, path), None, is_map_file=True)
            while raw := stream.readline(_LONGEST_LINE):
                line = raw.decode("utf-8-sig", "replace").strip()
                if found := _MAP_LINE.match(line):
                    parts.append(found[1])
                elif found := _ID_LINE.match(line):
                    map_id = found[1]
                elif found := _PROBLEM_LINE.match(line):
                    counts = int(found[1]), int(found[2])
                elif line and line[0] not in COMMENT_MARKS.values():
                    break
        except EOFError:
            raise InputError(f"{path} is cut off", "encode it again") from None
    if parts:
        return Opening(*_parse("".join(parts), path), counts)
    return Opening(None, map_id, counts)


def _parse(text: str, path: FilePath) -> tuple[Map, str]:
    with reading_fields(f"map in {path}"):
        document = json.loads(text)
        try:
            return Map.from_json(document), _id_of(document)
        except InputError as error:
            raise error.at(str(path)) from None


def _id_of(document: Document) -> str:
    """The id depends on the map's values alone, so it survives an editor's new layout."""
    return hashlib.sha256(json.dumps(document, sort_keys=True).encode()).hexdigest()[:32]
