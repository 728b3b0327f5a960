"""Commands for outside solvers and second opinions: encode, decode, verify and recombine."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import e2exact
from e2exact.board.runtime.activity import activity
from e2exact.board.runtime.errors import InputError
from e2exact.cli.advice import after_encoding, go_on, more_time, next_steps
from e2exact.cli.jobs import Invocation, exit_code
from e2exact.cli.options import (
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
from e2exact.cli.printing import Answer
from e2exact.cli.reference import OUTPUT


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
            help="Write this file. Its extension chooses the format: .cnf, .icnf, .wcnf, .lp, "
            ".mps or .dlx. Add .gz, .bz2 or .xz to compress it. With -, it goes to "
            "standard output. This is required, except with --dry-run.",
            rich_help_panel=OUTPUT,
        ),
    ] = None,
    encoding: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="How a CNF or WCNF states the puzzle: direct, seam or heule. Default: seam.",
        ),
    ] = None,
    max_breaks: Annotated[
        int | None,
        Option(
            metavar="K",
            help="Allow at most K breaks. Default: 0 in a CNF, and any number in the formats "
            "that minimise them. DLX allows none.",
        ),
    ] = None,
    variables: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Also write what each variable means to this file, as CSV.",
            rich_help_panel=OUTPUT,
        ),
    ] = None,
    cubes: Annotated[
        int | None,
        Option(
            metavar="N",
            help="Split the formula into N cubes of about equal work, and write it as iCNF.",
        ),
    ] = None,
    at_most_one: Annotated[
        str | None,
        Option(
            "--at-most-one",
            "--amo",
            metavar="NAME",
            help="How to state that at most one of several placements holds: pairwise, "
            "sequential or commander. Default: pairwise for heule, and otherwise "
            "sequential.",
        ),
    ] = None,
    forbidden_colours: Annotated[
        bool,
        Option(
            help="For heule: whether to add the clauses by which a piece rules out the colours "
            "that it lacks. Default: add them."
        ),
    ] = True,
    one_to_one: Annotated[
        bool,
        Option(
            help="For heule: whether to add the clauses that put a piece in at most one cell. "
            "They stay if there are more pieces than free cells. Default: add them."
        ),
    ] = True,
    break_symmetry: Annotated[
        bool,
        Option(
            "--break-symmetry",
            help="Of the solutions that are turns of the whole board, keep only one, by fixing "
            "the first corner piece.",
        ),
    ] = False,
    shuffle: Annotated[
        int | None,
        Option(
            metavar="SEED",
            help="Put the variables and the clauses in a random order, from this seed.",
        ),
    ] = None,
    map_file: Annotated[
        Path | None,
        Option(
            "--map",
            metavar="FILE",
            help="Write the map, which decode needs, to this file. By default it stands in the "
            "formula's comments, where it may give a solution away.",
            rich_help_panel=OUTPUT,
        ),
    ] = None,
    to: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="Write this format: cnf, icnf, wcnf, lp, mps or dlx. Default: the format of the "
            "file's extension, and cnf for standard output.",
            rich_help_panel=OUTPUT,
        ),
    ] = None,
    legacy_wcnf: Annotated[
        bool,
        Option(
            "--legacy-wcnf",
            help="Write the older dialect of WCNF, with a p wcnf line, which older solvers need.",
            rich_help_panel=OUTPUT,
        ),
    ] = False,
    dry_run: Annotated[
        bool,
        Option(
            "--dry-run",
            help="Write nothing, and only tell how large the file would be.",
            rich_help_panel=OUTPUT,
        ),
    ] = False,
    force: Annotated[
        bool,
        Option(
            "--force",
            help="Write the file even if it has over 1 GB before compression.",
            rich_help_panel=OUTPUT,
        ),
    ] = False,
    clues: CluesOption = "keep",
    as_json: JsonOption = False,
) -> None:
    """Write a puzzle or a region as a file for your own solver.

    The file is for a SAT, MaxSAT, MIP or exact cover solver. It asks for a filling of the region
    that you name, while the other pieces and the clues stay. Without a region it is about the whole
    board, which for Eternity II no solver will finish. decode turns the solver's output into a
    board.

    Examples:
        e2exact encode cas-437 --bottom 2 --max-breaks 3 -o band.cnf
        e2exact encode official --encoding heule --dry-run
        e2exact encode cas-437 --bottom 2 --shuffle 1 --map band.map -o band.cnf
    """
    from e2exact.encodings.files.compression import is_standard_output

    piped = is_standard_output(output) and not dry_run
    if piped and as_json:
        raise InputError("standard output cannot take both the formula and JSON", "drop --json")
    chosen = None
    if encoding or at_most_one or not (forbidden_colours and one_to_one):
        name = encoding or e2exact.Encoding().name
        chosen = e2exact.Encoding(name, at_most_one, forbidden_colours, one_to_one)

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
            shuffle=shuffle,
            map=map_file,
            to=to,
            legacy_wcnf=legacy_wcnf,
            dry_run=dry_run,
            force=force,
        )
        if loaded.result:
            _note_what_is_dropped(loaded.result, encoded, region, rules, clues)
        if piped:
            return Answer(encoded.to_json(), raw=b"")
        return Answer(encoded.to_json(), str(encoded).splitlines(), advice=after_encoding(encoded))

    out = OutputOptions(None if dry_run or piped else output, as_json)
    Invocation(out, [source, *read.files], "itself", also_writes=[variables, map_file]).run(work)


def _note_what_is_dropped(
    result: "e2exact.Result",
    encoded: "e2exact.Encoded",
    region: RegionOptions,
    rules: RuleOptions,
    clues: str,
) -> None:
    """Say that a saved result serves only as its board, since its user may expect more."""
    from e2exact.board.clues import choice_of_clues, describe_clues
    from e2exact.board.constraints import describe_rule

    board = result.problem.board
    dropped, flags = [], []
    own = e2exact.Region.of(board.puzzle, result.cells)
    if region.build() is None and own != e2exact.Region():
        dropped.append(f"region ({own})")
        flags.append(own.flags)
    if clues == "keep" and encoded.pinned != result.pinned:
        dropped.append(f"clues ({describe_clues(board)})")
        if choice := choice_of_clues(result.board or board):
            flags.append(f"--clues {choice}")
    if result.problem.constraints and not (rules.pin or rules.forbid):
        dropped.append("pins and bans")
        for rule in result.problem.constraints.rules:
            flags.append("--" + describe_rule(board.puzzle, rule).replace("ban", "forbid"))
    if dropped:
        cure = f"; to keep that, add {' '.join(flags)}" if flags else ""
        note(f"note: this does not use the result's {' or its '.join(dropped)}{cure}")


def decode(
    model: Annotated[
        Path,
        Argument(
            metavar="FILE",
            help="The file that encode wrote, and that the solver was given. If that went into a "
            "pipe, name the map's file here.",
        ),
    ],
    solver_output: Annotated[
        Path,
        Argument(
            metavar="SOLVER_OUTPUT",
            help="A file with what the solver printed, or - for standard input.",
        ),
    ],
    out: OutputOptions,
    every: Annotated[
        bool,
        Option(
            "--all",
            help="Read every solution in the output, and not only the last. -o FILE.txt saves "
            "them all as links.",
        ),
    ] = False,
    map_file: Annotated[
        Path | None,
        Option(
            "--map", metavar="FILE", help="Read the map from this file, which encode --map wrote."
        ),
    ] = None,
) -> None:
    """Turn a solver's output into a checked board.

    This rebuilds the board from a solver's solution, checks it and scores it. If the solver says
    that there is no solution, or that one is optimal, that is reported as its word and is not
    checked. If the output holds no answer, the exit code is 3.

    Examples:
        e2exact decode band.cnf solver.out -o board.json
        e2exact decode band.cnf solver.out --map band.map
    """
    from e2exact.cli.lists import BoardList

    def work() -> Answer:
        with activity("checking the solver's output"):
            decoded = e2exact.decode(model, solver_output, all=every, map=map_file)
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

    Invocation(out, [model, solver_output, map_file], "board").run(work)


def verify(
    result: Annotated[
        str,
        Argument(
            metavar="RESULT",
            help="A .json or .jsonl file that a command saved with -o, a folder that certify or "
            "report wrote, or - for standard input.",
        ),
    ],
    method: MethodOptions,
    limits: LimitOptions,
    proof: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Check the bound by this DRAT proof. Default: the proof that the result names, "
            "if there is one.",
        ),
    ] = None,
    partial_pool: Annotated[
        bool,
        Option(
            "--partial-pool",
            help="Accept a result that was not allowed to use all the available pieces. Such a "
            "result proves less than it seems to, so by default it is rejected.",
        ),
    ] = False,
    formal: Annotated[
        bool,
        Option(
            "--formal",
            help="Check by e2verify, the checker that is proved correct in Lean. That program "
            "must be on your PATH.",
        ),
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Check a saved result again, by independent means.

    This rescores the board, and checks each bound by a second witness. By default that is the
    result's DRAT proof, or else a stand-alone checker that shares no code with the search. With
    --method, the problem is solved again by that method.

    The exit code is 0 if the result holds, 1 if it is rejected, and 3 if a limit came first.

    Examples:
        e2exact verify best.json
        e2exact verify best.json --method sat
    """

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
    boards: Annotated[
        list[str],
        Argument(
            metavar="BOARD...",
            help="The boards to mix: files of one board or many, viewer links in quotes, or "
            "known names.",
        ),
    ],
    read: ReadOptions,
    limits: LimitOptions,
    out: OutputOptions,
    solver: Annotated[
        str | None,
        Option(metavar="NAME", help="The MIP solver to use: scip, highs or cbc. Default: scip."),
    ] = None,
) -> None:
    """Find the best mixture of several boards, with proof.

    Each cell of a mixture holds what one of the given boards has there, and each piece is used
    once. The boards must be of the same puzzle. If a limit comes before the proof, the exit code is
    3.

    Examples:
        e2exact recombine first.json second.json -o mixture.json
    """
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
