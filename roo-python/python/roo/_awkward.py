"""Between the extension's buffers and Awkward Arrays.

Awkward Array takes a third of a second to import, which the `roo` command must not
pay. So the other modules import this one only where they need it.
"""

import functools
import json
import sys
from typing import Any, TypeAlias

import awkward as ak
import numpy as np

Parts: TypeAlias = tuple[str, int, dict[str, Any]]
"""A form in JSON, a length, and the bytes of each buffer."""

# The members that the vector package takes for coordinates.
_PLANES = [{"pt", "phi"}, {"px", "py"}]
_ALONG_THE_BEAM = {"eta", "pz"}
_MASSES = {"mass", "m", "M", "energy", "e", "E"}
_COORDINATES = {"x", "y", "z", "t", "rho", "theta", "tau"}.union(
    *_PLANES, _ALONG_THE_BEAM, _MASSES
)


def wrap(parts: Parts) -> ak.Array:
    """An array on the memory of `parts`, which hold a record for each event."""
    text, length, buffers = parts
    form = json.loads(text)
    for column in form["contents"]:
        _name_momenta(column)
    return ak.from_buffers(form, length, buffers)


def take_apart(array: ak.Array) -> Parts:
    """What the extension takes for `array`."""
    form, length, buffers = ak.to_buffers(array, byteorder="<")
    flat = {name: np.ravel(buffer).view(np.uint8) for name, buffer in buffers.items()}
    return form.to_json(), length, flat


def as_branches(branches: object) -> dict[str, ak.Array]:
    """The items of a dict, the columns of a frame, or the fields of records."""
    if hasattr(branches, "items"):
        return {name: _as_array(values) for name, values in branches.items()}
    records = _as_array(branches)
    return {name: records[name] for name in records.fields}


def _as_array(values: object) -> ak.Array:
    # Nobody has a series unless pandas has been imported.
    if (pd := sys.modules.get("pandas")) and isinstance(values, pd.Series):
        is_plain = isinstance(values.dtype, np.dtype) and values.dtype != object
        missing = {} if is_plain else {"dtype": object, "na_value": None}
        values = values.to_numpy(**missing)
    if isinstance(values, np.ndarray):
        if values.dtype == object:
            return ak.from_iter(values)
        values = values.astype(values.dtype.newbyteorder("="), copy=False)
    return ak.Array(values)


def _name_momenta(form: dict[str, Any]) -> None:
    if dimensions := _dimensions(set(form.get("fields") or [])):
        _register_vector()
        form["parameters"] = {"__record__": f"Momentum{dimensions}D"}
    for inner in [form["content"]] if "content" in form else form.get("contents", []):
        _name_momenta(inner)


def _dimensions(members: set[str]) -> int | None:
    """Only for a record that has one momentum, and nothing that could be taken for it."""
    along, masses = members & _ALONG_THE_BEAM, members & _MASSES
    plane = (members & _COORDINATES) - along - masses
    if plane in _PLANES and len(masses) <= len(along) <= 1:
        return 2 + len(along) + len(masses)
    return None


@functools.cache
def _register_vector() -> None:
    import vector

    vector.register_awkward()
