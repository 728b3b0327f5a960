"""The text of DIMACS CNF and WCNF files: its exact size beforehand, and its bytes as a stream."""

import codecs
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from e2exact.board.puzzle import Ints
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.files import FilePath
from e2exact.encodings.files.compression import unpacking_reader
from e2exact.encodings.formula import Formula
from e2exact.encodings.shuffling import shuffled_clauses


@dataclass(frozen=True, eq=False)
class Dimacs:
    """`kind` is cnf, icnf, wcnf (the dialect of 2022) or legacy-wcnf.

    A WCNF wants `breaks` false. An iCNF's cubes are for the caller to append. With a seed in
    `shuffle`, the hard clauses come in a random order.
    """

    formula: Formula
    kind: str = "cnf"
    breaks: Ints | tuple[()] = ()
    shuffle: int | None = None

    @property
    def variables(self) -> int:
        return self.formula.variables

    @property
    def clauses(self) -> int:
        return self._hard_clauses + len(self.breaks)

    @cached_property
    def _hard_clauses(self) -> int:
        return self.formula.count()

    @property
    def _top(self) -> int:
        return len(self.breaks) + 1

    @property
    def _opening(self) -> bytes:
        """The problem line, if the dialect has one, and the soft clauses."""
        counts = f"{self.variables} {self.clauses}"
        line = {
            "cnf": f"p cnf {counts}\n",
            "icnf": "p inccnf\n",
            "legacy-wcnf": f"p wcnf {counts} {self._top}\n",
        }
        soft = "".join(f"1 -{variable} 0\n" for variable in self.breaks)
        return (line.get(self.kind, "") + soft).encode()

    @property
    def _hard_mark(self) -> bytes:
        return {"wcnf": "h ", "legacy-wcnf": f"{self._top} "}.get(self.kind, "").encode()

    @cached_property
    def _words(self) -> NDArray[np.uint8]:
        """Row l spells literal l and a space, among zero bytes. The padding literal is empty."""
        digits = len(str(self.variables))
        words = np.zeros((2 * self.variables + 1, 8 if digits <= 6 else 16), np.uint8)
        numbers = np.arange(1, self.variables + 1, dtype=np.int32)
        positive = words[1 : self.variables + 1]
        for place in range(digits):
            positive[:, -2 - place] = np.where(numbers > 0, numbers % 10 + ord("0"), 0)
            numbers //= 10
        positive[:, -1] = ord(" ")
        words[self.variables + 1 :] = positive[::-1]
        words[self.variables + 1 :, 0] = ord("-")
        return words

    def size(self) -> int:
        """The number of bytes, found without expanding a clause."""
        lengths = np.count_nonzero(self._words, axis=1)
        total = len(self._opening) + self._hard_clauses * len(self._hard_mark + b"0\n")
        for block in self.formula.blocks:
            literals, times = block.occurrences()
            total += int((lengths[literals] * times).sum())
        return total

    def chunks(self) -> Iterator[bytes]:
        """Each line is laid out in words of fixed width, and then the zero bytes are dropped."""
        yield self._opening
        width = self._words.shape[1]
        words = self._words.view(np.uint64 if width == 8 else f"V{width}").ravel()
        mark, end = np.array([self._hard_mark, b"0\n"], f"S{width}").view(words.dtype)
        if self.shuffle is not None:
            for literals in shuffled_clauses(self.formula, self.shuffle):
                text = (
                    np.where(literals == 0, end, words[literals]).tobytes().translate(None, b"\0")
                )
                # Every line but the first follows a line end, and none follows the last of those.
                yield self._hard_mark + text[:-1].replace(b"\n", b"\n" + self._hard_mark) + b"\n"
            return
        first = 1 if self._hard_mark else 0
        for matrix in self.formula.matrices():
            lines = np.empty((len(matrix), first + matrix.shape[1] + 1), words.dtype)
            lines[:, :first] = mark
            lines[:, first:-1] = words[matrix]
            lines[:, -1] = end
            yield lines.tobytes().translate(None, b"\0")


def highest_variable(path: FilePath, kind: str) -> int:
    """Find the highest variable in the clauses and cubes of a file that states no count."""
    highest = 0
    with unpacking_reader(path) as stream:
        try:
            for line in stream:
                words = line.removeprefix(codecs.BOM_UTF8).split()
                if not words or words[0][:1] in (b"c", b"p"):
                    continue
                # A weight, the h of a hard clause, or the a of a cube comes before the literals.
                has_mark = kind != "icnf" or words[0] == b"a"
                literals = words[1:] if has_mark else words
                highest = max([highest, *(abs(int(word)) for word in literals)])
        except EOFError:
            raise InputError(f"{path} is cut off", "encode it again") from None
        except ValueError:
            raise InputError(f"{path} has a line that is no clause", "correct it") from None
    return highest
