"""The two ways in which the package refuses to answer, and the way in which it warns."""

import logging

OUT_OF_MEMORY = "this machine's memory ran out; lower --memory"


class InputError(ValueError):
    """Bad input. This is a `ValueError`, whose message is one line: the cause, and then the cure.

    Attributes:
        cause: What is wrong.
        cure: What to do about it. This may be empty.
    """

    def __init__(self, cause: str = "", cure: str = "") -> None:
        super().__init__(f"{cause}; {cure}" if cure else cause)
        self.cause = cause
        self.cure = cure

    def at(self, where: str) -> "InputError":
        """The same error, with the file or the line that it is about in front."""
        return InputError(f"{where}: {self.cause}", self.cure)


class SoundnessError(RuntimeError):
    """A method's answer failed the independent check that docs/soundness.md describes.

    This is a `RuntimeError`. It is always a bug in e2exact, and never the user's fault.
    """


class Doubt(str):
    """A note on a reading that may be wrong. Solving refuses with the same words."""


def warn(text: str) -> None:
    """Tell of a side failure, after which the work goes on."""
    logging.getLogger("e2exact").warning("warning: %s", text)
