"""Commands for outside solvers and second opinions: encode, decode, verify and recombine."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import e2exact
from e2exact.cli.advice import after_encoding, go_on, more_time, next_steps
from e2exact.cli.jobs import Answer, Invocation, exit_code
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
    RuleOptions,
)
from e2exact.cli.output import REJECTED, note


def encode(
    source: PuzzleArgument,
    region: RegionOptions,
    read: ReadOptions,
    rules: RuleOptions,
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Write .cnf, .icnf, .wcnf, .lp, .mps or .dlx; add .gz, .bz2 or .xz to compress.",
        ),
    ] = None,
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="direct, seam (the default) or heule.")
    ] = None,
    max_breaks: Annotated[
        int | None, Option(metavar="K", help="Allow K breaks. Default: 0 in a CNF, else any.")
    ] = None,
    variables: Annotated[
        Path | None, Option(metavar="FILE", help="Also write the variables' meanings, as CSV.")
    ] = None,
    cubes: Annotated[
        int | None, Option(metavar="N", help="Write iCNF, with N cubes of about equal work.")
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
    """Write a puzzle, or the refill of a region, for a SAT, MaxSAT, MIP or exact cover solver."""
    chosen = None
    if encoding or at_most_one or not (forbidden_colours and one_to_one):
        chosen = e2exact.Encoding(encoding or "seam", at_most_one, forbidden_colours, one_to_one)

    def work() -> Answer:
        from e2exact.instances.loading import load_one

        loaded = load_one(source, **read.arguments)
        encoded = e2exact.encode(
            loaded.board,
            output,
            region.build(),
            clues=clues,
            encoding=chosen,
            max_breaks=max_breaks,
            **rules.build(loaded.board.puzzle),
            variables=variables,
            cubes=cubes,
            break_symmetry=break_symmetry,
            legacy_wcnf=legacy_wcnf,
            dry_run=dry_run,
            force=force,
        )
        if loaded.result and (
            text := _what_is_dropped(loaded.result, encoded, region, rules, clues)
        ):
            note(f"note: {text}")
        return Answer(encoded.to_json(), str(encoded).splitlines(), advice=after_encoding(encoded))

    out = OutputOptions(None if dry_run else output, as_json)
    Invocation(out, [source, *read.files], "itself", also_writes=[variables]).run(work)


def _what_is_dropped(
    result: "e2exact.Result",
    encoded: "e2exact.Encoded",
    region: RegionOptions,
    rules: RuleOptions,
    clues: str,
) -> str | None:
    """A saved result serves as its board, which is not what its user may expect."""
    from e2exact.board.clues import choice_of_clues, describe_clues
    from e2exact.board.constraints import describe_rule

    board, dropped, flags = result.problem.board, [], []
    own = e2exact.Region.of(board.puzzle, result.cells)
    if region.build() is None and own != e2exact.Region():
        dropped.append(f"region ({own})")
        flags.append(own.flags)
    if clues == "keep" and encoded.pinned != result.pinned:
        dropped.append(f"clues ({describe_clues(board)})")
        flags += [
            f"--clues {choice}" for choice in [choice_of_clues(result.board or board)] if choice
        ]
    if result.problem.constraints and not (rules.pin or rules.forbid):
        dropped.append("pins and bans")
        for rule in result.problem.constraints.rules:
            flags.append("--" + describe_rule(board.puzzle, rule).replace("ban", "forbid"))
    cure = f"; to keep that, add {' '.join(flags)}" if flags else ""
    return f"this does not use the result's {' or its '.join(dropped)}{cure}" if dropped else None


def decode(
    model: Annotated[Path, Argument(metavar="FILE", help="The file that encode wrote.")],
    solver_output: Annotated[
        Path, Argument(metavar="SOLVER_OUTPUT", help="What the solver printed; - reads it piped.")
    ],
    out: OutputOptions,
    every: Annotated[
        bool, Option("--all", help="Read every model; -o FILE.txt saves links.")
    ] = False,
) -> None:
    """Turn a solver's output into a checked board."""
    from e2exact.cli.lists import BoardList

    def work() -> Answer:
        decoded = e2exact.decode(model, solver_output, all=every)
        code = exit_code(decided=decoded.status in ("satisfiable", "unsatisfiable"))
        answer = Answer(decoded.to_json(), str(decoded).splitlines(), decoded.board, code)
        if decoded.status == "unknown":
            answer.advice = next_steps("give the solver more time, or encode a smaller region")
        elif decoded.status == "cut-off":
            answer.advice = next_steps("run the solver again, and save all that it prints")
        if not every:
            return answer
        answer.document["fillings"] = len(decoded.boards)
        return BoardList(decoded.boards, out.output).added_to(answer)

    Invocation(out, [model, solver_output], "board").run(work)


def verify(
    result: Annotated[
        str,
        Argument(
            metavar="RESULT",
            help="A saved .json file, a folder of certify or report, or - for standard input.",
        ),
    ],
    method: MethodOptions,
    limits: LimitOptions,
    proof: Annotated[
        Path | None, Option(metavar="FILE", help="A DRAT proof. Default: the one the result names.")
    ] = None,
    partial_pool: Annotated[
        bool, Option("--partial-pool", help="Allow a pool that lacks available pieces.")
    ] = False,
    formal: Annotated[
        bool, Option("--formal", help="Check by e2verify, the checker that is proved correct.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Recheck a saved result: rescore its board, and check its bound by a second witness."""

    def work() -> Answer:
        with limits.live() as live:
            found = e2exact.verify(
                result,
                proof=proof,
                method=method.build(),
                partial_pool=partial_pool,
                formal=formal,
                limits=live,
            )
        code = exit_code(decided=found.valid is True, interrupted=found.interrupted)
        if found.valid is False:
            code = REJECTED
        answer = Answer(found.to_json(), str(found).split("\n"), code=code)
        if found.valid is None:
            answer.advice = next_steps(more_time(limits) if formal else go_on(limits, method))
        elif found.witness == "same-method":
            answer.advice = next_steps("check it by another method, such as --method cpsat")
        return answer

    Invocation(
        OutputOptions(as_json=as_json),
        [result, proof],
        also_writes=[method.checkpoint],
        watches_clock=True,
    ).run(work)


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
    invocation = Invocation(out, [*boards, *read.files], watches_clock=True)
    parents = [b for source in boards for b in e2exact.load_boards(source, **read.arguments)]

    def work() -> Answer:
        with limits.live() as live:
            mixed = e2exact.recombine(parents, solver=solver, limits=live)
        code = exit_code(decided=mixed.status == "optimal", interrupted=mixed.interrupted)
        answer = Answer(mixed.to_json(), [str(mixed)], mixed.board, code)
        if mixed.status != "optimal":
            answer.advice = next_steps(more_time(limits), "give it fewer boards")
        return answer

    invocation.run(work, parents[0].puzzle)


COMMANDS = (encode, decode, verify, recombine)
