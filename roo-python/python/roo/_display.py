"""Tables of contents, for terminals and notebooks."""

import html
import textwrap
from dataclasses import dataclass

SHOWN_ROWS = 40
SHOWN_CHARACTERS = 100


@dataclass
class Listing:
    """A title, and rows of a name and its description."""

    title: str
    rows: list[tuple[str, str]]

    def text(self) -> str:
        """The first rows, cut to the width of a terminal."""
        shown = self.rows[:SHOWN_ROWS]
        width = max((len(name) for name, _ in shown), default=0)
        lines = [self.title]
        for name, description in shown:
            short = textwrap.shorten(description, SHOWN_CHARACTERS, placeholder=" ...")
            lines.append(f"  {name:<{width}}  {short}")
        if len(self.rows) > len(shown):
            lines.append(f"  and {len(self.rows) - len(shown)} more")
        return "\n".join(lines)

    def html(self) -> str:
        """All rows, in a box that scrolls."""
        cell = '<td style="text-align: left; vertical-align: top"><code>{}</code></td>'
        rows = (
            "".join(cell.format(html.escape(text)) for text in row) for row in self.rows
        )
        table = "".join(f"<tr>{row}</tr>" for row in rows)
        return (
            f"<p><b>{html.escape(self.title)}</b></p>"
            f'<div style="max-height: 24em; overflow: auto"><table>{table}</table></div>'
        )


def counted(count: int, noun: str) -> str:
    """`1 event`, or `2,000 events`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
