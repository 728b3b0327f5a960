"""Starts the command, as `e2exact` or as `python -m e2exact`."""

import signal


def main() -> None:
    # The command catches signals once it has loaded. Until then there is nothing to save, so
    # Ctrl-C may simply end the process, where Python's own handler would print a traceback.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    from e2exact.cli import app

    app.main()


if __name__ == "__main__":
    main()
