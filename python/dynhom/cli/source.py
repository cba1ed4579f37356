"""The options that describe the input, and the one place where the command opens a graph."""

import argparse
from typing import Any

from dynhom.graph import Graph
from dynhom.scanning import load_or_scan, scan

# keyword of `load`: (placeholder, help)
COLUMNS = {
    "src": ("COLUMN", "where an edge starts"),
    "dst": ("COLUMN", "where an edge ends"),
    "time": ("COLUMN", "when an edge happens, or 'False' to ignore such a column"),
    "weights": ("COLUMN", "an edge's weight, or 'count' to add up repeats"),
    "node": ("COLUMN", "whose label it is"),
    "label_time": ("COLUMN", "when a label takes effect, or 'False'"),
    "label": ("COLUMN", "the label"),
}
TIME = {
    "step": ("LENGTH", "time between the ends of steps (default: the window)"),
    "origin": ("TIME", "where step 0 starts"),
    "time_unit": ("UNIT", "what numeric times count: s, ms, us or ns"),
    "time_format": ("FORMAT", "how dates are spelt, such as %%d/%%m/%%Y"),
    "tz": ("ZONE", "the time zone of the calendar (default: UTC)"),
}
LABELS = {
    "unknown": ("LABEL", "the label that means unknown, or 'None' if every value is a class"),
    "default_label": ("LABEL", "the label of nodes that have no record yet"),
    "expiry": ("LENGTH", "how long a label stays in force"),
}
LITERALS = {"unknown": None, "time": False, "label_time": False}


def add_source_options(parser: argparse.ArgumentParser, *, several_windows: bool = False) -> None:
    parser.add_argument("edges", metavar="EDGES", help="file, glob or folder of edges")
    parser.add_argument("labels", metavar="LABELS", help="file, glob or folder of labels")
    add_text_options(parser.add_argument_group("columns, by name or zero-based position"), COLUMNS)
    reading = add_stream_options(parser, several_windows)
    reading.add_argument("--features", metavar="FILE", help="a table of features, keyed by node")
    reading.add_argument(
        "--feature-columns", type=comma_list, metavar="A,B,...", help="default: all but the keys"
    )
    large = parser.add_argument_group("files larger than memory")
    large.add_argument(
        "--memory",
        metavar="SIZE",
        help="leave the edges on disk and use at most this, such as 2G (default: if they need it)",
    )
    large.add_argument(
        "--spill-dir", metavar="FOLDER", help="for sorting them (default: the temporary folder)"
    )


def add_stream_options(parser: argparse.ArgumentParser, several_windows: bool = False) -> Any:
    """Those that files and live feeds share. Returns the group of options for reading."""
    time = parser.add_argument_group("time")
    windows = time.add_mutually_exclusive_group()
    several = "; give several, such as 1d,7d, to have one chosen" if several_windows else ""
    windows.add_argument(
        "--window",
        metavar="LENGTH",
        help=f"the span of a step's edges: a number, 6h, 7d, 1w, 1mo or 'all'{several}",
        **({"type": comma_list, "action": "extend"} if several_windows else {}),  # type: ignore[arg-type]
    )
    windows.add_argument(
        "--boundaries", type=comma_list, metavar="T0,T1,...", help="cut the steps at these times"
    )
    add_text_options(time, TIME)

    reading = parser.add_argument_group("reading")
    reading.add_argument("--directed", action="store_true", help="only edges into a node count")
    add_text_options(reading, LABELS)
    reading.add_argument(
        "--bad-rows", choices=["error", "drop"], help="stop at one (default), or drop and count"
    )
    reading.add_argument("--threads", type=int, metavar="N", help="default: all available")
    return reading


def open_graph(args: argparse.Namespace, window: str | None, client: Any = None) -> Graph:
    """The graph that the options describe, cut with `window`."""
    others = ["directed", "features", "feature_columns", "bad_rows", "threads"]
    keywords = given_keywords(args, [*COLUMNS, *TIME, *LABELS, *others])
    keywords |= {"window": args.boundaries or window, "spill_dir": args.spill_dir}
    if args.memory is None and client is None:
        return load_or_scan(args.edges, args.labels, **keywords)
    g = scan(args.edges, args.labels, memory=args.memory, **keywords)
    g.prepare(client)
    return g


def given_keywords(args: argparse.Namespace, names: list[str]) -> dict[str, Any]:
    given = {name: getattr(args, name) for name in names}
    keywords: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    for name, literal in LITERALS.items():
        if given.get(name) == str(literal):
            keywords[name] = literal
    return keywords


def comma_list(text: str) -> list[str]:
    return [item.strip() for item in text.split(",")]


def add_text_options(group: Any, options: dict[str, tuple[str, str]]) -> None:
    for keyword, (placeholder, meaning) in options.items():
        group.add_argument("--" + keyword.replace("_", "-"), metavar=placeholder, help=meaning)
