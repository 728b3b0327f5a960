"""The one beam search: good fillings of any problem, with no proof.

The beam fills the cells in a fixed order. It holds many partial boards, its *states*, and at each
step keeps those of their children that rank highest. It reads best in this order:

    search.py       the steps, and how a sample finds the rank that enough children reach
    layout.py       a state's bytes, and the tables that the kernel reads
    kernel.py       the inner loops of one step
    lookahead.py    the main term of the rank; `corners.py` and `favours.py` add two more
    tables.py       how a problem is compiled into those tables
    history.py      the tree of moves, from which fillings are read back
    widths.py       how many states the clock can afford
"""
