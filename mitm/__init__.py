"""The bitmask kernels: search within a budget of breaks, meet in the middle, bounds and the beam.

The exact search reads best in this order:

    candidates.py     the pool of pieces as bitmasks
    spread.py         how a budget becomes a limit on each prefix of a cyclic order
    charges.py        which limit each seam meets
    route.py          an order and its limits, compiled for the kernels
    expand.py         the inner loops, from a batch of nodes to their children
    depth_first.py    the search, and how its work is cut into units
    suffix.py         a lower bound from dynamic programming, which `cycle.py` shares among starts
    chains.py         arc consistency along a row, where no break is allowed

Throughout, `side ^ 2` is the side opposite to `side`.
"""
