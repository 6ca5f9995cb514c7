"""exported.py READER FILE EXPECTED

Compares what a reader finds in an export with EXPECTED, which has each branch's type and plain values.
"""

import json
import math
import sys
import uuid

import numpy as np


def read_uproot(path):
    import uproot

    events = uproot.open(path)["Events"]
    return lambda name: events[name].array().to_list()


def read_pyarrow(path):
    import pyarrow.parquet

    return lambda name: pyarrow.parquet.read_table(path, columns=[name])[0].to_pylist()


def read_polars(path):
    import polars

    return lambda name: polars.read_parquet(path, columns=[name])[name].to_list()


def read_duckdb(path):
    import duckdb

    table = duckdb.read_parquet(path)
    return lambda name: [value for (value,) in table.select(name).fetchall()]


def read_json(path):
    with open(path, encoding="utf-8") as file:
        return json.load(file).get


def same(expected, found):
    """`expected` is as `roo dump` prints it: bytes and UUIDs are hexadecimal, NaN is a string, and an
    optional label is in `Some`."""
    match expected, found:
        case dict(), dict():
            return list(expected) == list(found) and same(
                expected, tuple(found.values())
            )
        case dict(), tuple():
            return same(list(expected.values()), list(found))
        case {"Some": str(label)}, str():
            return label == found
        case list(), list():
            return len(expected) == len(found) and all(map(same, expected, found))
        case str(), uuid.UUID():
            return expected == str(found)
        case str(), bytes() | list():
            return expected.replace("-", "") == bytes(found).hex()
        case "NaN", float():
            return math.isnan(found)
        case float(), float() | int():
            with np.errstate(over="ignore"):
                return float(found) in (expected, float(np.float32(expected)))
    return type(expected) is type(found) and expected == found


def main(reader, path, expected):
    read = globals()[f"read_{reader}"](path)
    with open(expected, encoding="utf-8") as file:
        branches = json.load(file)
    agreeing = 0
    for name, (ty, values) in branches.items():
        found = read(name)
        if same(json.loads(values), found):
            agreeing += 1
        else:
            print(
                f"{name}: {ty}\n  expected {values[:300]}\n  found {str(found)[:300]}"
            )
    print(agreeing, "branches agree")


main(*sys.argv[1:])
