"""Reads and writes roo's event files, and reads ROOT files and Cyclus databases.

>>> import roo
>>> events = roo.open("run*.h5")["Events"]
>>> jets = events["Jet"]
>>> some = events.arrays(["Jet.pt", "MET_pt"], where="len(Jet) > 2")
>>> spectrum = events.hist("Jet.pt", bins=100, range=(15, 115), weight="genWeight")
>>> roo.write("score.h5", {"Scores": {"score": score}}, like=events)
"""

from roo._core import __version__
from roo._errors import (
    DamagedError,
    Error,
    InvalidError,
    MismatchError,
    NotFoundError,
    RooWarning,
    UnsupportedError,
)
from roo._files import Files, open
from roo._histograms import Fill
from roo._stream import Stream
from roo._writer import Writer, write

__all__ = [
    "DamagedError",
    "Error",
    "Files",
    "Fill",
    "InvalidError",
    "MismatchError",
    "NotFoundError",
    "RooWarning",
    "Stream",
    "UnsupportedError",
    "Writer",
    "__version__",
    "open",
    "write",
]
