"""What every result can do: print itself, become a frame, and draw."""

from __future__ import annotations

import importlib
from abc import ABC, abstractmethod
from itertools import islice
from types import ModuleType
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from dynhom.presentation.markup import element, html_list, html_paragraphs, html_table
from dynhom.presentation.text import format_summary

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

PREVIEW_ROWS = 20
PREVIEW_COLUMNS = 20
PREVIEW_WIDTH = 100


class Result(ABC):
    """Subclasses are declared `@dataclass(frozen=True, eq=False, repr=False)`."""

    @property
    @abstractmethod
    def title(self) -> str:
        """One line that says what this is."""

    @abstractmethod
    def columns(self) -> dict[str, NDArray[Any]]:
        """The table, as one-dimensional arrays of one length, named after the attributes."""

    def findings(self) -> list[str]:
        """What to read before the table."""
        return []

    def notes(self) -> list[str]:
        """The conventions used, the rows dropped, and why any value is undefined."""
        return []

    def to_frame(self) -> pd.DataFrame:
        """The table as a pandas data frame."""
        return import_extra("pandas", extra="frames").DataFrame(self.columns())

    def plot(self, ax: Axes | None = None, *, kind: str | None = None) -> Axes:
        """Draw on `ax`, or on a new figure, and return the axes. `kind` picks the drawing."""
        import_extra("matplotlib", extra="plot")
        from dynhom.presentation.plots import draw

        return draw(self, ax, kind)

    def __repr__(self) -> str:
        columns, notes = self._preview()
        lead = [self.title, *self.findings()]
        return format_summary(lead, columns, notes, PREVIEW_WIDTH, PREVIEW_ROWS)

    def _repr_html_(self) -> str:
        columns, notes = self._preview()
        lead = f"<p>{element('strong', self.title)}</p>{html_paragraphs(self.findings())}"
        return f"<div>{lead}{html_table(columns, PREVIEW_ROWS)}{html_list(notes)}</div>"

    def _preview(self) -> tuple[dict[str, NDArray[Any]], list[str]]:
        columns = self.columns()
        hidden = len(columns) - PREVIEW_COLUMNS
        more = [f"to_frame() has {hidden:,} more columns."] if hidden > 0 else []
        return dict(islice(columns.items(), PREVIEW_COLUMNS)), [*more, *self.notes()]


def import_extra(module: str, *, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ImportError(f"this needs {module}: pip install 'dynhom[{extra}]'") from error
