#!/usr/bin/env python3
"""dump.py FILE.root ENTRIES: the tracks of the first entries of "Events" as JSON Lines, as `roo dump` prints them."""

import sys

import awkward as ak
import uproot

with uproot.open(sys.argv[1]) as source:
    tracks = source["Events"].arrays(["tracks"], entry_stop=int(sys.argv[2]))
    sys.stdout.write(ak.to_json(tracks, line_delimited=True))
