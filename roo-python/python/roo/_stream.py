"""A stream: its events as arrays, histograms and tables."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Self, TypeAlias, TypeVar, Unpack

from roo import _core, _histograms
from roo._display import Listing, counted
from roo._errors import InvalidError, MismatchError
from roo._histograms import Bins, Fill, Range
from roo._progress import Progress
from roo._selection import Selecting, Selection

if TYPE_CHECKING:
    import awkward as ak
    import pandas as pd
    from hist import Hist

    from roo._files import Files

Columns: TypeAlias = str | Iterable[str] | None
Key = TypeVar("Key")

STEP_BYTES = 64 << 20
"""About the size of a step of `iterate`, and of a batch for Arrow."""


class Stream:
    """The events of a stream, or the rows of a table, in all of some files.

    Nothing is read until arrays or histograms are asked for. Columns and expressions
    may also name the branches of the streams that lie beside this one. A stream can be
    pickled, which keeps the names of its files and its selection.
    """

    def __init__(self, files: Files, name: str) -> None:
        self._files = files
        self._name = name
        self._positions = files._data(name).positions
        self._selection = Selection(0, self._positions)
        self._columns: list[str] | None = None
        self._len: int | None = None

    @property
    def name(self) -> str:
        """The stream's name."""
        return self._name

    @property
    def fields(self) -> list[str]:
        """The names of the columns that `arrays()` gives."""
        return [name for name, _ in self._described()]

    @property
    def type(self) -> ak.types.ArrayType:
        """The type of `arrays()`. After a `where`, finding its length takes a pass."""
        import awkward as ak

        from roo import _awkward

        record = _awkward.wrap(self._collector().empty()).type.content
        return ak.types.ArrayType(record, len(self))

    def __len__(self) -> int:
        """The number of events. After a `where`, counting them takes a pass."""
        if self._len is None:
            with self._progress() as progress:
                self._len = self._data.count(self._selection, progress)
        return self._len

    def __contains__(self, name: object) -> bool:
        return name in self.fields

    def __iter__(self) -> Iterator[Any]:
        raise TypeError("a stream is read with .arrays(), or in steps with .iterate()")

    def __getitem__(self, column: str) -> ak.Array:
        """A branch such as `Jet`, a member such as `Jet.pt`, or any expression."""
        if not isinstance(column, str):
            raise TypeError(
                "a stream is indexed by a name or an expression; for several columns "
                "or some events, use .arrays(columns, where=..., entries=(start, stop))"
            )
        # In a list of columns these would be wildcards.
        if "*" in column or "?" in column:
            return self.arrays("_value", define={"_value": column})["_value"]
        array, rest = self.arrays(column), column.strip()
        while rest:
            [field] = array.fields
            array, rest = array[field], rest[len(field) + 1 :]
        return array

    def select(self, columns: Columns = None, **selecting: Unpack[Selecting]) -> Self:
        """A stream of fewer events or other columns. It reads nothing yet.

        Args:
            columns: Branches, members such as `Jet.pt`, patterns such as `HLT_*`,
                defined names, or expressions without `*` and `?`. The default is
                this stream's branches and all defined names.
            where: An expression that the events satisfy.
            define: Names for expressions. Each may use those before it.
            lumis: A JSON file of the luminosity blocks to keep.
            entries: `(start, stop)`, counted in the files before any selection.
        """
        selected = copy.copy(self)
        selected._selection = self._selection.narrowed(**selecting)
        if selected._selection != self._selection:
            selected._len = None
        if columns is not None:
            selected._columns = [columns] if isinstance(columns, str) else list(columns)
        return selected

    def split(self, parts: int) -> list[Self]:
        """Streams that have each event once between them, for a pool of processes."""
        if parts < 1:
            raise InvalidError("parts must be at least 1")
        start, stop = self._selection.start, self._selection.stop
        ends = [start + (stop - start) * part // parts for part in range(parts + 1)]
        return [self.select(entries=entries) for entries in pairwise(ends)]

    def arrays(
        self, columns: Columns = None, **selecting: Unpack[Selecting]
    ) -> ak.Array:
        """A record of `columns` for each event. The arguments are those of `select`.

        Only the members that are named are read, on all threads. Records with a
        momentum have the methods of the vector package.
        """
        from roo import _awkward

        collector = self.select(columns, **selecting)._collector()
        with self._progress() as progress:
            return _awkward.wrap(collector.next(None, progress))

    def iterate(
        self,
        columns: Columns = None,
        *,
        step: int | None = None,
        **selecting: Unpack[Selecting],
    ) -> Iterator[ak.Array]:
        """Like `arrays`, a step at a time.

        Args:
            step: The events that each step looks at, of which `where` may leave fewer,
                or none. The default is as many as take about 64 MiB.
        """
        if step is not None and step < 1:
            raise InvalidError("step must be at least 1")
        collector = self.select(columns, **selecting)._collector()
        return self._steps(collector, step or collector.step(STEP_BYTES))

    def _steps(self, collector: _core.Collector, step: int) -> Iterator[ak.Array]:
        from roo import _awkward

        with self._progress() as progress:
            while not collector.is_done():
                yield _awkward.wrap(collector.next(step, progress))

    def hist(
        self,
        x: str,
        *,
        bins: Bins = None,
        range: Range = None,
        y: str | None = None,
        y_bins: Bins = None,
        y_range: Range = None,
        weight: str | None = None,
        **selecting: Unpack[Selecting],
    ) -> Hist[Any]:
        """A histogram of the expression `x`, filled on all threads.

        Args:
            bins: The number of bins, or their edges.
            range: The lower and the upper end. Without it, a first pass finds them.
            y: An expression for a second axis, which has `y_bins` and `y_range`.
            weight: An expression for the weight of each event, or of each value.
            selecting: As in `select`.
        """
        fill = Fill(
            x,
            bins=bins,
            range=range,
            y=y,
            y_bins=y_bins,
            y_range=y_range,
            weight=weight,
        )
        return self.hists({x: fill}, **selecting)[x]

    def hists(
        self, fills: Mapping[Key, Fill], **selecting: Unpack[Selecting]
    ) -> dict[Key, Hist[Any]]:
        """A histogram for each of `fills`, in one pass over the events.

        >>> events.hists({
        ...     "jets": roo.Fill("Jet.pt", bins=100, range=(15, 115)),
        ...     "met": roo.Fill("MET_pt", bins=[0, 50, 200], weight="genWeight"),
        ... })
        """
        selection = self._selection.narrowed(**selecting)
        wanted = [(_histograms.axes(it), it.weight) for it in fills.values()]
        with self._progress() as progress:
            filled = dict(zip(fills, self._data.hist(selection, wanted, progress)))
        return {key: _histograms.from_uhi(str(key), filled[key]) for key in fills}

    def to_pandas(
        self, columns: Columns = None, **selecting: Unpack[Selecting]
    ) -> pd.DataFrame:
        """A frame with a row for each event. The arguments are those of `select`.

        A record gives a column such as `tag.mass` for each member. A list stays one
        cell, as a NumPy array if it can; `ak.to_dataframe` gives a row for each item.
        """
        from roo import _pandas

        return _pandas.frame(self.arrays(columns, **selecting))

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """Lets polars, DuckDB and pyarrow read the stream, a batch at a time."""
        return self._collector().arrow_stream(STEP_BYTES)

    @property
    def _data(self) -> _core.Data:
        data = self._files._data(self._name)
        if data.positions != self._positions:
            raise MismatchError(
                f"{self._files._title()}, stream {self._name}: it has {data.positions} "
                f"entries, but had {self._positions} when it was pickled"
            )
        return data

    def _collector(self) -> _core.Collector:
        return self._data.collector(self._selection, self._columns)

    def _progress(self) -> Progress:
        return Progress(self._name, self._files._opening.progress)

    def _described(self) -> list[tuple[str, str]]:
        if self._columns is None and not self._selection.defines:
            return self._data.branches(0)
        return self._collector().columns()

    def _listing(self) -> Listing:
        selection = self._selection
        noun = "row" if self._files._core.is_database else "event"
        cuts = [*selection.conditions, *filter(None, [selection.lumis])]
        count = len(self) if not cuts else selection.stop - selection.start
        title = f"{self._name} of {self._files._title()}: {counted(count, noun)}"
        if cuts:
            title += f", before the selection {' and '.join(cuts)}"
        rows = self._described()
        if self._columns is None:
            for number, name in list(enumerate(self._data.streams))[1:]:
                beside = self._data.branches(number)
                rows += [(f"{name}.{branch}", text) for branch, text in beside]
        return Listing(title, rows)

    def __repr__(self) -> str:
        return self._listing().text()

    def _repr_html_(self) -> str:
        return self._listing().html()

    def _ipython_key_completions_(self) -> list[str]:
        return self.fields
