"""The two ways in which the package refuses to answer, and the way in which it warns."""

import logging

OUT_OF_MEMORY = "this machine's memory ran out; lower --memory"


class InputError(ValueError):
    """Bad input. The message is one line that names the cause and the cure."""


class SoundnessError(RuntimeError):
    """A method's answer failed the independent check. This is a bug, never the user's fault."""


class Doubt(str):
    """A note on a reading that may be wrong. Solving refuses with the same words."""


def warn(text: str) -> None:
    """Tell of a side failure, after which the work goes on."""
    logging.getLogger("e2exact").warning("warning: %s", text)
