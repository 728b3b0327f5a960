"""The map: all that it takes to build a model file again, kept in that file's opening comments."""

import json
import re
import zlib
from dataclasses import asdict, dataclass

from e2exact.board.problem import Problem
from e2exact.board.runtime.documents import Document, check_version, integer, reading_fields
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.files import FilePath
from e2exact.encodings.cnf import VERSION, Cnf, Encoding, build_cnf
from e2exact.encodings.files.compression import unpacking_reader

# Version 2 has pins, bans or cubes, and is written only for those.
FORMAT_VERSION = 2

COMMENT_MARKS = {"cnf": "c", "icnf": "c", "wcnf": "c", "legacy-wcnf": "c", "lp": "\\", "mps": "*"}

_LABEL = "e2exact-map"
# Some solvers cannot read a long comment.
_WIDTH = 64
_LONGEST_LINE = 1 << 16
_MAP_LINE = re.compile(rf"[c\\*]\s+{_LABEL}\s+(\S+)")
_PROBLEM_LINE = re.compile(r"p\s+w?cnf\s+([0-9]{1,12})\s+([0-9]{1,15})\b")


@dataclass(frozen=True)
class Map:
    """`kind` is a key of COMMENT_MARKS. A linear model has no `encoding`."""

    problem: Problem
    kind: str
    encoding: Encoding | None
    break_symmetry: bool = False

    def cnf(self) -> Cnf:
        assert self.encoding
        return build_cnf(self.problem, self.encoding, break_symmetry=self.break_symmetry)

    @property
    def tag(self) -> str:
        """A name that differs from problem to problem."""
        problem = self.problem
        facts = problem.puzzle.pieces, problem.board.placements, problem.cells, problem.pool
        rules = [problem.pins, problem.bans] if problem.constraints else []
        return f"id_{zlib.crc32(json.dumps([*facts, problem.max_breaks, *rules]).encode()):08x}"

    def comments(self, notes: list[str]) -> bytes:
        """The notes for people, and then the map."""
        document = {
            "format_version": 2 if self.kind == "icnf" else self.problem.format_version,
            "kind": self.kind,
            **encoding_to_json(self.encoding),
            "break_symmetry": self.break_symmetry,
            "problem": self.problem.to_json(),
        }
        text = json.dumps(document, separators=(",", ":")).replace(" ", "\\u0020")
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


def read_map(path: FilePath) -> tuple[Map, tuple[int, int] | None]:
    """The file's map, and the variables and clauses of its problem line if it has one."""
    parts, counts = [], None
    with unpacking_reader(path) as stream:
        try:
            while raw := stream.readline(_LONGEST_LINE):
                line = raw.decode("utf-8-sig", "replace").strip()
                if found := _MAP_LINE.match(line):
                    parts.append(found[1])
                elif found := _PROBLEM_LINE.match(line):
                    counts = int(found[1]), int(found[2])
                elif line and line[0] not in COMMENT_MARKS.values():
                    break
        except EOFError:
            raise InputError(f"{path} is cut off", "encode it again") from None
    if not parts:
        raise InputError(
            f"{path} has no e2exact map in its opening comments",
            "name the file that encode wrote, and then the solver's output",
        )
    with reading_fields(f"map in {path}"):
        document = json.loads("".join(parts))
        check_version(document, FORMAT_VERSION, "map")
        encoding, kind = encoding_from_json(document), document["kind"]
        if (COMMENT_MARKS[kind] == "c") != (encoding is not None):
            raise ValueError("its encoding does not suit its kind")
        problem = Problem.from_json(document["problem"])
        return Map(problem, kind, encoding, document["break_symmetry"] is True), counts
