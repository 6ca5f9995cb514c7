"""The exceptions and warnings that roo's messages arrive as."""

import inspect
import re
import warnings


class Error(Exception):
    """The base of roo's exceptions. What the system refuses is a plain `OSError`."""


class DamagedError(Error, OSError):
    """Stored data contradicts its checksum or its description."""


class UnsupportedError(Error, ValueError):
    """A format, type or size that this release does not handle."""


class MismatchError(Error, ValueError):
    """Files, or arrays and events, that do not belong together."""


class InvalidError(Error, ValueError):
    """The request itself is wrong, as an expression that does not parse."""


class NotFoundError(Error, KeyError):
    """No stream, branch or result has this name."""

    # KeyError would put the message in quotes.
    __str__ = Error.__str__


class RooWarning(UserWarning):
    """The result is sound, but may not be what was meant."""


_KINDS: dict[str, type[Exception]] = {
    "Damaged": DamagedError,
    "Invalid": InvalidError,
    "Io": OSError,
    "Mismatch": MismatchError,
    "NotFound": NotFoundError,
    "Unsupported": UnsupportedError,
}


def exception(kind: str, message: str, errno: int | None) -> Exception:
    """The exception for one of the library's errors. The extension calls this."""
    error = OSError(errno, message) if errno else _KINDS.get(kind, Error)(message)
    for option, value in re.findall(r"`--(pair|duplicates) (\w+)`", message):
        error.add_note(f'In Python: roo.open(..., {option}="{value}")')
    if "--force" in message:
        error.add_note("In Python: replace=True")
    return error


def warn(message: str) -> None:
    """Warns at the line that called roo. The extension calls this too."""
    level, frame = 1, inspect.currentframe()
    while frame and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(message, RooWarning, stacklevel=level)
