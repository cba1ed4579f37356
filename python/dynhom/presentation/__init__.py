"""Results as text, frames, plots and pages."""

from dynhom.presentation.result import Result

__all__ = ["Result"]
