"""Drafts: the hidden files, beside a target, that belong to a process which is writing it.

A killed process leaves its drafts behind, and the next run clears them away. It must not take the
draft of a process that is still at work. So a writer holds a lock on its draft, which the system
releases when the writer dies. Windows needs no lock, since it does not delete an open file.
"""

import os
import secrets
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

if sys.platform != "win32":
    import fcntl


@contextmanager
def new_draft(target: Path, purpose: str = "") -> Iterator[tuple[Path, BinaryIO]]:
    """Create a draft and open it. It is deleted after the block, unless the block has moved it."""
    while True:
        draft = _draft_path(target, purpose + secrets.token_hex(4))
        with ExitStack() as stack:
            stack.callback(draft.unlink, missing_ok=True)
            stream = stack.enter_context(draft.open("xb"))
            if sys.platform != "win32":
                # The lock lasts as long as this copy, also after the stream is closed.
                copy = os.dup(stream.fileno())
                stack.callback(os.close, copy)
                with suppress(OSError):  # Some network file systems have no locks.
                    fcntl.flock(copy, fcntl.LOCK_EX)
            # Another run may have cleared the draft away in the moment before it was locked.
            if draft.exists():
                yield draft, stream
                return


def remove_drafts(path: str | os.PathLike[str]) -> None:
    """Delete the drafts that killed processes left of this file."""
    for draft in drafts_of(path):
        with suppress(OSError):
            _remove_if_abandoned(draft)


def drafts_of(path: str | os.PathLike[str], purpose: str = "") -> list[Path]:
    pattern = _draft_path(Path(os.path.realpath(path)), f"{purpose}*")
    with suppress(OSError):
        return list(pattern.parent.glob(pattern.name))
    return []


def _draft_path(target: Path, mark: str) -> Path:
    return target.with_name(f".e2exact-{zlib.crc32(os.fsencode(target.name)):08x}-{mark}.part")


def _remove_if_abandoned(draft: Path) -> None:
    """Raise OSError if the draft is in use, or if the file system cannot tell."""
    if sys.platform == "win32":
        draft.unlink()
        return
    with draft.open("rb") as stream:
        fcntl.flock(stream, fcntl.LOCK_SH | fcntl.LOCK_NB)
        draft.unlink()
