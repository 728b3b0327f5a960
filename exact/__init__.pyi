# The public API. `__init__.py` reads this list, and so do type checkers.
from .bands import band as band, band_problem as band_problem
from .board.board import Board as Board
from .board.constraints import Ban as Ban
from .board.pictures import Picture as Picture
from .board.problem import Problem as Problem
from .board.puzzle import Clue as Clue, Puzzle as Puzzle
from .board.region import Region as Region
from .board.result import Result as Result
from .board.run import Method as Method
from .board.runtime.errors import InputError as InputError, SoundnessError as SoundnessError
from .board.runtime.limits import Limits as Limits, Progress as Progress
from .builders.backtrack.schedule import Schedule as Schedule
from .builders.built import Built as Built, ProvedRegion as ProvedRegion
from .builders.commands import (
    backtrack as backtrack,
    chain as chain,
    improve as improve,
    mosaic as mosaic,
)
from .builders.presets.preset import Preset as Preset
from .builders.seeds import over_seeds as over_seeds
from .builders.strategies import load_preset as load_preset
from .checking.audit import Verification as Verification
from .checking.certificate import certify as certify
from .checking.certifying import certify_folder as certify_folder
from .checking.claims import Claim as Claim
from .checking.findings import Report as Report
from .checking.report import report as report
from .checking.verification import verify as verify
from .decoding import Decoded as Decoded, decode as decode
from .encodings.cnf import Encoding as Encoding
from .estimates import (
    Estimate as Estimate,
    RigidityEstimate as RigidityEstimate,
    estimate as estimate,
)
from .experiments.benching import bench as bench
from .experiments.comparison import Comparison as Comparison
from .experiments.records import SolverRun as SolverRun
from .experiments.suites import Suite as Suite, suite as suite
from .exporting import Encoded as Encoded, encode as encode
from .halos import (
    RigidityReport as RigidityReport,
    estimate_rigidity as estimate_rigidity,
    rigidity as rigidity,
)
from .in_memory import Model as Model, model as model
from .instances import (
    generate as generate,
    iter_boards as iter_boards,
    load_board as load_board,
    load_boards as load_boards,
    load_puzzle as load_puzzle,
    save_board as save_board,
    viewer_link as viewer_link,
)
from .instances.downloads import NamedData as NamedData, fetch as fetch
from .instances.expectation import Expectation as Expectation
from .instances.facts import Info as Info, info as info
from .instances.inspection import (
    Conversion as Conversion,
    Score as Score,
    convert as convert,
    score as score,
    show as show,
)
from .listing import Listing as Listing, fillings as fillings
from .methods import solve_problem as solve_problem
from .perfect import count as count, estimate_count as estimate_count, solve as solve
from .ranking.command import rank as rank
from .ranking.standings import Ranked as Ranked, Ranking as Ranking
from .recombination import Recombination as Recombination, recombine as recombine
from .search.count_estimates import CountEstimate as CountEstimate
from .search.counting import Count as Count
from .tools.census import Census as Census, moves as moves
from .tools.difference import Difference as Difference, diff as diff
from .tools.filtering import Domains as Domains, domains as domains
from .watching import Status as Status, status as status

__version__: str
from .hunting.command import hunt as hunt
