"""Bundled data.

`cas-437.url` is Raphaël Anjou's board; its tiles are the official pieces. The other boards were
built by this package. `sources.json` says where other people's boards and puzzles are published.
"""

from functools import cache
from importlib.resources import files


@cache
def bundled_boards() -> tuple[str, ...]:
    names = (entry.name for entry in files(__name__).iterdir())
    return tuple(sorted(name.removesuffix(".url") for name in names if name.endswith(".url")))


def bundled_text(file: str) -> str:
    return files(__name__).joinpath(file).read_text(encoding="utf-8")


def cas_437() -> str:
    return bundled_text("cas-437.url")
