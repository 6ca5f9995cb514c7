"""to_parquet.py IN.h5 OUT.parquet: the stream Events, through h5py and ak.to_parquet with zstd."""

import json
import sys
import time

import awkward as ak
import h5py
import hdf5plugin  # noqa: F401
import pyarrow.parquet


def read(group: h5py.Group) -> ak.Array:
    buffers = {key: dataset[()] for key, dataset in group.items()}
    return ak.from_buffers(group.attrs["form"], int(group.attrs["length"]), buffers)


start = time.perf_counter()
with h5py.File(sys.argv[1]) as file:
    branches = {name: read(group) for name, group in file["Events"].items()}
ak.to_parquet(ak.Array(branches), sys.argv[2], compression="zstd", compression_level=1)
seconds = time.perf_counter() - start
rows = pyarrow.parquet.read_metadata(sys.argv[2]).num_rows
print(json.dumps({"seconds": seconds, "check": rows}))
