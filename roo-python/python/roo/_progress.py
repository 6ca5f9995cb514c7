"""The progress bar of long work."""

import sys
import time
from typing import Any, Self

DELAY = 1.0
"""The seconds that work takes before it gets a bar."""


class Progress:
    """Takes the events that are done and the number of all. Leaving it removes the bar."""

    def __init__(self, title: str, wanted: bool | None) -> None:
        self._title = title
        self._is_wanted = _is_watched() if wanted is None else wanted
        self._due = time.monotonic() + DELAY
        self._bar: Any = None

    def __call__(self, done: int, total: int) -> None:
        if self._bar is not None:
            self._bar.total = total
            self._bar.update(done - self._bar.n)
        elif self._is_wanted and time.monotonic() >= self._due:
            from tqdm import tqdm

            # A monitor is a thread, which would outlive the work.
            bar = type("Bar", (tqdm,), {"monitor_interval": 0})
            style = {"unit": "", "unit_scale": True, "leave": False}
            self._bar = bar(desc=self._title, initial=done, total=total, **style)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._bar is not None:
            self._bar.close()


def _is_watched() -> bool:
    shell = (ipython := sys.modules.get("IPython")) and ipython.get_ipython()
    return hasattr(shell, "kernel") or bool(sys.stderr and sys.stderr.isatty())
