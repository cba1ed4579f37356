"""The options that say which nodes are scored, and how features are propagated."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dynhom.classes import same_label
from dynhom.errors import InputError
from dynhom.graph import Graph


def add_scoring_options(parser: argparse.ArgumentParser, *, mask: bool = True) -> Any:
    group = parser.add_argument_group("scoring")
    group.add_argument(
        "--horizon", type=int, default=1, metavar="STEPS", help="how far ahead (default: 1)"
    )
    group.add_argument(
        "--among",
        action="append",
        metavar="LABEL",
        help="score only nodes that have this label now; repeat it, or write A,B",
    )
    if mask:
        group.add_argument(
            "--mask", type=Path, metavar="FILE", help="score only the ids in this file, one a line"
        )
    group.add_argument(
        "--isolated", action="store_true", help="also score nodes with no labelled neighbour"
    )
    return group


def add_average_option(group: Any) -> None:
    group.add_argument(
        "--average",
        choices=["node", "edge"],
        default="node",
        help="average the nodes' shares (default), or pool their counts",
    )


def add_norm_option(group: Any) -> None:
    group.add_argument(
        "--norm", choices=["mean", "symmetric"], default="mean", help="of a layer (default: mean)"
    )


def scoring_keywords(args: argparse.Namespace, g: Graph) -> dict[str, Any]:
    return {
        "horizon": args.horizon,
        "among": args.among and [label for text in args.among for label in _labels(text, g)],
        "mask": args.mask and _mask(args.mask, g),
        "isolated": args.isolated,
        "threads": args.threads,
    }


def _labels(text: str, g: Graph) -> list[str]:
    """A comma separates labels, unless it is part of a class's name."""
    if any(same_label(label, text) for label in g.classes.tolist()):
        return [text]
    return [part.strip() for part in text.split(",")]


def _mask(path: Path, g: Graph) -> NDArray[np.bool_]:
    listed = np.char.strip(np.array(path.read_text("utf-8-sig").splitlines(), str))
    listed, ids = listed[listed != ""], g.nodes.astype(str)
    strangers = listed[~np.isin(listed, ids)]
    if len(strangers):
        raise InputError(
            f"{path} lists {str(strangers[0])!r}, which is not a node; it takes one id a line, "
            "with no header"
        )
    return np.isin(ids, listed)
