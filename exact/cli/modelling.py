"""Commands for outside solvers and second opinions: encode, decode, verify and recombine."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from e2exact.cli.options import (
    BoardsArgument,
    CluesOption,
    JsonOption,
    LimitOptions,
    MethodOptions,
    OutputOptions,
    PuzzleArgument,
    ReadOptions,
    RegionOptions,
)
from e2exact.cli.output import REJECTED, answer, finish, note


def encode(
    source: PuzzleArgument,
    region: RegionOptions,
    read: ReadOptions,
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Write .cnf, .wcnf, .lp or .mps; add .gz, .bz2 or .xz to compress.",
        ),
    ] = None,
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="direct, seam (the default) or heule.")
    ] = None,
    max_breaks: Annotated[
        int | None, Option(metavar="K", help="Allow K breaks. Default: 0 in a CNF, else any.")
    ] = None,
    at_most_one: Annotated[
        str | None,
        Option("--at-most-one", "--amo", metavar="NAME", help="pairwise, sequential or commander."),
    ] = None,
    forbidden_colours: Annotated[
        bool, Option(help="For heule: a piece rules out the colours that it lacks.")
    ] = True,
    one_to_one: Annotated[bool, Option(help="For heule: a piece is in one cell at most.")] = True,
    break_symmetry: Annotated[
        bool, Option("--break-symmetry", help="Keep one of each whole board's turns.")
    ] = False,
    legacy_wcnf: Annotated[
        bool, Option("--legacy-wcnf", help="Write the dialect with a p wcnf line.")
    ] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Tell the size; write nothing.")] = False,
    force: Annotated[bool, Option("--force", help="Write a file of over 1 GB.")] = False,
    clues: CluesOption = "keep",
    as_json: JsonOption = False,
) -> None:
    """Write a puzzle, or the refill of a region, for any SAT, MaxSAT or MIP solver."""
    from e2exact import exporting
    from e2exact.encodings.cnf import Encoding
    from e2exact.instances.inspection import check_not_input

    chosen = None
    if encoding or at_most_one or not (forbidden_colours and one_to_one):
        chosen = Encoding(encoding or "seam", at_most_one, forbidden_colours, one_to_one)
    if output:
        check_not_input(output, source, read.puzzle)
    encoded = exporting.encode(
        read.load(source),
        output,
        region.build(),
        clues=clues,
        encoding=chosen,
        max_breaks=max_breaks,
        break_symmetry=break_symmetry,
        legacy_wcnf=legacy_wcnf,
        dry_run=dry_run,
        force=force,
    )
    answer(encoded.to_json(), str(encoded), as_json=as_json)


def decode(
    model: Annotated[Path, Argument(metavar="FILE", help="The file that encode wrote.")],
    solver_output: Annotated[
        Path, Argument(metavar="SOLVER_OUTPUT", help="What the solver printed; - reads it piped.")
    ],
    out: OutputOptions,
) -> None:
    """Turn a solver's output into a checked board."""
    from e2exact import decoding
    from e2exact.instances import check_target, save_board, viewer_link
    from e2exact.instances.inspection import check_not_input

    if out.output:
        check_target(out.output)
        check_not_input(out.output, model, solver_output)
    decoded = decoding.decode(model, solver_output)
    link = viewer_link(decoded.board) if decoded.board else None
    answer(decoded.to_json(), str(decoded), link, as_json=out.as_json)
    if out.output and decoded.board:
        for loss in save_board(decoded.board, out.output):
            note(loss)
    elif out.output:
        note(f"There is no board, so {out.output} was not written.")
    finish(decided=decoded.status in ("satisfiable", "unsatisfiable"))


def verify(
    result: Annotated[
        str, Argument(metavar="RESULT", help="A saved .json file, or - for standard input.")
    ],
    method: MethodOptions,
    limits: LimitOptions,
    proof: Annotated[
        Path | None, Option(metavar="FILE", help="A DRAT proof. Default: the one the result names.")
    ] = None,
    partial_pool: Annotated[
        bool, Option("--partial-pool", help="Allow a pool that lacks available pieces.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Recheck a saved result: rescore its board, and check its proof or solve it again."""
    from e2exact.checking import verification

    with limits.live() as live:
        found = verification.verify(
            result, proof=proof, method=method.build(), partial_pool=partial_pool, limits=live
        )
    answer(found.to_json(), *str(found).split("\n"), as_json=as_json)
    if found.valid is False:
        raise Exit(REJECTED)
    finish(decided=found.valid is True, interrupted=found.interrupted)


def recombine(
    boards: BoardsArgument,
    read: ReadOptions,
    limits: LimitOptions,
    out: OutputOptions,
    solver: Annotated[
        str | None, Option(metavar="NAME", help="scip (the default), highs or cbc.")
    ] = None,
) -> None:
    """The best board that takes each cell's placement from one of these boards, with a proof."""
    from e2exact import recombination
    from e2exact.instances import check_target, load_boards, save_board, viewer_link

    if out.output:
        check_target(out.output)
    parents = [b for source in boards for b in load_boards(source, **vars(read), on_note=note)]
    with limits.live() as live:
        mixed = recombination.recombine(parents, solver=solver, limits=live)
    answer(mixed.to_json(), str(mixed), viewer_link(mixed.board), as_json=out.as_json)
    if out.output and out.output.suffix.lower() == ".json":
        mixed.save(out.output)
    elif out.output:
        for loss in save_board(mixed.board, out.output):
            note(loss)
    finish(decided=mixed.status == "optimal", interrupted=mixed.interrupted)


COMMANDS = (encode, decode, verify, recombine)
