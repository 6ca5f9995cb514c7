"""Columns as a pandas frame."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

import awkward as ak
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.extensions import ExtensionArray

from roo import _core
from roo._errors import MismatchError


def frame(events: ak.Array) -> pd.DataFrame:
    """A row for each event. It shares the memory of plain numbers."""
    columns: dict[str, Any] = {}
    for field in events.fields:
        for name, values in _columns(field, events[field].layout):
            if columns.setdefault(name, values) is not values:
                raise MismatchError(f"two columns would have the name {name}")
    return pd.DataFrame(columns, index=pd.RangeIndex(len(events)), copy=False)


def _columns(name: str, layout: ak.contents.Content) -> Iterator[tuple[str, Any]]:
    record = layout.content if layout.is_option else layout
    if record.is_record and record.fields:
        for field in record.fields:
            yield from _columns(f"{name}.{field}", layout[field])
    else:
        yield name, _column(layout)


def _column(layout: ak.contents.Content) -> NDArray[Any] | ExtensionArray:
    kind = layout.parameter("__array__")
    if layout.is_numpy:
        return layout.data
    if kind == "categorical" and not layout.is_option:
        return pd.Categorical.from_codes(layout.index.data, layout.content.to_list())
    if kind in ("string", "bytestring"):
        lists = layout.to_ListOffsetArray64(False)
        return _core.texts(lists.offsets.data, lists.content.data, kind == "string")
    if layout.is_option:
        options = layout.to_IndexedOptionArray64()
        present = _column(options.content)
        # Only pandas's own arrays of numbers can lack a value.
        if options.content.is_numpy:
            present = pd.array(present)
        return pd.api.extensions.take(present, options.index.data, allow_fill=True)
    return np.fromiter(_cells(layout), dtype=object, count=len(layout))


def _cells(layout: ak.contents.Content) -> Iterable[object]:
    """A list of numbers, or of records of them, is a view of one NumPy array.

    That takes a tenth of the time of making an object of each item.
    """
    if layout.is_list:
        lists = layout.to_ListOffsetArray64(False)
        items, ends = lists.content, lists.offsets.data.tolist()
        members = items.contents if items.is_record else [items]
        if members and all(member.is_numpy for member in members):
            flat = ak.to_numpy(items)
            return (flat[start:end] for start, end in pairwise(ends))
    return list(layout.to_list())
