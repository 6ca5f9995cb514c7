"""The `roo` command."""

import signal
import sys

from roo import _core


def main() -> None:
    """Runs the command with this process's arguments, and exits."""
    # Python's own handler only takes note, for Python code that will not run.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    # -P keeps the current folder's Python files from being imported.
    again = ["-P", "-m", "roo"]
    sys.exit(_core.run_command(["roo", *sys.argv[1:]], sys.executable, again))


if __name__ == "__main__":
    main()
