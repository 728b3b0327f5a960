"""Seeded runs under a node limit, to show that a change moves no node and no board.

    python benchmarks/repeats.py OTHER_PYTHON

OTHER_PYTHON is the interpreter of an install of another commit. Both are timed too.
"""

import json
import subprocess
import sys
import zlib

from common import header, row

import e2exact as e2
from e2exact import Limits, Region

REPEATS = 5
PLANTED = e2.generate(12, 12, seed=1, damage=40)
BLANKED = PLANTED.with_placements(range(72), [-1] * 72)
CASES = {
    "band, proved": (e2.band, "cas-437", {"region": Region(rows=(4, 6))}, 10**9),
    "band, improved": (e2.band, "cas-437", {"region": Region(rows=(7, 8))}, 10**9),
    "band, cut short": (e2.band, "cas-437", {"region": Region(rows=(5, 9))}, 10**8),
    "band, empty": (e2.band, BLANKED, {"region": Region(top=6)}, 10**7),
    "band, mitm": (e2.band, "cas-437", {"region": Region(rows=(7, 8)), "method": "mitm"}, 10**9),
    "mitm, cut short": (e2.band, BLANKED, {"region": Region(top=3), "method": "mitm"}, 10**7),
    "rigidity": (e2.rigidity, "cas-437", {"radius": 1, "per_component": True}, 10**7),
    "solve": (e2.solve, e2.generate(10, 10, colours=17, seed=2).puzzle, {}, 10**8),
    "count": (e2.count, "official", {"region": Region(block=(0, 0, 4, 4)), "clues": "all"}, 10**9),
    "count, cut short": (e2.count, "official", {"region": Region(block=(4, 4, 3, 3))}, 10**7),
    "mosaic": (e2.mosaic, "official", {}, 2 * 10**7),
    "mosaic, blocks": (e2.mosaic, "official", {"block": (2, 2), "reserve": 8}, 5 * 10**6),
    "mosaic, rc2": (e2.mosaic, PLANTED, {"engine": "rc2", "block": (3, 3)}, 3 * 10**6),
    "mosaic, filled greedily": (e2.mosaic, "official", {"clues": "all"}, 999),
    "chain": (e2.chain, "official", {"clues": "all"}, 10**7),
    "backtrack": (e2.backtrack, "official", {}, 10**8),
    "improve": (e2.improve, "cas-437", {}, 5 * 10**7),
}


def outcome(seed):
    """Run the case with this number. Returns its nodes, a checksum of its answer, and its time."""
    function, source, options, nodes = list(CASES.values())[seed]
    limits = Limits(node_limit=nodes, seed=seed, threads=1)
    answer = function(source, **options, limits=limits).to_json()
    parts = answer.get("regions", [answer])
    counters = [n for part in parts for key, n in part["statistics"].items() if "nodes" in key]
    facts = [part.get(key) for part in parts for key in ("placements", "lower_bound", "count")]
    return sum(counters), zlib.crc32(json.dumps(facts).encode()), answer["seconds"]


def compare(other_python):
    """The two installs take turns, so that a slow spell of the machine strikes both."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([other_python, __file__], text=True, **pipes) as other:

        def theirs(seed):
            print(seed, file=other.stdin, flush=True)
            return tuple(json.loads(other.stdout.readline()))

        header("Case", "Nodes", "Same nodes, bounds and boards", "Seconds there", "Seconds here")
        for seed, case in enumerate(CASES):
            pairs = [(theirs(seed), outcome(seed)) for _ in range(REPEATS)]
            same = all(there[:2] == here[:2] for there, here in pairs)
            fastest = (min(run[2] for run in runs) for runs in zip(*pairs, strict=True))
            row(case, pairs[0][1][0], "yes" if same else "NO", *fastest)


if __name__ == "__main__":
    if sys.argv[1:]:
        compare(sys.argv[1])
    else:
        for line in sys.stdin:
            print(json.dumps(outcome(int(line))), flush=True)
