"""Files that are opened together."""

from __future__ import annotations

import errno
import glob
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from roo import _core, _histograms
from roo._display import Listing, counted
from roo._errors import InvalidError
from roo._stream import Stream

if TYPE_CHECKING:
    import awkward as ak
    from hist import Hist

Path: TypeAlias = str | os.PathLike[str]


def open(
    paths: Path | Iterable[Path],
    *,
    streams: Iterable[str] = (),
    pair: Literal["sync", "position"] | None = None,
    duplicates: Literal["refuse", "drop", "keep"] = "refuse",
    threads: int | None = None,
    progress: bool | None = None,
) -> Files:
    """Opens roo files, ROOT files or Cyclus databases, and reads no events.

    Files that have a stream in common follow each other, and others lie side by side.

    Args:
        paths: One file or several. A name may hold `*`, `?` and `[a-z]`.
        streams: The only streams of the events to look at. The default is all.
        pair: How to pair streams whose events were not born together.
        duplicates: What becomes of events that the files hold more than once.
        threads: How many work. The default is the cores available.
        progress: Whether work of over a second shows a bar. By default it does in a
            terminal or a notebook.
    """
    if threads is not None and threads < 1:
        raise InvalidError("threads must be at least 1")
    given = [paths] if isinstance(paths, str | os.PathLike) else paths
    found = [path for pattern in given for path in _expand(pattern)]
    names = [streams] if isinstance(streams, str) else list(streams)
    return Files(Opening(found, names, pair, duplicates, threads, progress))


def _expand(pattern: Path) -> list[str]:
    path = os.path.expanduser(pattern)
    is_name = os.path.lexists(path) or not glob.has_magic(path)
    found = [path] if is_name else sorted(glob.glob(path, recursive=True))
    if not found:
        raise FileNotFoundError(errno.ENOENT, "no file matches", path)
    # Files are opened again later, perhaps from another folder or process.
    return [os.path.join(os.getcwd(), path) for path in found]


@dataclass(frozen=True)
class Opening:
    """All that is needed to open the same files again."""

    paths: list[str]
    streams: list[str]
    pair: str | None
    duplicates: str
    threads: int | None
    progress: bool | None


class Files(Mapping[str, Stream]):
    """What `roo.open` gives: the streams of some files, or their tables, by name.

    There is nothing to close. A pickle holds the files' names and the options.
    """

    def __init__(self, opening: Opening) -> None:
        self._opening = opening
        self._core = _core.Files(opening)
        self._entries = dict(self._core.streams())
        self._opened: dict[str, _core.Data] = {}

    def __getitem__(self, name: str) -> Stream:
        """The stream `name`, whose entries are then the events."""
        return Stream(self, name)

    def __contains__(self, name: object) -> bool:
        return name in self._entries

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def __reduce__(self) -> tuple[Any, ...]:
        return Files, (self._opening,)

    @property
    def paths(self) -> list[str]:
        """The files, in order."""
        return list(self._opening.paths)

    @property
    def results(self) -> Mapping[str, Hist[Any]]:
        """The stored histograms and sums, each added up over the files."""
        return Results(self._records)

    @property
    def run_records(self) -> Mapping[str, ak.Array]:
        """What jobs recorded about runs: for each name, records of `run` and `value`."""
        from roo import _awkward

        return {name: _awkward.wrap(it) for name, it in self._records.run_records()}

    @property
    def history(self) -> list[dict[str, Any]]:
        """The jobs that led to the files, with their scripts and parameters."""
        return list(json.loads(self._core.history()))

    @cached_property
    def _records(self) -> _core.Records:
        return self._core.records()

    def _data(self, name: str) -> _core.Data:
        if name not in self._opened:
            self._opened[name] = self._core.data(name)
        return self._opened[name]

    def _title(self) -> str:
        first, *others = self._opening.paths
        more = f" and {counted(len(others), 'more file')}" if others else ""
        return os.path.basename(first) + more

    def _listing(self) -> Listing:
        noun = "row" if self._core.is_database else "event"
        rows = [(name, counted(count, noun)) for name, count in self._entries.items()]
        for attribute, names in [
            (".results", self._records.result_names()),
            (".run_records", [name for name, _ in self._records.run_records()]),
        ]:
            rows += [(attribute, ", ".join(names))] if names else []
        return Listing(self._title(), rows)

    def __repr__(self) -> str:
        return self._listing().text()

    def _repr_html_(self) -> str:
        return self._listing().html()

    def _ipython_key_completions_(self) -> list[str]:
        return list(self)


class Results(Mapping[str, "Hist[Any]"]):
    """Stored histograms by name. Each is added up when it is asked for."""

    def __init__(self, records: _core.Records) -> None:
        self._records = records
        self._names = records.result_names()

    def __getitem__(self, name: str) -> Hist[Any]:
        return _histograms.from_uhi(name, self._records.result(name))

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __repr__(self) -> str:
        return f"<results: {', '.join(self._names) or 'none'}>"
