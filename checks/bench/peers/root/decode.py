"""decode.py FILE.root TREE: uproot's side of root-reader's example `decode`."""

import json
import sys
import time
import zlib

import awkward as ak
import uproot

start = time.perf_counter()
arrays = uproot.open(sys.argv[1])[sys.argv[2]].arrays()
seconds = time.perf_counter() - start
check = sum(zlib.crc32(ak.ravel(arrays[name]).to_numpy()) for name in arrays.fields)
print(json.dumps({"seconds": seconds, "check": check}))
