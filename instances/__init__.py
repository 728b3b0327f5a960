"""File formats, the generator, and the bundled puzzle and board."""

from e2exact.instances.formats.links import viewer_link
from e2exact.instances.generator import generate
from e2exact.instances.loading import (
    Source,
    iter_boards,
    load_as_puzzle,
    load_board,
    load_boards,
    load_lifted,
    load_puzzle,
)
from e2exact.instances.saving import check_target, save_board

__all__ = [
    "Source",
    "check_target",
    "generate",
    "iter_boards",
    "load_as_puzzle",
    "load_board",
    "load_boards",
    "load_lifted",
    "load_puzzle",
    "save_board",
    "viewer_link",
]
