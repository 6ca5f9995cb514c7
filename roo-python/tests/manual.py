"""Runs the code of docs/python.md in the current folder, and checks what it prints."""

import contextlib
import io
import re
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs/python.md"

# The figures were computed from the ROOT file with uproot.
EXPECTED = """\
500 events, 16 busy, 1093 tracks above 5 GeV
['Tag', 'AOD', 'Truth'] ['id', 'tracks', 'clusters'] 500 * int32
['tracks', 'hard'] ['charge'] 304
751 tracks come from a K-short
[262.  48.  36.  19.]
500.0 events were produced
11 events have two leptons
(16, 2)
[(38,)]
3 of 11 score above 10
9542 tracks
500 events, 9542 tracks
751 tracks come from a K-short
11 events have two leptons
"""

code = "".join(re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL))
with contextlib.redirect_stdout(io.StringIO()) as printed:
    exec(compile(code, "the manual", "exec"))  # noqa: S102
assert printed.getvalue() == EXPECTED, printed.getvalue()
