"""What the drawings share: colours that colour-blind readers can tell apart, and time axes."""

import textwrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from dynhom.presentation.cells import printable

# Okabe and Ito's palette, without its faint yellow.
BLUE, ORANGE, GREEN, VERMILION, PURPLE, SKY, BLACK = PALETTE = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#D55E00",
    "#CC79A7",
    "#56B4E9",
    "#000000",
)
GREY = "#777777"
MARKERS = "os^DvPX"
COLOUR_MAP = "cividis"
FIGURE_SIZE = (7.0, 3.8)

MOST_MARKED_STEPS = 60
MOST_DRAWN_STEPS = 200
LONGEST_NAME = 20


def class_name(label: object) -> str:
    """A label as short text that matplotlib will not typeset as mathematics."""
    text = printable(str(label))
    if len(text) > LONGEST_NAME:
        text = text[: LONGEST_NAME - 3] + "..."
    return text.replace("$", r"\$")


def commonest(sizes: NDArray[Any]) -> NDArray[np.intp]:
    """The largest classes, as many as there are colours, in their own order."""
    return np.sort(np.argsort(-sizes.astype(float), kind="stable")[: len(PALETTE)])


def omitted(classes: int) -> str:
    return f" (the {len(PALETTE)} largest of {classes:,} classes)" if classes > len(PALETTE) else ""


def run_length(steps: int) -> int:
    """How many consecutive steps one drawn point stands for."""
    return 1 if steps <= MOST_DRAWN_STEPS else -(-2 * steps // MOST_DRAWN_STEPS)


def defined_mean(values: NDArray[Any], axis: int = 0) -> NDArray[np.float64]:
    """The mean of the values that are not NaN, and NaN without a warning if there are none."""
    return np.asarray(np.ma.masked_invalid(values).mean(axis=axis).filled(np.nan))


def thinned(start: NDArray[Any], values: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Means over runs of steps, each placed at the middle of its run."""
    steps, run = len(start), run_length(len(start))
    padded = np.pad(values.astype(float), (0, -steps % run), constant_values=np.nan)
    middles = np.minimum(np.arange(0, steps, run) + run // 2, steps - 1)
    return start[middles], defined_mean(padded.reshape(-1, run), axis=1)


def draw_series(
    ax: Axes, start: NDArray[Any], values: NDArray[Any], label: str, index: int, **style: Any
) -> None:
    """One line over time. Its `index` picks both colour and marker, so colour is never alone."""
    size = 4 if len(start) <= MOST_MARKED_STEPS else 2
    ax.plot(
        *thinned(start, values),
        label=label,
        **{"color": PALETTE[index], "marker": MARKERS[index], "markersize": size, **style},
    )


def draw_band(
    ax: Axes, start: NDArray[Any], low: NDArray[Any], high: NDArray[Any], label: str
) -> None:
    times, lows = thinned(start, low)
    ax.fill_between(times, lows, thinned(start, high)[1], color=BLUE, alpha=0.18, lw=0, label=label)


def label_time_axis(ax: Axes, start: NDArray[Any]) -> None:
    run = run_length(len(start))
    ax.set_xlabel("start of step" + (f" (each point is the mean of {run} steps)" * (run > 1)))
    if start.dtype.kind in "MO":
        zone = getattr(start[0], "tzinfo", None) if len(start) else None
        locator = AutoDateLocator(tz=zone, minticks=3, maxticks=8)  # type: ignore[no-untyped-call]
        ax.xaxis.set_major_locator(locator)
        ax.xaxis.set_major_formatter(ConciseDateFormatter(locator, tz=zone))  # type: ignore[no-untyped-call]
    else:
        ax.xaxis.set_major_locator(MaxNLocator(7, integer=start.dtype.kind in "iu", min_n_ticks=1))
        ax.ticklabel_format(axis="x", useOffset=False)


def finish(ax: Axes, title: str, ylabel: str, *, grid: bool = True) -> None:
    """Title, light grid, and a legend below the axes, where it cannot cover the data."""
    ax.set_title(textwrap.fill(title, 70), loc="left", fontsize="medium", fontweight="bold")
    ax.set_ylabel(ylabel)
    ax.spines[["top", "right"]].set_visible(False)
    if grid:
        ax.grid(axis="y", alpha=0.25)
    if ax.get_legend_handles_labels()[0]:
        ax.legend(
            loc="upper center",
            bbox_to_anchor=(0.5, 0),
            borderaxespad=4,
            ncols=3,
            frameon=False,
            fontsize="small",
        )
