"""`dynhom diagnose`: the verdict."""

import argparse
from typing import Any

from dynhom.cli.measures import add_norm_option, add_scoring_options, scoring_keywords
from dynhom.cli.output import add_output_options, check_destinations, emit
from dynhom.cli.source import add_source_options, open_graph
from dynhom.diagnosis import Diagnosis, diagnose
from dynhom.errors import InputError
from dynhom.presentation.cells import plain_value, plain_values

DOES_NOT_HELP, CANNOT_TELL = 3, 4
FIELDS = (
    *("helps", "reason", "depth", "window", "stopped", "lift", "confidence", "labels_only"),
    *("auroc", "baseline_auroc", "average_precision", "baseline_average_precision"),
)


def add_command(commands: Any) -> None:
    about = "whether the graph helps, at which depth and window, and until when"
    parser = commands.add_parser("diagnose", help=about, description=f"Find out {about}.")
    add_source_options(parser, several_windows=True)
    add_scoring_options(parser)
    verdict = parser.add_argument_group("verdict")
    verdict.add_argument(
        "--layers", type=int, default=3, metavar="N", help="the deepest to try (default: 3)"
    )
    add_norm_option(verdict)
    verdict.add_argument(
        "--confidence", type=float, default=0.95, metavar="P", help="default: 0.95"
    )
    verdict.add_argument(
        "--require-help",
        action="store_true",
        help="exit with status 3 if the graph does not help or has stopped, 4 if unsure",
    )
    add_output_options(parser, html=True)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    check_destinations(args, [args.edges, args.labels, args.features, args.mask])
    windows = args.window or [None]
    if len(windows) > 1 and args.step is None:
        raise InputError("several windows are compared at one step: give --step")
    graphs = {window: open_graph(args, window) for window in windows}
    first = graphs[windows[0]]
    result = diagnose(
        graphs if len(graphs) > 1 else first,
        args.layers,
        norm=args.norm,
        confidence=args.confidence,
        **scoring_keywords(args, first),
    )
    if args.html:
        result.to_html(args.html)
    emit(result, args, verdict_fields(result))
    if not args.require_help or (result.helps and result.stopped is None):
        return 0
    return CANNOT_TELL if result.helps is None else DOES_NOT_HELP


def verdict_fields(result: Diagnosis) -> dict[str, Any]:
    return {
        **{name: plain_value(getattr(result, name)) for name in FIELDS},
        "interval": [plain_value(end) for end in result.interval],
        "shifts": result.shifts.tolist(),
        "base_rate_shifts": result.base_rate_shifts.tolist(),
        "left_out": plain_values(result.left_out),
    }
