"""Check a saved e2exact result. Exit 0: it holds; 1: it is false; 2: bad input; 3: a crash."""

import argparse
import hashlib
import json
import os
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed
from math import inf, prod
from pathlib import Path
from typing import Any

if __name__ == "__main__":  # Python's own exit code for a crash, in an import too, would be 1.
    sys.excepthook = lambda *crash: (sys.__excepthook__(*crash), os._exit(3))  # type: ignore
    signal.signal(signal.SIGINT, lambda *_: os._exit(130))

import numpy as np
from numba import njit
from numba.cpython.unsafe.numbers import trailing_zeros

OFFICIAL = "7bb86f861172b350f1da36c96f52d89a024eb31ac5d09c678ff6408b61221906"
SIZES = (2**9, 2**13, 2**17, 2**19, 2**23)  # Entries of one table. The next is used if it pays.
MEMORY, ENDLESS = 2**30, 2**62  # The most bytes in the tables of one start; no limit.
OPPOSITE, BITS = [2, 3, 0, 1], [1, 2, 4, 8]  # Sides run N, E, S, W. Colour 0 is rim or nothing.


class BadFile(Exception): ...  # The file or the arguments are not what the format says.


class FalseClaim(Exception): ...  # The file is well formed, and wrong.


def need(condition: object, message: str, fault: type[Exception] = BadFile) -> None:
    if not condition:
        raise fault(message)


def integers(values: Any, name: str, low: int = 0, high: float = inf, n: int = -1) -> Any:
    shaped = isinstance(values, list) and n in (-1, len(values))
    need(shaped and all(type(v) is int and low <= v <= high for v in values), f"bad {name}")
    return values


class Problem:  # Fill `cells` from `pool`. A placement is 4 * piece + turns, or -1 if empty.
    def __init__(self, document: Any) -> None:
        get, lists = document.get, ("cells", "pinned", "pool")
        self.width, self.height = w, h = integers([get("width"), get("height")], "size", 1, 128)
        self.size = size = w * h
        need(isinstance(get("pieces"), list) and len(get("pieces")) == size, "bad pieces")
        pieces = [integers(piece, "pieces", 0, 255, 4) for piece in get("pieces")]
        turned = [piece[-turns:] + piece[:-turns] for piece in pieces for turns in range(4)]
        self.looks = np.array([*turned, [1] * 4, [0] * 4], np.uint8)  # -2 stands for any piece.
        grid = np.pad(np.arange(size).reshape(h, w), 1, constant_values=-1).ravel()
        self.around = grid[np.argwhere(grid >= 0) + np.r_[-w - 2, 1, w + 2, -1]]  # -1 is outside.
        self.before = integers(get("placements_before"), "input board", -1, 4 * size - 1, size)
        need(self.legal(self.before), "the input board repeats a piece or misplaces the rim")
        self.cells, self.pinned, self.pool = (integers(get(x), x, 0, size - 1) for x in lists)
        need(all(len(set(x)) == len(x) for x in map(get, lists)), "a cell or piece is listed twice")
        self.frozen = self.filled([-1] * len(self.cells))
        need(all(self.frozen[cell] >= 0 for cell in self.pinned), "a clue is free or empty")
        self.available = set(range(size)) - {placement // 4 for placement in self.frozen}
        need(self.available.issuperset(self.pool), "the pool holds a frozen piece")
        self.pins, self.bans = (list[Any]() if get(x) is None else get(x) for x in ("pins", "bans"))
        need(isinstance(self.pins, list) and isinstance(self.bans, list), "bad pins or bans")
        bans = [[*b[:2], 0] if isinstance(b, list) and b[2:] == [None] else b for b in self.bans]
        self.rules = [integers(rule, "rule", n=3) for rule in self.pins + bans]  # Null is 0 here.
        need(all(c in self.cells and p < size and r < 4 for c, p, r in self.rules), "bad rule")

    def allows(self, cells: Any, placements: Any) -> Any:  # By the rules: the pins and the bans.
        allowed, looks = np.full(np.broadcast(cells, placements).shape, True), self.looks
        for i, (cell, piece, turns) in enumerate(self.pins + self.bans):
            here, named = np.equal(cells, cell), np.equal(np.floor_divide(placements, 4), piece)
            hit = named & (turns is None or (looks[placements] == looks[4 * piece + turns]).all(1))
            allowed &= np.where(here, hit, ~named) if i < len(self.pins) else ~(here & hit)
        return allowed

    def legal(self, board: list[int]) -> bool:
        outward = ((self.looks[board] == 0) == (self.around < 0))[np.array(board) >= 0]
        return bool(outward.all()) and len({p // 4 for p in board if p >= 0}) == len(outward)

    def filled(self, filling: list[int]) -> list[int]:
        return [*dict([*enumerate(self.before), *zip(self.cells, filling, strict=True)]).values()]

    def score(self, board: list[int]) -> Any:  # Matches; breaks and seams at free cells; letters.
        near, far = self.looks[board], self.looks[np.array([*board, -1])[self.around], OPPOSITE]
        free = np.isin(self.around, self.cells) | np.isin(np.c_[: self.size], self.cells)
        sides = (near > 0) & (far > 0) & np.array([near == far, free & (near != far), free])
        letters = (near + ord("a")).tobytes().decode() if near.max() < 26 else None
        return *(sides.sum((1, 2)) // 2).tolist(), letters  # Two sides to a seam.


@njit(nogil=True)
def relax(best: Any, rows: Any, ahead: Any, rows_ahead: Any, costs: Any) -> None:
    for option, cost in enumerate(costs):
        np.minimum(best[rows[option]], ahead[rows_ahead[option]] + cost, best[rows[option]])


@njit(nogil=True)
def walk(pool: Any, route: Any, job: Any, stop: Any, chosen: Any, total: Any) -> tuple[int, bool]:
    looks, digits, digit, fits, first_copies, misses, copies, factors = pool
    gains, kinds, facing, older, own, offsets, needs = route
    split, share, shares, allowance, counting, options = job
    n, words, product, top, nodes, seen = len(gains), len(first_copies), total.copy(), 1, 0, 0
    free, stack = np.empty((n + 1, words), np.int64), np.empty((options + 2, 3), np.uint32)
    shown = np.arange(-4 * n, 256).astype(np.uint8)  # Four sides a position, then each colour.
    stack[0, 0] = stack[0, 1] = stack[0, 2] = 0
    while top and nodes < allowance and not stop[0]:
        top, nodes = top - 1, nodes + 1
        d, option, spare = stack[top, 0], stack[top, 1], stack[top, 2]  # d cells are filled.
        seen += d == split  # At this depth, enter only the nodes numbered `share` modulo `shares`.
        if d == split and seen % shares != share:
            continue
        for word in range(words):
            free[d, word] = free[d - 1, word] if d else first_copies[word]
        if d:  # Take the piece's four bits away, and offer its next copy, if it has one.
            chosen[d - 1], bit = option, option & ~3
            free[d, bit >> 6] &= ~(15 << (bit & 63))
            free[d, (bit + 4) >> 6] |= 15 * (copies[bit >> 2] > 1) << ((bit + 4) & 63)
            for side in range(4):
                shown[4 * (d - 1) + side] = looks[option, side]
        if d == n and not counting:
            return nodes, True  # `chosen` holds a filling.
        if d == n:  # Add the product of the pieces' factors to `total`, in base 256.
            product[:], product[0] = 0, 1
            for placed in chosen:
                carry, factor = 0, factors[placed >> 2]
                for i in range(len(product) if factor > 1 else 0):
                    carry, product[i] = divmod(product[i] * factor + carry, 256)
            total += product
            continue
        room, key = spare + gains[d], offsets[d]  # The *spare*: a prefix's limit less its breaks.
        for k in range(6):
            key += digit[shown[older[d, k, 0]]] * older[d, k, 1]
        for word in range(kinds[d, 1], kinds[d, 2]):  # A bit for each option that breaks a side.
            a, b = misses[shown[facing[d, 0]], 0, word], misses[shown[facing[d, 1]], 1, word]
            c, e = misses[shown[facing[d, 2]], 2, word], misses[shown[facing[d, 3]], 3, word]
            bits = fits[kinds[d, 0], word] & free[d, word]
            if room < 2:  # A short cut: drop those with two breaks, or with one.
                bits &= ~(a & b | c & e | (a | b) & (c | e)) if room else ~(a | b | c | e)
            while bits:
                bit = trailing_zeros(bits)  # type: ignore[call-arg]
                child, entry, bits = np.uint32(64 * word + bit), key, bits ^ 1 << bit
                left = room - (a >> bit & 1) - (b >> bit & 1) - (c >> bit & 1) - (e >> bit & 1)
                for side in range(4):
                    entry += digits[child, side] * own[d, side]
                stack[top, 0], stack[top, 1], stack[top, 2] = d + 1, child, left
                top += left >= needs[entry]
    return -1 if top else nodes, False  # The nodes visited, or -1 if cut short.


def read_plan(problem: Problem, budget: int, plan: Any) -> tuple[list[int], list[int]]:
    cells, n, width, parts = problem.cells, len(problem.cells), problem.width, max(budget, 0) + 1
    if plan is None:  # Order and weights of a scan along the longer side, in budget + 1 parts.
        wide = len({cell % width for cell in cells}) > len({cell // width for cell in cells})
        order = sorted(cells, key=lambda cell: (cell % width if wide else 0, cell))
        return order, [i * parts // n - (i - 1) * parts // n for i in range(n)]
    need(isinstance(plan, dict) and type(plan.get("budget")) is int, "bad plan")
    need(sorted(integers(plan.get("order"), "plan order")) == sorted(cells), "bad plan order")
    need(any(integers(plan.get("weights"), "plan weights", n=n)) or not n, "bad plan weights")
    return plan["order"], plan["weights"]


class Search:  # Each filling within `budget` lies in one of `units`; if counting, in just one.
    def __init__(self, problem: Problem, budget: int, plan: Any, counting: bool = False, **kw: Any):
        n, trial, never = len(problem.cells), kw.get("trial", 2**22), bytearray(1)
        self.problem, self.counting, self.budget = problem, counting, min(budget, 4 * n)
        self.sizes = [min(size, MEMORY // (n + 1)) for size in kw.get("sizes", SIZES)]
        self.order, self.weights = read_plan(problem, self.budget, plan)
        # Cycle lemma: charge each seam to one of its free cells, and read the order as a cycle.
        # Start after the peak of the running sum of (charge - budget * weight / all weight). The
        # whole sum is at most 0, so every prefix's is; and a prefix's breaks are all charged to it.
        # If that start has no weight, it has no charge, and the next one follows a peak too.
        starts = [i for i, weight in enumerate(self.weights) if weight] or [0]
        if counting or budget == 0:  # One start, with the whole budget from its first cell on.
            starts, self.weights = starts[:1], [int(i == starts[0]) for i in range(n)]
        self.lock, self.shares = threading.Lock(), kw.get("shares", 256)
        self.ready, self.known, self.jobs = dict[int, Any](), dict[int, Any](), list[Any]()
        for start in starts if budget >= 0 and self.read_pool() else []:
            if (trial := trial - 1000 * n) > 0:  # A start that a short trial settles is one unit.
                route = self.route(start, self.sizes[0], never)
                nodes, self.known[start] = self.walk(route, never, (0, 0, 1, trial))
                trial = trial - nodes if nodes >= 0 else 0
            self.jobs += [(start, i) for i in range(1 if self.known.get(start) else self.shares)]
        self.units = len(self.jobs)

    def read_pool(self) -> bool:  # A piece or cell that a rule names is a *kind* of its own.
        problem, turned = self.problem, self.problem.looks[:-2].reshape(-1, 4, 4)
        # Copies are used in order, and like rotations once. A count multiplies both back.
        ruled, own = {c for c, _, _ in problem.rules}, {p: p + 1 for _, p, _ in problem.rules}
        ranked = sorted(((min(map(bytes, turned[p])), own.get(p, 0)), p) for p in problem.pool)
        pieces, last = [p for _, p in ranked], {name: i for i, (name, _) in enumerate(ranked)}
        copies = np.array([last[name] - i + 1 for i, (name, _) in enumerate(ranked)], np.int64)
        self.options = np.arange(4 * problem.size).reshape(-1, 4)[pieces].ravel()  # Placements.
        looks, alike = problem.looks[self.options], (turned == turned[:, :1]).all(2).sum(1)[pieces]
        names = [16 + c if c in ruled else (a < 0) @ BITS for c, a in enumerate(problem.around)]
        _, cells, self.kinds = np.unique(names, return_index=True, return_inverse=True)
        self.fits = problem.allows(np.c_[cells], self.options) & (np.c_[:4] < 4 // alike).T.ravel()
        self.fits &= (looks == 0) @ BITS == np.c_[(problem.around[cells] < 0) @ BITS]  # The rim.
        frame = set(looks[(np.roll(looks, 1, 1) == 0) | (np.roll(looks, -1, 1) == 0)].flat)
        digit, colours = np.zeros(256, np.uint8), np.c_[: int(problem.looks.max()) + 1][:, None]
        for group in (frame - {0}, set(looks.flat) - frame - {0}):  # Tables see colours as digits.
            digit[sorted(group)] = range(len(group))  # Sharing a digit can only hide a break.
        self.spans = (self.fits[:, :, None] * digit[looks]).max(1, initial=0).astype(int) + 1
        sets = self.fits, (np.roll(copies, 1) == 1).repeat(4), (colours != looks.T) & (colours > 0)
        padded = (np.insert(x, [len(looks)] * (64 - len(looks) % 64), 0, -1) for x in sets)
        bits = [np.packbits(x, -1, "little").copy().view("<i8") for x in padded]  # 64 to a word.
        self.words = np.c_[: len(cells), (on := bits[0] != 0).argmax(1), on.cumsum(1).argmax(1) + 1]
        self.pool = looks, digit[looks], digit, *bits, copies, (factors := copies * alike)
        self.length = 1 + len(self.order) * int(factors.max(initial=1) - 1).bit_length() // 8
        wanted, suited = self.kinds[self.order], self.fits.reshape(len(cells), -1, 4).any(2)
        self.job = int(self.counting), int(self.fits.sum(1)[wanted].sum())  # The most on the stack.
        return all((~suited @ suited.T == 0)[:, wanted].sum(1) <= suited.sum(1))  # Hall's test.

    def route(self, start: int, size: int, stop: bytearray) -> Any:  # None if stopped.
        """Table d gives, by the digits on some seams that leave positions 0 to d, a spare needed to
        keep all later limits; the last is 0. The option at d adds the gain, pays its breaks and
        must leave what table d asks; so table d - 1 may ask the least (breaks + table d - gain).
        Reusing pieces, ignoring a seam, taking its best digit and clipping only ask for less."""
        problem, order, n = self.problem, self.order[start:] + self.order[:start], len(self.order)
        weights = np.cumsum(np.array(self.weights[start:] + self.weights[:start], object))
        gains = np.diff([0] + [self.budget * weight // weights[-1] for weight in weights])
        position, kinds = np.full(problem.size + 1, n), self.kinds[order]
        position[order], words = range(n), self.words[kinds].astype(np.uint32)
        across = position[around := problem.around[order]]  # Seam 4 * d + s leaves d by side s.
        fixed = problem.looks[np.array([*problem.frozen, -1])[around], OPPOSITE]
        facing = np.where(across < np.c_[:n], 4 * across + OPPOSITE, fixed.astype(int) + 4 * n)
        own, older = np.zeros((n, 4), np.uint32), np.zeros((n, 6, 2), np.uint32)
        needs, offsets, end = np.empty(n * size, np.uint8), np.zeros(n, np.uint32), 0
        span, table, keys = self.spans[kinds].ravel().tolist(), np.zeros((), np.uint8), list[int]()
        for d, gain in reversed(list(enumerate(gains.clip(0, 100).astype(np.uint8)))):
            if stop[0]:
                return None
            axes, offsets[d], end = sorted(keys), end, end + table.size  # The table's seams.
            needs[end - table.size : end] = table.ravel()
            for k, (seam, stride) in enumerate(zip(axes, table.strides, strict=True)):
                own[d, seam % 4] += stride if seam // 4 == d else 0
                older[d, k] = seam, stride if seam // 4 < d else 0
            met = [seam for seam in facing[d].tolist() if d - 20 <= seam // 4 < d]  # Short ones.
            keys = (met + [seam for seam in keys if seam // 4 < d])[:6]  # Those met soonest.
            keys = [s for i, s in enumerate(keys, 1) if prod(span[k] for k in keys[:i]) <= size]
            met, kept = [s for s in met if s in keys], [s for s in axes if s in keys]
            table = table.min(tuple(k for k, s in enumerate(axes) if s // 4 < d and s not in keys))
            ahead = np.reshape(table, (prod(span[seam] for seam in kept), -1)).T.copy()
            best = np.full([span[seam] for seam in met + kept], 200, np.uint8)  # Digits < spans.
            looks, digits = (array[self.fits[kinds[d]]] for array in self.pool[:2])
            shape = [span[seam] if seam in met else 1 for seam in facing[d].tolist()]
            rows = np.ravel_multi_index(tuple(digits.T), shape, "clip")  # Merges digits, at worst.
            costs = ((looks != fixed[d]) & (fixed[d] > 0)).sum(1, np.uint8)
            relax(best.reshape(-1, ahead.shape[1]), rows, ahead, digits @ own[d], costs)
            for axis in range(len(met)):  # Or the option shows another digit here, for one break.
                np.minimum(best, best.min(axis, keepdims=True) + 1, out=best)
            table = (best.clip(gain, np.uint8(100)) - gain).transpose(np.argsort(met + kept)).copy()
        return position[problem.cells], gains, words, np.uint32(facing), older, own, offsets, needs

    def walk(self, route: Any, stop: bytearray, part: tuple[int, ...]) -> tuple[int, Any]:
        chosen, total = np.zeros(len(self.order), np.int64), np.zeros(self.length, np.int64)
        nodes, found = walk(self.pool, route[1:], part + self.job, np.asarray(stop), chosen, total)
        filling = self.options[chosen[route[0]]].tolist() if found else None
        count = sum(digit << 8 * i for i, digit in enumerate(total.tolist()))
        return nodes, None if nodes < 0 else (count, filling)

    def prepare(self, start: int, stop: bytearray) -> Any:  # By node counts, so machines agree.
        for size, larger in zip(self.sizes, [*self.sizes[1:], 0], strict=True):
            route, split, nodes, n = self.route(start, size, stop), 0, 0, len(self.order)
            while not stop[0] and split < n and nodes < 16 * self.shares:
                split = min(n, split + 1 + split // 16)
                nodes = self.walk(route, stop, (split, -1, 1, ENDLESS))[0]
            if stop[0] or self.walk(route, stop, (split, 0, 31, n * larger // 200))[1]:
                break  # A sample, one part in 31, says that larger tables would not pay.
        return None if stop[0] else (route, split)

    def run(self, unit: int, stop: bytearray) -> tuple[int, list[int] | None] | None:
        start, share = self.jobs[unit]
        if not (answer := self.known.get(start)):
            with self.lock:  # Keep the tables of the start before too, for stragglers.
                if not (ready := self.ready.get(start)):
                    self.ready = dict(list(self.ready.items())[-1:])
                    self.ready[start] = ready = self.prepare(start, stop)
            answer = ready and self.walk(ready[0], stop, (ready[1], share, self.shares, ENDLESS))[1]
        return None if stop[0] else answer  # The unit's count; or a filling, if it has one.


def read_claim(document: Any) -> tuple[Problem, int, Any, Any]:  # And check all but the search.
    problem, get, names, cap = Problem(document), document.get, {0: 0}, document.get("max_breaks")
    cells, width, _ = problem.cells, problem.width, read_plan(problem, 0, get("plan"))
    renamed = bytes(names.setdefault(c, len(names)) for piece in get("pieces") for c in piece)
    official = width == 16 and hashlib.sha256(renamed).hexdigest() == OFFICIAL
    (rows, columns), full = np.divmod(cells or [0], width), problem.filled([-2] * len(cells))
    box = f"rows {min(rows)}-{max(rows)}, columns {min(columns)}-{max(columns)}"
    box = box if (np.ptp(rows) + 1) * (np.ptp(columns) + 1) == len(cells) else f"cells {cells}"
    clues = [f"piece {problem.before[c] // 4 + 1} at {divmod(c, width)}" for c in problem.pinned]
    print(f"Set: {'the official Eternity II' if official else 'other'}, {problem.height}x{width}.")
    print(f"Free: {box}. Pool: {len(problem.pool)} pieces. Clues: {', '.join(clues) or 'none'}.")
    print(f"Pins: {problem.pins}. Bans: {problem.bans}. Each is [cell, piece from 0, turns].")
    withheld = sorted(piece + 1 for piece in problem.available.difference(problem.pool))
    need(not withheld, f"the pool withholds the available pieces {withheld}", FalseClaim)
    if "at_least" in document:
        need(get("target") is None and get("score_bound") is None, "mixed claims")
        [cap] = integers([cap or 0], "max_breaks", 0, inf if get("format_version") == 2 else 0)
        counts = integers([get("at_least")] + [get("count")] * (get("count") is not None), "count")
        print(f"Claim: {counts[-1]}{' or more' * (not counts[1:])} fillings within {cap} breaks.")
        return problem, cap, get("plan"), (max(counts), min(counts[1:] or [inf]))
    bound, cap = integers([get("lower_bound"), ENDLESS if cap is None else cap], "bound")
    print(f"Claim: no filling has fewer than {bound} breaks on the seams that touch a free cell.")
    best = problem.score(problem.frozen)[0] + (seams := problem.score(full)[2]) - bound  # At most.
    follows = (stated := get("score_bound")) is None or (type(stated) is int and stated >= best)
    need(follows, f"score_bound should be null or a whole number of at least {best}", FalseClaim)
    if (target := get("target")) is not None:
        need(type(target) is int and cap == bound == 0 and get("placements") is None, "bad target")
        print(f"Claim: no filling scores {target}, even without a break.")
        need(best < target, f"a filling without a break would score {best}", FalseClaim)
    found: Any = None, None, None, "infeasible" if target or bound > min(cap, seams) else "unknown"
    if (board := get("placements")) is not None:
        integers(board, "board", -1, 4 * problem.size - 1, problem.size)
        kept = board == problem.filled([max(board[c], 0) for c in cells]) and problem.legal(board)
        need(kept and all(problem.allows(range(len(board)), board)), "illegal filling", FalseClaim)
        score, breaks, _, letters = problem.score(board)
        need(bound <= breaks, f"the file's own filling has {breaks} breaks: {letters}", FalseClaim)
        found = score, breaks, letters, "optimal" if bound == breaks else "bounded"
        print(f"The file's board has {breaks} such breaks, and scores {score}.")
    for name, value in zip(("score", "breaks", "board_edges", "status"), found, strict=True):
        need(get(name) == value, f"{name} should be {value}", FalseClaim)
    return problem, bound - 1, get("plan"), None


def read_claims(document: Any) -> list[tuple[Problem, int, Any, Any]]:
    get, new = document.get if isinstance(document, dict) else {}.get, ("pins", "bans", "target")
    need(type(version := get("format_version")) is int and version in (1, 2), "bad format_version")
    need(version == 1 or "board_before" not in document, "a compact report: run e2exact certify")
    parts = document.get("regions") if "board_before" in document else document.get("proved", [])
    need(isinstance(parts, list) and all(isinstance(p, dict) for p in parts), "bad regions")
    kinds = {"lower_bound", "status", "proved"}, {"at_least", "count"}, {"board_before", "verdict"}
    need(all(sum(any(k & set(d)) for k in kinds) < 2 for d in (document, *parts)), "mixed claims")
    added = [d.get(key) for d in (parts if version == 2 else [document, *parts]) for key in new]
    need(all(x in (None, []) for x in added), "pins, bans and target need a version 2 result")
    if not isinstance(source := get("board_before"), dict):
        claims, own = [read_claim(document)], ("cells", "breaks", "plan", "score_bound", *new)
        for part in parts:  # A builder's regions: each is optimal on the final board, rules aside.
            region = document | {k: part.get(k) for k in own} | {"pool": [], "status": "optimal"}
            region |= {"placements_before": get("placements"), "lower_bound": region["breaks"]}
            claims.append(read_claim(region | {"pool": sorted(Problem(region).available)}))
        return claims
    print(f"Checked: the report's {len(parts)} regions, and that they bear out a negative verdict.")
    print("NOT checked: that they are the halos of its scope; its radii, scores and best board.")
    verdict, claims = document.get("verdict"), [read_claim(part) for part in parts]
    need(verdict in ("rigid", "no-perfect-refill", "improvable", "open"), "bad verdict")
    for part, (problem, budget, _, counts) in zip(parts, claims, strict=True):
        same = all(part[key] == source.get(key) for key in ("width", "pieces", "placements_before"))
        breaks, held = problem.score(problem.before)[1], np.take(problem.before, problem.cells)
        bound = {"rigid": breaks, "no-perfect-refill": breaks > 0 or -1 in held}.get(verdict, 0)
        need(same and not counts and budget >= bound - 1, "the verdict does not follow", FalseClaim)
    return claims


def confirm(problem: Problem, budget: int, plan: Any, counts: Any, threads: int, cut: Any) -> None:
    (least, most), (part, parts), executor = counts or (0, 0), cut, ThreadPoolExecutor(threads)
    search, stop, total = Search(problem, budget, plan, bool(counts)), bytearray(1), 0
    units = range(part - 1, search.units if least or most < inf else 0, parts)
    try:
        answers: Any = as_completed([executor.submit(search.run, unit, stop) for unit in units])
        for done, (count, filling) in enumerate((answer.result() for answer in answers), 1):
            if filling is not None:
                _, breaks, _, letters = problem.score(board := problem.filled(filling))
                raise FalseClaim(f"a filling has {breaks} breaks: {letters}, placements {board}")
            if least <= (total := total + count) and most == inf and parts == 1:
                break
            if len(units) > 99 and 100 * done % len(units) < 100:
                print(f"{done} of {len(units)} units", file=sys.stderr)
    finally:
        stop[0] = 1
    print(f"Counted {total} fillings." if counts else f"None found below {budget + 1} breaks.")
    need(total <= most and (parts > 1 or total >= least), "the count is wrong", FalseClaim)


def main(arguments: list[str] | None = None) -> int:
    parser: Any = argparse.ArgumentParser(description=__doc__)
    parser.error = lambda message: need(False, message)
    parser.add_argument("result", type=Path)
    parser.add_argument("--threads", type=int, default=os.cpu_count() or 1, metavar="N")
    parser.add_argument("--part", default="1/1", metavar="I/N", help="search only part I of N")
    try:
        options = parser.parse_args(arguments)
        part, _, parts = (int(x) if x.isdecimal() else 0 for x in options.part.partition("/"))
        need(1 <= part <= parts and options.threads > 0, "bad --part I/N or --threads N")
        for claim in read_claims(json.loads(options.result.read_bytes())):
            confirm(*claim, options.threads, (part, parts))
    except (BadFile, OSError, ValueError, RecursionError) as error:
        print("e2check: cannot check:", *str(error).splitlines(), file=sys.stderr)
        return 2
    except FalseClaim as error:
        print(f"FALSE: {error}")
        return 1
    print("CONFIRMED." if parts == 1 else f"Part {part}/{parts} holds. The claim needs all parts.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
