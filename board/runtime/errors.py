"""The two ways in which the package refuses to answer."""


class InputError(ValueError):
    """Bad input. The message is one line that names the cause and the cure."""


class SoundnessError(RuntimeError):
    """A method's answer failed the independent check. This is a bug, never the user's fault."""
