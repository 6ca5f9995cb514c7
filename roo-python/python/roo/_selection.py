"""Which events are wanted, and the names that expressions may use."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypedDict

from roo._errors import InvalidError


class Selecting(TypedDict, total=False):
    """The keywords that choose events. `Stream.select` describes them."""

    where: str | None
    define: Mapping[str, str] | None
    lumis: str | os.PathLike[str] | None
    entries: tuple[int | None, int | None] | None


@dataclass(frozen=True)
class Selection:
    """A selection as the extension takes it."""

    start: int
    stop: int
    conditions: list[str] = field(default_factory=list)
    defines: list[tuple[str, str]] = field(default_factory=list)
    lumis: str | None = None

    @property
    def condition(self) -> str | None:
        """All conditions as one."""
        if len(self.conditions) > 1:
            return " && ".join(f"({condition})" for condition in self.conditions)
        return next(iter(self.conditions), None)

    def narrowed(
        self,
        *,
        where: str | None = None,
        define: Mapping[str, str] | None = None,
        lumis: str | os.PathLike[str] | None = None,
        entries: tuple[int | None, int | None] | None = None,
    ) -> Selection:
        """Those of these events that also pass the arguments."""
        if not isinstance(where, str | None):
            raise TypeError('where takes an expression as text, such as "len(Jet) > 2"')
        defines = list((define or {}).items())
        for name, _ in defines:
            if re.search(rf"(?<![\w.]){re.escape(name)}(?!\w)", self.condition or ""):
                raise InvalidError(f"defining {name} would change {self.condition}")
        if lumis is not None and self.lumis is not None:
            raise InvalidError(f"the events are already selected by {self.lumis}")
        start, stop = (None, None) if entries is None else entries
        if (start or 0) < 0 or stop is not None and stop < (start or 0):
            raise InvalidError("entries takes (start, stop), with 0 <= start <= stop")
        start = min(max(self.start, start or 0), self.stop)
        return Selection(
            start,
            self.stop if stop is None else max(start, min(self.stop, stop)),
            self.conditions + ([] if where is None else [where]),
            self.defines + defines,
            self.lumis if lumis is None else os.path.abspath(os.path.expanduser(lumis)),
        )
