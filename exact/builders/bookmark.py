"""Where one wide beam stands, in a file beside the checkpoint.

The file is a NumPy archive with a JSON `header`. In version 1 it holds a plain beam, as `parentsN`
and `movesN` for each level N. In version 2 it holds a beam in waves (`mitm/waves/saving.py`).
"""

import json
import zipfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from tokenize import TokenError
from typing import TypeVar

import numpy as np

from e2exact.board.runtime.documents import Document, check_version
from e2exact.board.runtime.errors import warn
from e2exact.builders.tuning import BuilderTuning
from e2exact.mitm.beam.layout import Choices
from e2exact.mitm.waves.saving import Arrays
from e2exact.running.store import SavedFile

PLAIN_BEAM, BEAM_IN_WAVES = 1, 2
FORMAT_VERSION = BEAM_IN_WAVES

# Damage shows as any of these, depending on whether it strikes zipfile's fields or NumPy's.
_DAMAGE = (
    OSError,
    ValueError,
    KeyError,
    EOFError,
    TypeError,
    RuntimeError,
    SyntaxError,
    TokenError,
    zipfile.BadZipFile,
)

Value = TypeVar("Value")


class Bookmark:
    """`owner` is a digest of the job and its attempt, so that no other attempt loads the file.

    `run_number` says which of the job's runs is spending its limits on the beam. An attempt that
    has several beams says in the `context` which one this is.
    """

    def __init__(self, path: Path, owner: str, run_number: int, tuning: BuilderTuning) -> None:
        self.run_number = run_number
        self.context: Document = {}
        self._file = SavedFile(path)
        self._owner = owner
        self._tuning = tuning

    @property
    def due(self) -> bool:
        """Whether it is time to save. A beam that is slow to save is saved less often."""
        affordable_pause = self._file.last_save_seconds / self._tuning.saving_share
        return self._file.age >= max(self._tuning.save_seconds, affordable_pause)

    def save(self, version: int, header: Document, arrays: Arrays) -> None:
        own_fields = {"owner": self._owner, "leg": self.run_number, "context": self.context}
        text = json.dumps({**own_fields, **header, "format_version": version})
        self._file.save(lambda stream: np.savez(stream, allow_pickle=False, header=text, **arrays))

    def header(self) -> Document | None:
        """Return the header that this attempt saved, in whichever of its beams."""
        return self._read(lambda header, _: header)

    def load(self, read: Callable[[Document, Arrays], Value]) -> Value | None:
        """Return what `read` makes of the file, if this very beam of this attempt saved it."""

        def read_if_ours(header: Document, arrays: Arrays) -> Value | None:
            if header["context"] != self.context:
                return None
            # NumPy reads no further than an array's own header says, and so may skip its checksum.
            with zipfile.ZipFile(self._file.path) as archive:
                if archive.testzip():
                    raise zipfile.BadZipFile
            return read(header, arrays)

        return self._read(read_if_ours)

    def _read(self, read: Callable[[Document, Arrays], Value]) -> Value | None:
        """Arrays are read when they are asked for. The archive's checksums guard the kernels."""
        try:
            with self._file.path.open("rb") as stream, np.load(stream) as archive:
                header = json.loads(str(archive["header"]))
                check_version(header, FORMAT_VERSION, "beam")
                return read(header, archive) if header["owner"] == self._owner else None
        except FileNotFoundError:
            return None
        except _DAMAGE:
            warn(f"cannot read {self._file.path}, so that beam starts again")
            self.remove()
            return None

    def remove(self) -> None:
        with suppress(OSError):
            self._file.path.unlink()


def levels_as_arrays(levels: Sequence[Choices]) -> Arrays:
    return {
        f"{name}{depth}": column
        for depth, level in enumerate(levels)
        for name, column in level._asdict().items()
    }


def levels_from_arrays(arrays: Arrays, count: int) -> list[Choices]:
    return [
        Choices._make(arrays[f"{name}{depth}"] for name in Choices._fields)
        for depth in range(count)
    ]
