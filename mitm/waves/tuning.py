"""What the scores and the speed of waves depend on. All were tuned on the official set."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class WaveTuning:
    # Stretches
    opening: int = 6  # cells that a plain beam fills first, so that there are states to deal out
    opening_growth: float = 4.0  # of the width, for each cell after the opening
    # A stretch has so many cells, and so many more for each factor e by which the beam is wider
    # than a layer. A narrow layer loses good states, and a long stretch has poor thresholds.
    stretch: int = 24
    stretch_per_log: float = 12
    # Beside a layer that is narrower than the beam, the width changes by this factor a cell.
    # Further states would come from too far below the layer's, or could not climb into it.
    taper: float = 2.0
    final_states: int = 4096  # the full boards that are worth storing

    # Layers
    block: int = 256  # the most states that are dealt out together; a block starts with a full path
    least_blocks: int = 1024  # or else the first waves would be a poor sample
    surplus: float = 1.3  # states that waves send for each that a layer holds
    kept_when_full: float = 0.85

    # Thresholds
    pilot_share: float = 1 / 128  # of the width, for the plain beam that gives the first thresholds
    narrowest_pilot: int = 256
    widest_pilot: int = 8192  # and the width of the opening
    margin: float = 0.15  # ranks are counted this far below a threshold, so that it can fall

    # Waves
    chunk: int = 256  # states of one depth in the kernel; a stretch of these fits the cache
    nodes_per_state: float = 4.0  # only the magnitude matters
    least_nodes: int = 2**18  # of a wave, which costs a fixed time to start and to enter
    overrun: float = 2.5  # a wave hands back what is left after this multiple of its planned nodes


TUNING = WaveTuning()
