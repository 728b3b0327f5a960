"""Atomic writing: a file is either whole or as it was before."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from e2exact.board.runtime.drafts import new_draft
from e2exact.board.runtime.errors import InputError

FilePath = str | os.PathLike[str]


def check_writable(path: FilePath) -> None:
    """Refuse a hopeless path now, rather than after hours of solving."""
    target = Path(path)
    if os.path.isdir(target):  # noqa: PTH112 (Path.is_dir raises on an overlong name)
        raise InputError(f"cannot write {target}: it is a folder", "name a file")
    if not os.path.isdir(target.parent):  # noqa: PTH112
        raise InputError(f"cannot write {target}: there is no folder {target.parent}", "create it")
    if not os.access(target.parent, os.W_OK):
        raise InputError(f"cannot write {target}: the folder is read-only", "choose another")


def read_small(path: FilePath, most_bytes: int, kind: str, cure: str) -> bytes:
    """The bytes of a file of this kind, such as a preset. A larger file is refused unread."""
    try:
        with Path(path).open("rb") as stream:
            too_large = os.fstat(stream.fileno()).st_size > most_bytes
            # A pipe or a device states no size, so the read is bounded too.
            content = b"" if too_large else stream.read(most_bytes + 1)
    except OSError as error:
        raise InputError(f"cannot read the {kind} {path}: {error.strerror}", cure) from error
    if too_large or len(content) > most_bytes:
        megabytes = most_bytes / 2**20
        raise InputError(f"{path} is over {megabytes:g} MB, which is too large for a {kind}", cure)
    return content


@contextmanager
def atomic_writer(path: FilePath) -> Iterator[BinaryIO]:
    """Write a draft beside `path`, and move it into place only if the block ends normally."""
    # The path is resolved, so that a symbolic link is written through instead of replaced.
    target = Path(os.path.realpath(path))
    try:
        if is_device(path):
            # A device or a pipe cannot be replaced, only fed.
            with target.open("wb") as stream:
                yield stream
            return
        with new_draft(target) as (draft, stream):
            with stream:
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(target)
    except OSError as error:
        cause = error.strerror or error
        raise InputError(f"cannot write {path}: {cause}", "choose another place") from error


def is_device(path: FilePath) -> bool:
    """Whether something is at this path that is no plain file."""
    target = Path(os.path.realpath(path))
    return target.exists() and not target.is_file()


def write_text(path: FilePath, text: str) -> None:
    with atomic_writer(path) as stream:
        stream.write(text.encode(errors="replace"))


def write_json(path: FilePath, document: dict[str, Any]) -> None:
    write_text(path, json.dumps(document) + "\n")


def numbered(path: FilePath, number: int) -> Path:
    """`run.ck` becomes `run.2.ck`."""
    return Path(path).with_stem(f"{Path(path).stem}.{number}")
