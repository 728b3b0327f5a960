"""Bundled data. `cas-437.url` is Raphaël Anjou's board; its tiles are the official pieces."""

from importlib.resources import files


def cas_437() -> str:
    return files(__name__).joinpath("cas-437.url").read_text(encoding="ascii")
