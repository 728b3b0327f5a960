"""The words of a report, which its three pages share: HTML, Markdown and plain text."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from e2exact.board.board import Board
from e2exact.board.clues import describe_clues
from e2exact.board.pictures import Picture
from e2exact.board.runtime.wording import duration, plural, printable
from e2exact.checking import folders, region_maps
from e2exact.checking.claims import Claim, OpenRegion, capitalised
from e2exact.checking.formal import takes_result
from e2exact.checking.templating import render
from e2exact.instances import viewer_link

_SUPPORT = {
    "none": "the search alone, with no check yet",
    "same-method": "the search alone, which was run twice",
    "other-method": "the search and another solver",
    "checker": "the search and the independent checker",
    "arithmetic": "the board's own score, which needs no search",
}
_CENTURIES = 1e10  # seconds
_LONGEST_NAME = 200


@dataclass(frozen=True)
class Pages:
    """What the templates show. The `claims` come in the order of their importance."""

    name: str
    board: Board
    claims: Sequence[Claim]
    open: Sequence[OpenRegion]
    seconds: float
    interrupted: bool

    def html(self) -> str:
        return render(folders.HTML_PAGE, page=self)

    def text(self) -> str:
        return render(folders.TEXT_PAGE, page=self)

    def markdown(self, *, files: bool) -> str:
        return render(folders.MARKDOWN_PAGE, page=self, files=files)

    @property
    def title(self) -> str:
        return printable(self.name[:_LONGEST_NAME])

    @property
    def lead(self) -> Claim | None:
        return self.claims[0] if self.claims else None

    @property
    def better(self) -> Claim | None:
        return self.lead if self.lead and self.lead.improves else None

    @property
    def headline(self) -> str:
        board, lead = self.board, self.lead
        if board.score == board.max_score:
            return "The board is perfect: every seam matches."
        if lead is None:
            return "Nothing was proved in this time."
        result = lead.result
        if lead.improves:
            found = f"Refilling {lead.region} raises the score from {board.score} to {lead.score}"
            if result.decided:
                return f"{found}. No refill of that region scores more."
            return f"{found}."
        if result.status == "optimal":
            return f"No refill of {lead.region} scores more than {lead.score}."
        if result.status == "bounded" and result.score_bound is not None:
            return f"No refill of {lead.region} scores more than {result.score_bound}."
        return f"{lead.text}."

    @property
    def about_the_board(self) -> str:
        board, puzzle = self.board, self.board.puzzle
        pieces = f"a set of {plural(puzzle.size, 'piece')}"
        if puzzle.official:
            pieces = "the official Eternity II set"
        placed = f"{board.placed} pieces placed, " if board.placed < puzzle.size else ""
        return (
            f"The board uses {pieces}, with {placed}{describe_clues(board)}. It scores "
            f"{board.score} of {board.max_score}, and has {plural(board.breaks, 'break')}."
        )

    @property
    def glossary(self) -> list[tuple[str, str]]:
        """This lists the few words that a stranger needs, each with the rest of its sentence."""
        return [
            (
                "A seam",
                "is the side that two neighbouring pieces share. The puzzle is to lay square "
                "pieces so that the two colours match on every seam.",
            ),
            ("A break", "is a seam whose colours differ. The score counts the seams that match."),
            (
                "A refill,",
                "or filling, of a region lifts its pieces and puts them back in any order and "
                "rotation, with the rim outward. Unplaced pieces may be used too. All other cells "
                "stay as they are, and so does a pinned clue: a piece whose place is given. Each "
                "claim counts the breaks that touch its region.",
            ),
            (
                "A halo",
                "is every cell within so many steps (its radius) of a cell that has a break or is "
                "empty. With the frame kept, the board's outer ring is left out of it.",
            ),
        ]

    @property
    def searched(self) -> list[OpenRegion]:
        return [region for region in self.open if region.searched]

    @property
    def not_searched(self) -> str:
        return "; ".join(_in_ranges([r.name for r in self.open if not r.searched]))

    @property
    def suits_e2verify(self) -> bool:
        return self.lead is not None and takes_result(self.lead.result)

    @property
    def closing(self) -> str:
        worked = f"e2exact worked on this for {duration(self.seconds)}"
        return f"{worked}, and was interrupted." if self.interrupted else f"{worked}."

    def support(self, claim: Claim) -> str:
        return _SUPPORT.get(claim.witness, claim.witness)

    def heading(self, region: OpenRegion) -> str:
        return f"{capitalised(region.name)} ({plural(len(region.cells), 'cell')})"

    def cost(self, region: OpenRegion) -> str:
        """Say how long a proof should take, as a whole sentence."""
        estimate = region.estimate
        if estimate is None:
            return "The cost of a proof was not estimated."
        if estimate.seconds > _CENTURIES:
            return "By a rough estimate, a proof would take centuries."
        least, most = map(duration, estimate.seconds_range)
        threads = plural(estimate.threads, "thread")
        return f"By a rough estimate, a proof would take {least} to {most} on {threads}."

    def link(self, board: Board) -> str | None:
        return viewer_link(board)

    def board_svg(self) -> str:
        """Draw the given board, with the region of the leading claim marked."""
        return Picture.of_board(self.board, self.lead.result.cells if self.lead else ()).svg()

    def result_svg(self, claim: Claim) -> str:
        return Picture.of_result(claim.result).svg()

    def map_paths(self, cells: Collection[int]) -> region_maps.MapPaths:
        return region_maps.as_paths(self.board, cells)

    def map_text(self, cells: Collection[int]) -> list[str]:
        return region_maps.as_text(self.board, cells)


def _in_ranges(names: Sequence[str]) -> list[str]:
    """Join each run of names that count up, as in "the top 7 to 15 rows"."""

    def successor(name: str) -> str:
        return re.sub("[0-9]+", lambda number: str(int(number[0]) + 1), name)

    runs: list[list[str]] = []
    for name in names:
        if runs and name == successor(runs[-1][-1]):
            runs[-1].append(name)
        else:
            runs.append([name])
    joined = []
    for first, *others in runs:
        if others:
            (last,) = re.findall("[0-9]+", others[-1])
            joined.append(re.sub("([0-9]+)", rf"\1 to {last}", first))
        else:
            joined.append(first)
    return joined
