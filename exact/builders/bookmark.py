"""The depth that one wide beam has reached, in a file beside the checkpoint.

The file is a NumPy archive. It has a JSON `header`, and `parentsN` and `movesN` for each level N.
"""

import json
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from e2exact.board.runtime.documents import Document, check_version
from e2exact.board.runtime.errors import warn
from e2exact.builders.tuning import BuilderTuning
from e2exact.mitm.beam.layout import Choices
from e2exact.running.store import SavedFile

FORMAT_VERSION = 1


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

    def save(self, header: Document, levels: Sequence[Choices]) -> None:
        text = json.dumps(
            {
                "owner": self._owner,
                "leg": self.run_number,
                "context": self.context,
                **header,
                "format_version": FORMAT_VERSION,
                "levels": len(levels),
            }
        )
        arrays = {
            f"{name}{depth}": column
            for depth, level in enumerate(levels)
            for name, column in level._asdict().items()
        }
        self._file.save(lambda stream: np.savez(stream, allow_pickle=False, header=text, **arrays))

    def load(self) -> tuple[Document, list[Choices]] | None:
        """Return what this attempt saved, if anything. The archive's checksums guard the kernel."""
        try:
            with self._file.path.open("rb") as stream, np.load(stream) as archive:
                header = json.loads(str(archive["header"]))
                check_version(header, FORMAT_VERSION, "beam")
                if header["owner"] != self._owner:
                    return None
                return header, [
                    Choices._make(archive[f"{name}{depth}"] for name in Choices._fields)
                    for depth in range(header["levels"])
                ]
        except FileNotFoundError:
            return None
        except (OSError, ValueError, KeyError, EOFError, TypeError, zipfile.BadZipFile):
            warn(f"cannot read {self._file.path}, so that beam starts again")
            return None

    def remove(self) -> None:
        with suppress(OSError):
            self._file.path.unlink()
