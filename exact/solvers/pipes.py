"""A pipe that a child process can be given, and that a solver's C code can write to as a file."""

import multiprocessing
import os
import sys
from typing import Any, Literal


def byte_pipe() -> tuple[Any, Any]:
    """Return the end to read from and the end to write to. Each must be closed."""
    if sys.platform == "win32":
        import _winapi
        from multiprocessing.connection import PipeConnection

        # The pipes of `multiprocessing` carry messages there, which C's file functions cannot read.
        reading, writing = _winapi.CreatePipe(None, 0)
        return PipeConnection(reading, writable=False), PipeConnection(writing, readable=False)
    # The pipe runs both ways, since the solver opens its log for reading too.
    return multiprocessing.Pipe(duplex=True)


def open_end(end: Any, mode: Literal["rb", "wb"]) -> Any:
    """Open one end as a file. Closing that file leaves the end open."""
    number = end.fileno()
    if sys.platform == "win32":
        import msvcrt

        # On Windows the number is a handle, which is not yet a file descriptor.
        number = msvcrt.open_osfhandle(number, os.O_RDONLY if mode == "rb" else os.O_WRONLY)
    return open(number, mode, closefd=False)
