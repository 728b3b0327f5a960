"""The record that `verify` keeps: what it checked, what it did not, and what it found false."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.wording import printable

# What a claim can rest on, the weakest first.
WITNESSES = (
    "none",
    "same-method",
    "other-method",
    "checker",
    "certificate",
    "formal",
    "arithmetic",
)
# This is how a verdict explains its witness to a newcomer.
_SUPPORT = {
    "other-method": "a second method confirms the result",
    "checker": "an independent checker confirms the result",
    "certificate": "a checked DRAT proof confirms the result",
    "formal": "the checker that is proved correct confirms the result",
    "arithmetic": "what the result claims needs no search, and adds up",
}
# A value that is longer than this, as JSON, is not quoted in a fault.
_LONGEST_QUOTE = 40


def strength(witness: str) -> int:
    """Rank a witness. The stronger one has the higher number."""
    return WITNESSES.index(witness)


@dataclass(frozen=True)
class Verification:
    """The answer of `verify`. In a condition, it counts as true only if it is valid.

    Attributes:
        valid: True if everything holds, False if there is a fault, and None if the check was
            stopped before its end.
        witness: The weakest support of any claim; see docs/checking.md#what-is-still-trusted.
        bound_rests_on: The outside solver on whose unchecked word that support rests, or None.
        fault: What is false, or None.
        checked: A line for each thing that was checked.
        not_checked: A line for each thing that was not.
        seconds: The time of checking.
        interrupted: Whether a signal stopped the check.

    Methods:
        to_json: Return the answer as a dictionary.
    """

    valid: bool | None
    fault: str | None
    checked: tuple[str, ...]
    not_checked: tuple[str, ...]
    seconds: float
    interrupted: bool = False
    witness: str = "none"
    bound_rests_on: str | None = None

    def to_json(self) -> Document:
        caveat = {"bound_rests_on": self.bound_rests_on} if self.bound_rests_on else {}
        return {
            "valid": self.valid,
            "witness": self.witness,
            **caveat,
            "fault": self.fault,
            "checked": list(self.checked),
            "not_checked": list(self.not_checked),
            "seconds": self.seconds,
            "interrupted": self.interrupted,
        }

    def __bool__(self) -> bool:
        return self.valid is True

    def __str__(self) -> str:
        checked = [f"  checked: {claim}" for claim in self.checked]
        not_checked = [f"  not checked: {claim}" for claim in self.not_checked]
        return "\n".join([self._headline(), *checked, *not_checked])

    def _headline(self) -> str:
        if self.valid is None:
            return "Undecided: the recheck was stopped before its end."
        if not self.valid:
            return f"Rejected: {self.fault}."
        if self.witness == "same-method":
            return "Not confirmed: the same method says so again, which is no second witness."
        support = _SUPPORT.get(self.witness, "it passed the checks below")
        heading = "Valid, by an outside solver's word" if self.bound_rests_on else "Valid"
        return f"{heading}: {support} (witness: {self.witness})."


class Rejected(Exception):
    """The file is well formed, but something that it states is false."""


@dataclass
class Audit:
    """The record of one check, while it is made.

    `part` names the part of the file that is being checked, and opens each line. A long batch turns
    `lists_checked` off after its first entries. What is not checked is always listed.
    """

    part: str = ""
    witness: str = "arithmetic"
    bound_rests_on: str | None = None
    finished: bool = True
    checked: list[str] = field(default_factory=list)
    not_checked: list[str] = field(default_factory=list)
    lists_checked: bool = True

    @contextmanager
    def within(self, part: str) -> Iterator[None]:
        """Name a part for the block. A fault leaves the name in place, to say where it lies."""
        outer = self.part
        if part:
            self.part = f"{outer}{part}: "
        yield
        self.part = outer

    def rests_on(self, witness: str) -> None:
        self.witness = min(self.witness, witness, key=strength)

    def confirm(self, claim: str, witness: str = "arithmetic") -> None:
        self.rests_on(witness)
        if self.lists_checked:
            self.checked.append(self._line(claim))

    def skip(self, statement: str) -> None:
        """Record a statement that is not checked, and on which the verdict does not depend."""
        self.not_checked.append(self._line(statement))

    def give_up(self, claim: str, reason: str) -> None:
        """Record a claim whose check did not end. The file can then no longer be valid."""
        self.finished = False
        self.skip(f"{claim}, since {reason}")

    def conclude(self, fault: Rejected | None, seconds: float, interrupted: bool) -> Verification:
        valid: bool | None = True
        if fault:
            valid = False
        elif not self.finished:
            valid = None
        return Verification(
            valid=valid,
            fault=self._line(str(fault)) if fault else None,
            checked=tuple(self.checked),
            not_checked=tuple(self.not_checked),
            seconds=seconds,
            interrupted=interrupted,
            witness=self.witness if valid else "none",
            bound_rests_on=self.bound_rests_on if valid else None,
        )

    def _line(self, text: str) -> str:
        """The text may quote a stranger's file, which must not forge a line of the verdict."""
        return printable(self.part + text)


def compare(stated: Document, derived: Document, names: Iterable[str]) -> None:
    """Reject the first of these fields whose stated value is not the derived one."""
    for name in names:
        # The values are compared as text, since in Python 1 equals True.
        said = json.dumps(stated.get(name), sort_keys=True)
        true = json.dumps(derived.get(name), sort_keys=True)
        if said == true:
            continue
        if max(len(said), len(true)) > _LONGEST_QUOTE:
            raise Rejected(f"its {name} does not agree with the rest of the file")
        raise Rejected(f"it states that {name} is {said}, but it is {true}")


def compare_if_stated(stated: Document, derived: Document, names: Iterable[str]) -> None:
    """Do as `compare` does, for fields that a file may leave out."""
    compare(stated, derived, [name for name in names if name in stated])


@contextmanager
def rejecting(opening: str = "") -> Iterator[None]:
    """Turn bad input, such as a piece that is used twice, into a false statement.

    Use this only once the file has passed its schema, so that a damaged field stays bad input.
    """
    try:
        yield
    except InputError as error:
        cause = error.cause.removeprefix("the text: ")
        raise Rejected(opening + cause) from None
