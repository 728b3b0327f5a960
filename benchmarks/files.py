"""Reading, scoring and drawing: how the cost grows with the board, and how fast limits refuse.

Usage: python benchmarks/files.py [SECTION...]
"""

import gc
import json
import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

from common import header, row, run_sections

from e2exact.board.pictures import Picture
from e2exact.board.runtime.errors import InputError
from e2exact.instances import generate, iter_boards, load_board, save_board, viewer_link

SMALL, LARGE = 16, 51


def best_seconds(work, repeats=7):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def peak_bytes(work):
    # Emptying the free lists makes every object count.
    gc.collect()
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def jobs(side, folder):
    """Name, work, and the bytes that the work holds outside Python's allocator."""
    board = generate(side, side, colours=17, frame_colours=5, damage=side * side // 25)
    for name in ("link", "site-board", "owen", "site-csv"):
        path = folder / f"{side}-{name}"
        save_board(board, path, name)
        yield f"read and score {name}", lambda path=path: load_board(path).score, 0
    # Without the comment that spells the convention out, it has to be inferred.
    listed = folder / f"{side}-placements"
    save_board(board, listed, "placements")
    listed.write_text(listed.read_text().partition("\n")[2])
    yield "infer and score placements", lambda: load_board(listed, puzzle=board.puzzle).score, 0
    yield "draw text", Picture(board).text, 0
    yield "draw SVG", Picture(board).svg, 0
    png = Picture(board).png()
    width, height = (int.from_bytes(png[start : start + 4]) for start in (16, 20))
    yield "draw PNG", Picture(board).png, 4 * width * height

    def whole():
        picture = Picture(load_board(folder / f"{side}-link"))
        return picture.board.score, picture.svg(), picture.png()

    yield "read a link, score, draw SVG and PNG", whole, 4 * width * height


def scaling():
    """The large board has 10.2 times the cells, so linear growth gives ratios of about 10."""
    header("Job", "16×16 ms", "51×51 ms", "Ratio", "16×16 MB", "51×51 MB", "Ratio")
    with tempfile.TemporaryDirectory() as folder:
        for small, large in zip(jobs(SMALL, Path(folder)), jobs(LARGE, Path(folder)), strict=True):
            times = [1000 * best_seconds(work) for _, work, _ in (small, large)]
            sizes = [(peak_bytes(work) + pixels) / 2**20 for _, work, pixels in (small, large)]
            ratios = times[1] / times[0], sizes[1] / sizes[0]
            row(small[0], *times, ratios[0], *sizes, ratios[1])


def batches():
    header("Job", "Boards a second")
    text = f"{viewer_link(load_board('cas-437'))}\n" * 500
    seconds = best_seconds(lambda: [board.score for _, board in iter_boards(text)], 2)
    row("check and score links of the official set", round(500 / seconds))


def command(folder, *arguments):
    """The CPU seconds, the peak MB, and the MB written to files, of one whole command."""
    line = [sys.executable, "-m", "e2exact", *map(str, arguments)]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    _, status, usage = os.wait4(subprocess.Popen(line, cwd=folder, **quiet).pid, 0)
    assert os.waitstatus_to_exitcode(status) in (0, 3)
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss >> 10, usage.ru_oublock / 2048


def long_batches():
    header("Command", "Boards", "CPU s", "Peak MB", "Written, MB")
    with tempfile.TemporaryDirectory() as folder:
        for count in (10, 1000, 10_000):
            Path(folder, "boards.txt").write_text(f"{viewer_link(load_board('cas-437'))}\n" * count)
            band = command(folder, "band", "boards.txt", "--top", 1, "-o", "all.jsonl")
            row("`band --top 1 -o all.jsonl`", count, *band)
            row("`verify all.jsonl`", count, *command(folder, "verify", "all.jsonl"))


def large_reports():
    header("`rigidity --per-component --time-limit 2`", "Regions", "CPU s", "Peak MB", "File, MB")
    with tempfile.TemporaryDirectory() as folder:
        for side in (51, 128):
            board = generate(side, side, colours=17, frame_colours=5, damage=side * side // 50)
            save_board(board, Path(folder, "b.json"))
            flags = "--per-component", "--time-limit", 2, "-o", "r.json"
            seconds, peak, _ = command(folder, "rigidity", "b.json", *flags)
            text = Path(folder, "r.json").read_text()
            row(
                f"{side}×{side}", len(json.loads(text)["regions"]), seconds, peak, len(text) / 2**20
            )


def refusals():
    cases = {
        "a file of 33 MB": "a" * (33 << 20),
        "a link of 30 MB": "board_edges=" + "abcd" * (30 << 18),
        "a link that claims 99999×99999": "board_w=99999&board_h=99999&board_edges=aaaa",
        "a header that claims 99999×99999": "99999 99999\n0 0 1 2\n",
        "40,000 pieces": "0 0 1 2\n" * 40_000,
        "400,000 pieces": "0 0 1 2\n" * 400_000,
        "10,000 colours": "".join(f"{n} 1 2 3\n" for n in range(20_000, 30_000)),
        "JSON nested a million deep": '{"pieces":' + "[" * 10**6,
    }
    header("Refused input", "Seconds", "Peak MB")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "input"

        def refuse():
            try:
                load_board(path)
            except InputError:
                return
            raise AssertionError("the input was not refused")

        for name, text in cases.items():
            path.write_text(text)
            seconds = best_seconds(refuse, 2)
            row(name, seconds, peak_bytes(refuse) / 2**20)


if __name__ == "__main__":
    run_sections(scaling, batches, long_batches, large_reports, refusals)
