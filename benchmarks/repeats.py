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


def outcomes():
    for seed, (function, source, options, nodes) in enumerate(CASES.values()):
        limits = Limits(node_limit=nodes, seed=seed, threads=1)
        runs = [function(source, **options, limits=limits).to_json() for _ in range(3)]
        parts = runs[0].get("regions", runs[:1])
        counters = [n for part in parts for key, n in part["statistics"].items() if "nodes" in key]
        facts = [part.get(key) for part in parts for key in ("placements", "lower_bound", "count")]
        seconds = min(run["seconds"] for run in runs)
        yield sum(counters), zlib.crc32(json.dumps(facts).encode()), seconds


if __name__ == "__main__":
    if not sys.argv[1:]:
        print(json.dumps(list(outcomes())))
        sys.exit()
    theirs = json.loads(subprocess.check_output([sys.argv[1], __file__]))
    header("Case", "Nodes", "Same nodes, bounds and boards", "Seconds there", "Seconds here")
    for case, there, here in zip(CASES, theirs, outcomes(), strict=True):
        row(case, here[0], "yes" if tuple(there[:2]) == here[:2] else "NO", there[2], here[2])
