"""Other people's boards and puzzles, by name: downloaded once, checked by hash, and cached."""

import hashlib
import json
import logging
import os
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.errors import InputError
from e2exact.instances.data import bundled_text
from e2exact.instances.parsing.content import Content, read_file
from e2exact.instances.parsing.parsed import quoted

_HOST = "https://raw.githubusercontent.com"
_BOARD_LETTERS = 1024


@dataclass(frozen=True)
class NamedData:
    """A file at a fixed commit. With `letters_sha256` it has many boards, and this names one."""

    name: str
    maker: str
    repository: str
    commit: str
    path: str
    sha256: str
    letters_sha256: str | None = None

    @property
    def url(self) -> str:
        host = os.environ.get("E2EXACT_MIRROR") or _HOST
        host = host if "://" in host else f"https://{host}"
        return f"{host.rstrip('/')}/{self.repository}/{self.commit}/{self.path}"

    @property
    def file(self) -> Path:
        return cache_folder() / f"{self.sha256[:12]}-{self.path.rpartition('/')[2]}"

    @property
    def cached(self) -> bool:
        try:
            return hashlib.sha256(self.file.read_bytes()).hexdigest() == self.sha256
        except OSError:
            return False

    @property
    def credit(self) -> str:
        return f"made by {self.maker}; from {self.repository} on GitHub"

    def to_json(self) -> Document:
        places = {"url": self.url, "file": str(self.file), "cached": self.cached}
        return {"name": self.name, "maker": self.maker, "sha256": self.sha256, **places}

    def download(self) -> None:
        if self.cached:
            return
        import pooch

        pooch.get_logger().setLevel(logging.ERROR)
        try:
            self.file.parent.mkdir(parents=True, exist_ok=True)
            pooch.retrieve(self.url, self.sha256, self.file.name, self.file.parent, downloader=_get)
        except OSError as error:
            answer = getattr(error, "response", None)
            cause = error.strerror or "no connection" if answer is None else answer.reason
            raise InputError(
                f"cannot download {self.name} from {self.url} ({cause})",
                f"save that file as {self.file}, or set E2EXACT_MIRROR",
            ) from error
        except ValueError as error:
            raise InputError(
                f"what {self.url} gave has the wrong hash for {self.name}, and was not kept",
                "try again, or check E2EXACT_MIRROR",
            ) from error

    def content(self) -> Content:
        self.download()
        if self.letters_sha256 is None:
            return Content(self.name, read_file(self.file))
        for run in re.findall(rb"[a-z]{%d,}" % _BOARD_LETTERS, self.file.read_bytes()):
            for letters in (run[:_BOARD_LETTERS], run[-_BOARD_LETTERS:]):
                if hashlib.sha256(letters).hexdigest() == self.letters_sha256:
                    return Content(self.name, f"puzzle={self.name}&board_edges={letters.decode()}")
        raise InputError(f"{self.file} lacks the board {self.name}", "name its link instead")


def _get(*arguments: Any) -> None:
    """With a time-out, which older releases of pooch do not set."""
    import pooch

    pooch.HTTPDownloader(timeout=20)(*arguments)


def cache_folder() -> Path:
    if folder := os.environ.get("E2EXACT_DATA"):
        return Path(folder).expanduser().absolute()
    import pooch

    return Path(pooch.os_cache("e2exact"))


@cache
def named_data() -> dict[str, NamedData]:
    sources = json.loads(bundled_text("sources.json"))
    return {name: NamedData(name, **fields) for name, fields in sources.items()}


def fetch(*names: str) -> list[NamedData]:
    """Download these, unless they are cached. With no name, only list all that there are."""
    known = named_data()
    if unknown := [name for name in names if name not in known]:
        raise InputError(
            f"no data is named {quoted(unknown[0])}", "`e2exact fetch` lists the names"
        )
    for name in names:
        known[name].download()
    return [known[name] for name in names or known]
