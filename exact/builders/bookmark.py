"""The place that one wide beam has reached, in a file beside the checkpoint.

The file is a NumPy archive: a JSON `header`, and `parentsN` and `movesN` for each level N.
"""

import json
import time
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from e2exact.board.runtime.documents import Document, check_version
from e2exact.board.runtime.errors import InputError, warn
from e2exact.board.runtime.files import atomic_writer
from e2exact.builders.tuning import BuilderTuning
from e2exact.mitm.beam.kernel import Choices

FORMAT_VERSION = 1


@dataclass
class Bookmark:
    """`owner` names the run and its attempt, and `leg` the limits that it is spending.

    An attempt of several beams says in the `context` which one this is.
    """

    path: Path
    owner: str
    leg: int
    tuning: BuilderTuning
    context: Document = field(default_factory=dict)
    _saved_at: float = field(default_factory=time.monotonic)
    _took: float = 0.0
    _failing: bool = False

    @property
    def due(self) -> bool:
        pause = max(self.tuning.save_seconds, self._took / self.tuning.saving_share)
        return time.monotonic() >= self._saved_at + pause

    def save(self, header: Document, levels: Sequence[Choices]) -> None:
        started = time.monotonic()
        header = {"owner": self.owner, "leg": self.leg, "context": self.context, **header}
        header |= {"format_version": FORMAT_VERSION, "levels": len(levels)}
        arrays = {
            f"{name}{depth}": column
            for depth, level in enumerate(levels)
            for name, column in level._asdict().items()
        }
        try:
            with atomic_writer(self.path) as stream:
                np.savez(
                    stream,
                    allow_pickle=False,
                    header=json.dumps(header),
                    **arrays,
                )
            self._failing = False
        except InputError as error:
            if not self._failing:
                warn(f"{error.cause}; the run goes on, and will try again")
            self._failing = True
        self._saved_at = time.monotonic()
        self._took = self._saved_at - started

    def load(self) -> tuple[Document, list[Choices]] | None:
        """What this attempt saved, if anything. The archive's checksums guard the kernel."""
        try:
            with self.path.open("rb") as stream, np.load(stream) as archive:
                header = json.loads(str(archive["header"]))
                check_version(header, FORMAT_VERSION, "beam")
                if header["owner"] != self.owner:
                    return None
                return header, [
                    Choices._make(archive[f"{name}{depth}"] for name in Choices._fields)
                    for depth in range(header["levels"])
                ]
        except FileNotFoundError:
            return None
        except (OSError, ValueError, KeyError, EOFError, TypeError, zipfile.BadZipFile):
            warn(f"cannot read {self.path}, so that beam starts again")
            return None

    def remove(self) -> None:
        with suppress(OSError):
            self.path.unlink()
