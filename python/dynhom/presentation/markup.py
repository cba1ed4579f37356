"""Pieces of HTML, for notebooks and the report. All text is escaped here."""

import html
from collections.abc import Iterable

from dynhom.presentation.cells import Columns, printable, readable_rows


def escaped(text: str) -> str:
    # Notebooks typeset whatever stands between two dollar signs in one text node.
    return html.escape(printable(text)).replace("$", "<span>$</span>")


def element(tag: str, text: str) -> str:
    return f"<{tag}>{escaped(text)}</{tag}>"


def html_paragraphs(texts: Iterable[str]) -> str:
    return "".join(element("p", text) for text in texts)


def html_list(items: Iterable[str]) -> str:
    return f"<ul>{''.join(element('li', item) for item in items)}</ul>"


def html_table(columns: Columns, max_rows: int | None = None) -> str:
    cells = readable_rows(columns, max_rows)
    head = "".join(element("th", name).replace("_", "_<wbr>") for name in cells)
    body = "\n".join(
        f"<tr>{''.join(element('td', cell) for cell in row)}</tr>"
        for row in zip(*cells.values(), strict=True)
    )
    return f"<table><thead><tr>{head}</tr></thead><tbody>\n{body}\n</tbody></table>"
