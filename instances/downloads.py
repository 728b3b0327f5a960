"""Other people's boards and puzzles, by name: downloaded once, checked by hash, and cached."""

import hashlib
import io
import json
import os
import re
import ssl
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from e2exact.board.public import public
from e2exact.board.runtime.activity import activity
from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.files import atomic_writer
from e2exact.board.runtime.wording import printable
from e2exact.instances.data import bundled_text
from e2exact.instances.parsing.content import Content, read_file
from e2exact.instances.parsing.parsed import quoted

_HOST = "https://raw.githubusercontent.com"
_BOARD_LETTERS = 1024
# The seconds to wait before each further try.
_PAUSES = (0.3, 1.5)
_OTHER_CACHE = "set E2EXACT_DATA to a folder that you can write"


@dataclass(frozen=True)
class NamedData:
    """A published board or puzzle that is known by name. Its file is taken from a fixed commit.

    Attributes:
        name: The name that every command accepts.
        maker: Who made it.
        url: The address that it is downloaded from.
        file: Its path in the cache.
        cached: Whether that file is there, and is whole.

    Methods:
        to_json: Return these facts as a dictionary.

    Internal:
        With `letters_sha256` the file has many boards, and that digest names one of them.
    """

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
        try:
            self.file.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"cannot make the cache folder {self.file.parent}: {error.strerror}", _OTHER_CACHE
            ) from error
        try:
            with activity(f"downloading {self.name}"):
                data = _get_patiently(self.url)
        except (OSError, ValueError) as error:
            raise InputError(
                f"cannot download {self.name} from {self.url} ({_cause_of(error)})",
                f"save that file as {self.file}, or set E2EXACT_MIRROR",
            ) from error
        if hashlib.sha256(data).hexdigest() != self.sha256:
            raise InputError(
                f"what {self.url} gave has the wrong hash for {self.name}, and was not kept",
                "try again, or check E2EXACT_MIRROR",
            )
        try:
            # Not by pooch, which leaves files that only their owner can read.
            with atomic_writer(self.file) as stream:
                stream.write(data)
        except InputError as error:
            raise InputError(error.cause, _OTHER_CACHE) from error

    def content(self) -> Content:
        self.download()
        if self.letters_sha256 is None:
            return Content(self.name, read_file(self.file))
        for run in re.findall(rb"[a-z]{%d,}" % _BOARD_LETTERS, self.file.read_bytes()):
            for letters in (run[:_BOARD_LETTERS], run[-_BOARD_LETTERS:]):
                if hashlib.sha256(letters).hexdigest() == self.letters_sha256:
                    return Content(self.name, f"puzzle={self.name}&board_edges={letters.decode()}")
        raise InputError(f"{self.file} lacks the board {self.name}", "name its link instead")


def _get_patiently(url: str) -> bytes:
    """Download a file, and try again after an error that may pass."""
    for pause in _PAUSES:
        try:
            return _get(url)
        except OSError as error:
            if not _may_pass(error):
                raise
        time.sleep(pause)
    return _get(url)


def _get(url: str) -> bytes:
    import pooch

    received = io.BytesIO()
    # Older releases of pooch set no time-out of their own.
    pooch.HTTPDownloader(timeout=20)(url, received, None)
    return received.getvalue()


def _may_pass(error: OSError) -> bool:
    """A busy server or a dropped connection may. A missing file or a wrong address will not."""
    if (response := getattr(error, "response", None)) is not None:
        return bool(response.status_code in (408, 429) or response.status_code >= 500)
    lasting = ConnectionRefusedError | ssl.SSLCertVerificationError | ValueError
    return not any(isinstance(cause, lasting) for cause in _chain(error))


def _cause_of(error: Exception) -> str:
    """Say what the server answered, or else what went wrong first."""
    if (response := getattr(error, "response", None)) is not None:
        return printable(f"the server answered {response.status_code} {response.reason}"[:200])
    chain = list(_chain(error))
    first = chain[-1]
    cause = getattr(first, "strerror", None) or str(first) or type(first).__name__
    if any(type(link).__name__ == "ProxyError" for link in chain):
        cause = f"at the proxy: {cause}"
    return printable(cause[:200])


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    """Yield an error and those that led to it. The HTTP libraries wrap each one several times."""
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__


def cache_folder() -> Path:
    if folder := os.environ.get("E2EXACT_DATA"):
        return Path(folder).expanduser().absolute()
    import pooch

    return Path(pooch.os_cache("e2exact"))


@cache
def named_data() -> dict[str, NamedData]:
    sources = json.loads(bundled_text("sources.json"))
    return {name: NamedData(name, **fields) for name, fields in sources.items()}


@public
def fetch(*names: str) -> list[NamedData]:
    """Download the published boards and puzzles with these `names`, unless they are cached.

    With no name, it downloads nothing, and lists all that there are.
    """
    known = named_data()
    if unknown := [name for name in names if name not in known]:
        raise InputError(
            f"no data is named {quoted(unknown[0])}", "`e2exact fetch` lists the names"
        )
    for name in names:
        known[name].download()
    return [known[name] for name in names or known]
