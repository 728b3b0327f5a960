"""The beam in waves: a beam that is wider than memory, which any number of workers can share.

Once a beam knows its threshold at each depth, a state's fate depends on no other state. So the
states need not be held side by side: they can be searched depth first, in small chunks that stay in
the processor's cache, and on any machine. What is left to do is to learn the thresholds.

The cells are cut into *stretches*. At the end of a stretch the best states are stored compactly, as
many as memory allows, and they are called a *layer*. A *wave* carries a random part of one layer
through the next stretch. It counts the ranks that it meets, and the counts of all the waves so far
set the thresholds of the next one.

Waves that ran from the first cell to the last would lose in two ways. A lucky wave would swell
under thresholds that it had not raised yet. And the luckiest wave would get only the width that the
waves before it had earned. A stretch ends before one wave's luck has grown that far, and the next
stretch gives the whole width to the best states, whichever wave found them.

It reads best in this order:

    search.py       the stretches, and what goes into each wave
    thresholds.py   how the counts of ranks give the thresholds
    wave.py         one wave, as a worker runs it
    descent.py      its kernel, which runs the beam's kernel depth first
    paths.py        the compact form of a list of states
    layer.py        the best states at the end of a stretch, within a fixed memory
    tuning.py       the figures that all this depends on
"""
