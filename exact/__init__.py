"""Exact methods for Eternity II and other edge-matching puzzles.

The names in `__all__` are the public API. Each is imported on first use, so that the command
starts without loading numba or a solver.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from e2exact.bands import band, band_problem
    from e2exact.board.board import Board
    from e2exact.board.errors import InputError, SoundnessError
    from e2exact.board.limits import Limits, Progress
    from e2exact.board.pictures import Picture
    from e2exact.board.problem import Problem
    from e2exact.board.puzzle import Clue, Puzzle
    from e2exact.board.region import Region
    from e2exact.board.result import Result
    from e2exact.board.run import Method
    from e2exact.builders.built import Built, ProvedRegion
    from e2exact.builders.commands import backtrack, chain, improve, mosaic
    from e2exact.builders.schedule import Schedule
    from e2exact.encodings.cnf import Encoding
    from e2exact.halos import RigidityReport, rigidity
    from e2exact.instances import (
        generate,
        iter_boards,
        load_board,
        load_boards,
        load_puzzle,
        save_board,
        viewer_link,
    )
    from e2exact.instances.facts import Info, info
    from e2exact.instances.inspection import Conversion, Score, convert, score, show
    from e2exact.methods import solve_problem
    from e2exact.perfect import count, solve
    from e2exact.search.estimates import Estimate, estimate
    from e2exact.search.tally import Count
    from e2exact.solvers.audit import Verification
    from e2exact.solvers.certificate import certify
    from e2exact.solvers.decoding import Decoded, decode
    from e2exact.solvers.exporting import Encoded, encode
    from e2exact.solvers.recombination import Recombination, recombine
    from e2exact.solvers.verification import verify

__all__ = [
    "Board",
    "Built",
    "Clue",
    "Conversion",
    "Count",
    "Decoded",
    "Encoded",
    "Encoding",
    "Estimate",
    "Info",
    "InputError",
    "Limits",
    "Method",
    "Picture",
    "Problem",
    "Progress",
    "ProvedRegion",
    "Puzzle",
    "Recombination",
    "Region",
    "Result",
    "RigidityReport",
    "Schedule",
    "Score",
    "SoundnessError",
    "Verification",
    "backtrack",
    "band",
    "band_problem",
    "certify",
    "chain",
    "convert",
    "count",
    "decode",
    "encode",
    "estimate",
    "generate",
    "improve",
    "info",
    "iter_boards",
    "load_board",
    "load_boards",
    "load_puzzle",
    "mosaic",
    "recombine",
    "rigidity",
    "save_board",
    "score",
    "show",
    "solve",
    "solve_problem",
    "verify",
    "viewer_link",
]

_HOMES = {
    "bands": "band band_problem",
    "board.board": "Board",
    "board.errors": "InputError SoundnessError",
    "board.limits": "Limits Progress",
    "board.pictures": "Picture",
    "board.problem": "Problem",
    "board.puzzle": "Clue Puzzle",
    "board.region": "Region",
    "board.result": "Result",
    "board.run": "Method",
    "builders.built": "Built ProvedRegion",
    "builders.commands": "backtrack chain improve mosaic",
    "builders.schedule": "Schedule",
    "encodings.cnf": "Encoding",
    "halos": "RigidityReport rigidity",
    "instances": "generate iter_boards load_board load_boards load_puzzle save_board viewer_link",
    "instances.facts": "Info info",
    "instances.inspection": "Conversion Score convert score show",
    "methods": "solve_problem",
    "perfect": "count solve",
    "search.estimates": "Estimate estimate",
    "search.tally": "Count",
    "solvers.audit": "Verification",
    "solvers.certificate": "certify",
    "solvers.decoding": "Decoded decode",
    "solvers.exporting": "Encoded encode",
    "solvers.recombination": "Recombination recombine",
    "solvers.verification": "verify",
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names.split():
            return getattr(import_module(f"e2exact.{module}"), name)
    raise AttributeError(f"module 'e2exact' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
