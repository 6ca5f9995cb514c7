"""What a histogram is filled with, and the `hist.Hist` that comes back."""

from __future__ import annotations

import json
import numbers
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

from roo._display import counted
from roo._errors import InvalidError, warn

if TYPE_CHECKING:
    from hist import Hist

Bins: TypeAlias = int | Sequence[float] | None
Range: TypeAlias = tuple[float, float] | None


@dataclass(frozen=True)
class Fill:
    """One histogram of `Stream.hists`. The arguments are those of `Stream.hist`."""

    x: str
    _: KW_ONLY
    bins: Bins = None
    range: Range = None
    y: str | None = None
    y_bins: Bins = None
    y_range: Range = None
    weight: str | None = None


@dataclass(frozen=True)
class Axis:
    """An axis as the extension takes it."""

    expression: str
    count: int | None
    range: Range
    edges: list[float] | None


def axes(fill: Fill) -> list[Axis]:
    """The one or two axes of `fill`."""
    if fill.y is not None:
        y = _axis(fill.y, fill.y_bins, fill.y_range)
        return [_axis(fill.x, fill.bins, fill.range), y]
    if fill.y_bins is not None or fill.y_range is not None:
        raise InvalidError("y_bins and y_range need y")
    return [_axis(fill.x, fill.bins, fill.range)]


def _axis(expression: str, bins: Bins, range: Range) -> Axis:
    if range is not None:
        low, high = range
        range = (low, high)
    if bins is None:
        return Axis(expression, None, range, None)
    if isinstance(bins, int | numbers.Integral):
        return Axis(expression, max(int(bins), 0), range, None)
    if range is not None:
        raise InvalidError("give either the edges of the bins or a range")
    return Axis(expression, None, None, [float(edge) for edge in bins])


def from_uhi(name: str, text: str) -> Hist[Any]:
    """The histogram that `text` holds in UHI's JSON."""
    from hist import Hist
    from uhi.io.json import object_hook

    data = json.loads(text, object_hook=object_hook)
    if nans := data["writer_info"]["roo"]["nans"]:
        warn(f"{name}: {counted(nans, 'value')} in no bin (NaN, or no finite weight)")
    return Hist(data)
