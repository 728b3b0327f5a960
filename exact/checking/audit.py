"""The record that `verify` keeps: what it checked, what it did not, and what it found false."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from e2exact.board.run import Method
from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.limits import Clock
from e2exact.checking.witness import Checker

# What a claim can rest on, the weakest first.
WITNESSES = ("none", "same-method", "other-method", "checker", "certificate", "arithmetic")


@dataclass(frozen=True)
class Verification:
    """`valid` is None if a limit came before the recheck, and False if there is a `fault`.

    `witness` is the weakest support of any claim.
    """

    valid: bool | None
    fault: str | None
    checked: tuple[str, ...]
    not_checked: tuple[str, ...]
    seconds: float
    interrupted: bool = False
    witness: str = "none"

    def to_json(self) -> Document:
        return {
            "valid": self.valid,
            "witness": self.witness,
            "fault": self.fault,
            "checked": list(self.checked),
            "not_checked": list(self.not_checked),
            "seconds": self.seconds,
            "interrupted": self.interrupted,
        }

    def __bool__(self) -> bool:
        return self.valid is True

    def __str__(self) -> str:
        verdicts = {
            True: "not confirmed: the same method says so again, which is no second witness"
            if self.witness == "same-method"
            else f"valid (witness: {self.witness})",
            False: f"rejected: {self.fault}",
            None: "undecided: the recheck was stopped before its end",
        }
        checked = (f"checked: {claim}" for claim in self.checked)
        skipped = (f"not checked: {claim}" for claim in self.not_checked)
        return "\n".join([verdicts[self.valid], *checked, *skipped])


class Rejected(Exception):
    """Something that the file states is false."""


@dataclass
class Audit:
    """`folder` is where the file lies. `part` names the part of it that is being checked.

    Of a long batch, only the first entries are `listing` their claims.
    """

    clock: Clock
    method: Method
    folder: Path
    proof: Path | None
    partial_pool: bool
    checker: Checker
    part: str = ""
    witness: str = "arithmetic"
    finished: bool = True
    checked: list[str] = field(default_factory=list)
    not_checked: list[str] = field(default_factory=list)
    listing: bool = True

    @contextmanager
    def within(self, part: str) -> Iterator[None]:
        """Name a part for the block. A fault leaves the name in place, for the outcome."""
        outer, self.part = self.part, f"{self.part}{part}: "
        yield
        self.part = outer

    def rests_on(self, witness: str) -> None:
        self.witness = min(self.witness, witness, key=WITNESSES.index)

    def confirm(self, claim: str, witness: str = "arithmetic") -> None:
        self.rests_on(witness)
        if self.listing:
            self.checked.append(self.part + claim)

    def skip(self, claim: str) -> None:
        if self.listing:
            self.not_checked.append(self.part + claim)

    def give_up(self, claim: str) -> None:
        self.finished = False
        cause = "the check could not go on"
        if self.clock.expired:
            cause = f"{'a signal' if self.clock.interrupted else 'a limit'} came first"
        self.not_checked.append(f"{self.part}{claim}, since {cause}")

    def outcome(self, fault: Rejected | None = None) -> Verification:
        return Verification(
            False if fault else self.finished or None,
            f"{self.part}{fault}" if fault else None,
            tuple(self.checked),
            tuple(self.not_checked),
            self.clock.elapsed,
            self.clock.interrupted,
            self.witness if self.finished and not fault else "none",
        )


def compare(stated: Document, found: Document, names: Iterable[str]) -> None:
    """Reject the first of these fields that the file states otherwise than it was found."""
    for name in names:
        # As text, since in Python 1 equals True.
        said, true = (json.dumps(d.get(name), sort_keys=True) for d in (stated, found))
        if said != true:
            if max(len(said), len(true)) > 40:
                raise Rejected(f"its {name} does not agree with the rest of the file")
            raise Rejected(f"it states that {name} is {said}, but it is {true}")


@contextmanager
def rejecting(opening: str = "") -> Iterator[None]:
    """What would be bad input elsewhere, such as a piece used twice, is a false statement here."""
    try:
        yield
    except InputError as error:
        cause = error.cause.removeprefix("the text: ")
        raise Rejected(opening + cause) from None
