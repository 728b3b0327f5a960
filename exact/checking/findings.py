"""What `report` found, and how that is saved as a folder."""

from dataclasses import dataclass

from e2exact.board.board import Board
from e2exact.board.pictures import Picture
from e2exact.board.public import public
from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.files import FilePath, write_text
from e2exact.board.runtime.wording import plural
from e2exact.checking import folders
from e2exact.checking.claims import Claim, OpenRegion
from e2exact.checking.pages import Pages
from e2exact.instances import viewer_link

FORMAT_VERSION = 1


@dataclass(frozen=True, repr=False)
class Report:
    """The answer of `report`: what was proved about a board.

    Attributes:
        name: The board's name.
        board: The given board, which all claims are about.
        best: The board with the highest score. That is the given one, unless a refill is better.
        claims: Each `Claim`, the most important first.
        seconds: The time that the report took.
        interrupted: Whether a signal stopped the run.

    Methods:
        page: Return the page in Markdown. With `files`, it refers to the files that `save` writes.
        save: Write the pages, with their pictures, the results and the checker.
        to_json: Return the claims, and the regions that stay open, as a dictionary.
    """

    name: str
    board: Board
    claims: tuple[Claim, ...]
    open: tuple[OpenRegion, ...]
    seconds: float
    interrupted: bool

    @property
    def best(self) -> Board:
        """This is the board with the highest score: the given one, unless a refill is better."""
        refills = [claim.result.board for claim in self.claims if claim.result.board]
        return max([self.board, *refills], key=lambda board: board.score)

    @property
    def headline(self) -> str:
        """This is the finding that matters most, in words."""
        return self._pages().headline

    def to_json(self) -> Document:
        return {
            "format_version": FORMAT_VERSION,
            "name": self.name,
            "score_before": self.board.score,
            "score": self.best.score,
            "board_edges": self.best.board_edges,
            "url": viewer_link(self.best),
            "claims": [claim.to_json() for claim in self.claims],
            "open": [region.to_json() for region in self.open],
            "seconds": self.seconds,
            "interrupted": self.interrupted,
        }

    @public
    def page(self, *, files: bool = False) -> str:
        """Return the page in Markdown. With `files`, it refers to the files that `save` writes."""
        return self._pages().markdown(files=files)

    @public
    def save(self, folder: FilePath) -> None:
        """Write the pages, with their pictures, the results and the checker."""
        target = folders.prepare_report_folder(folder, [])
        earlier = folders.results_on_the_page(target)
        pages = self._pages()

        for claim in self.claims:
            claim.result.save(target / claim.file)
        Picture.of_board(self.board).save(target / folders.BOARD_PICTURE)
        if pages.better:
            Picture.of_result(pages.better.result).save(target / folders.BETTER_PICTURE)
        folders.write_checker(target)
        # The pages come after all that they name, and what they no longer name goes last.
        write_text(target / folders.HTML_PAGE, pages.html())
        write_text(target / folders.TEXT_PAGE, pages.text())
        marked = f"{pages.markdown(files=True)}\n<!-- {folders.MARK} -->\n"
        write_text(target / folders.MARKDOWN_PAGE, marked)
        for file in set(earlier) - {claim.file for claim in self.claims}:
            (target / file).unlink(missing_ok=True)

    def _pages(self) -> Pages:
        return Pages(self.name, self.board, self.claims, self.open, self.seconds, self.interrupted)

    def __repr__(self) -> str:
        return f"<Report on {self.name!r}: {plural(len(self.claims), 'claim')}>"

    def _repr_markdown_(self) -> str:
        return self.page()
