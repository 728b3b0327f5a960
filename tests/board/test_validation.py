import re
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass, field

import pytest

from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.validation import validated


@dataclass
class Part:
    nodes: int
    seconds: float | None = None

    def __post_init__(self):
        if self.nodes < 0:
            raise InputError("the nodes are negative", "count again")


@dataclass
class Whole:
    part: Part
    points: tuple[tuple[int, float], ...] = ()
    scores: Counter[int] = field(default_factory=Counter)


def test_json_becomes_the_types_that_the_dataclass_names():
    document = {"part": {"nodes": 2**70, "seconds": 1}, "points": [[1, 2.5]], "scores": {"7": 2}}
    whole = validated(Whole, document, "ledger", "mend it")
    assert whole == Whole(Part(2**70, 1.0), ((1, 2.5),), Counter({7: 2}))
    assert type(whole.scores) is Counter


@pytest.mark.parametrize(
    ("document", "line"),
    [
        ([], "the ledger is malformed: it should be an object, not []; mend it"),
        ({}, "the ledger lacks the field part; mend it"),
        ({"part": {"nodes": 1, "a\nb": 1}}, "the ledger has no field 'part.a\\nb'; mend it"),
        ({"part": {"nodes": True}}, "bad part.nodes in the ledger: it should be a valid integer"),
        ({"part": {"nodes": 2.0}}, "bad part.nodes in the ledger"),
        ({"part": {"nodes": "2"}}, "bad part.nodes in the ledger"),
        ({"part": {"nodes": 1}, "points": [[1, "x"]]}, "bad points[0][1] in the ledger"),
        ({"part": {"nodes": -1}}, "the nodes are negative; count again"),
    ],
)
def test_a_bad_document_gets_one_line_that_names_the_field(document, line):
    with pytest.raises(InputError, match=re.escape(line)):
        validated(Whole, document, "ledger", "mend it")


def test_pydantic_is_not_imported_until_it_is_needed():
    script = "import sys, e2exact.board.runtime.validation; sys.exit('pydantic' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
