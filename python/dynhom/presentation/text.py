"""Summaries and tables for the terminal."""

import textwrap
from collections.abc import Iterable

from dynhom.presentation.cells import Columns, printable, readable_rows

GAP = "  "


def format_notes(notes: Iterable[str], width: int) -> str:
    return "\n".join(_wrapped(note, width, bullet="- ") for note in notes)


def format_table(columns: Columns, width: int, max_rows: int | None = None) -> str:
    """Aligned columns. Those past `width` continue below, with the first column repeated."""
    padded = []
    for name, cells in readable_rows(columns, max_rows).items():
        lines = [printable(name), *cells]
        widest = max(map(len, lines))
        align = str.ljust if columns[name].dtype.kind in "UT" else str.rjust
        padded.append([align(line, widest) for line in lines])

    blocks = [padded[:1]]
    for column in padded[1:]:
        header = GAP.join(cells[0] for cells in [*blocks[-1], column])
        if len(header) > width and len(blocks[-1]) > 1:
            blocks.append(padded[:1])
        blocks[-1].append(column)
    return "\n\n".join(
        "\n".join(GAP.join(row).rstrip() for row in zip(*block, strict=True)) for block in blocks
    )


def format_summary(
    lead: Iterable[str],
    columns: Columns,
    notes: Iterable[str],
    width: int,
    max_rows: int | None = None,
) -> str:
    parts = [
        "\n".join(_wrapped(text, width) for text in lead),
        format_table(columns, width, max_rows),
        format_notes(notes, width),
    ]
    return "\n\n".join(part for part in parts if part)


def _wrapped(text: str, width: int, bullet: str = "") -> str:
    return textwrap.fill(
        printable(text),
        width,
        initial_indent=bullet,
        subsequent_indent=" " * len(bullet),
        break_long_words=False,
        break_on_hyphens=False,
    )
