"""Writes arrays as an event file."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any, Literal, Self, TypeAlias

from roo import _core
from roo._errors import InvalidError, MismatchError
from roo._progress import Progress
from roo._stream import STEP_BYTES, Stream

Compression: TypeAlias = Literal["zstd", "deflate", "none"]


def write(
    path: str | os.PathLike[str],
    streams: Mapping[str, Any],
    *,
    like: Stream | None = None,
    compression: Compression = "zstd",
    replace: bool = False,
) -> None:
    """Writes arrays as an event file, which has its name only once it is whole.

    >>> busy = events.select(where="len(Jet) > 2")
    >>> score = model(busy.arrays(["Jet.pt"]))
    >>> roo.write("score.h5", {"Scores": {"score": score}}, like=busy)

    Args:
        streams: For each stream, its branches: a dict of Awkward or NumPy arrays, an
            Awkward Array of records, or a pandas frame.
        like: The events that the arrays are about, in their order. The file then pairs
            with that stream's files, in Python, commands and jobs.
        replace: Whether it may take the place of an existing file.
    """
    with Writer(path, like=like, compression=compression, replace=replace) as writer:
        writer.append(streams)


class Writer:
    """Like `roo.write`, a step at a time.

    >>> with roo.Writer("score.h5", like=events) as writer:
    ...     for block in events.iterate(["Jet"]):
    ...         writer.append({"Scores": {"score": model(block)}})

    Leaving the `with` completes the file. After an exception there is none.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        like: Stream | None = None,
        compression: Compression = "zstd",
        replace: bool = False,
    ) -> None:
        if not isinstance(like, Stream | None):
            raise TypeError("like takes a stream, such as events.select(where=...)")
        self._path = os.path.join(os.getcwd(), os.path.expanduser(path))
        self._wants_progress = None if like is None else like._files._opening.progress
        parent = None if like is None else (like._data, like._selection)
        self._core = _core.Writer(self._path, parent, compression, replace)
        self._is_closed = False

    def append(self, streams: Mapping[str, Any]) -> None:
        """Adds events to `streams`, whose branches and types the first call sets.

        After a failure the file is abandoned.
        """
        try:
            with Progress(
                os.path.basename(self._path), self._wants_progress
            ) as progress:
                for name, branches in streams.items():
                    self._append(name, branches, progress)
        except BaseException:
            self._core.abandon()
            raise

    def _append(self, stream: str, branches: object, progress: Progress) -> None:
        from roo import _awkward

        place = f"{self._path}, stream {stream}"
        arrays = _awkward.as_branches(branches)
        if not arrays:
            raise InvalidError(f"{place}: give its branches as {{name: array}}")
        lengths = {name: len(array) for name, array in arrays.items()}
        count = max(lengths.values())
        if any(length != count for length in lengths.values()):
            raise MismatchError(f"{place}: the branches differ in length: {lengths}")
        size = sum(array.nbytes for array in arrays.values())
        step = max(count * STEP_BYTES // max(size, 1), 1)
        for start in range(0, max(count, 1), step):
            parts = [
                (name, _awkward.take_apart(array[start : start + step]))
                for name, array in arrays.items()
            ]
            self._core.append(stream, parts)
            progress(min(start + step, count), count)

    def close(self) -> None:
        """Completes the file, and gives it its name."""
        if not self._is_closed:
            self._core.close()
            self._is_closed = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        if kind is None:
            self.close()
        else:
            self._core.abandon()
