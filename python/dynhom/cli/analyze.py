"""`dynhom analyze`: homophily at each step, with the theory's and the measured figures."""

import argparse
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from dynhom.cli.measures import (
    add_average_option,
    add_norm_option,
    add_scoring_options,
    scoring_keywords,
)
from dynhom.cli.output import add_output_options, check_destinations, emit
from dynhom.cli.source import add_source_options, open_graph
from dynhom.cluster import connect
from dynhom.counting import homophily
from dynhom.errors import InputError
from dynhom.formulas import FIGURES, Formulas
from dynhom.homophily_result import Homophily
from dynhom.presentation import Result
from dynhom.separation import Separability, separability


def add_command(commands: Any) -> None:
    about = "dynamic and static homophily at each step"
    parser = commands.add_parser("analyze", help=about, description=f"Measure {about}.")
    add_source_options(parser)
    scoring = add_scoring_options(parser)
    add_average_option(scoring)
    scoring.add_argument(
        "--confidence", type=float, metavar="P", help="add an interval for dynamic, such as 0.95"
    )
    scoring.add_argument(
        "--chance", action="store_true", help="add its level under shuffled labels"
    )

    depth = parser.add_argument_group("propagation")
    depth.add_argument("--layers", type=int, metavar="N", help="also measure at depths 0 to N")
    depth.add_argument("--mu", type=float, default=1.0, help="the features' mean (default: 1)")
    depth.add_argument(
        "--sigma", type=float, help="their noise (default: 1 in the theory, none in measurements)"
    )
    depth.add_argument("--draws", type=int, default=4, metavar="N", help="of noise (default: 4)")
    depth.add_argument("--rng", type=int, default=0, metavar="SEED", help="of noise (default: 0)")
    add_norm_option(depth)
    parser.add_argument(
        "--scheduler", metavar="ADDRESS", help="let the workers of this Dask scheduler do the work"
    )
    add_output_options(parser, html=False)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    check_destinations(args, [args.edges, args.labels, args.features, args.mask])
    if args.features and args.layers is None:
        raise InputError("--features are used only when propagated: add --layers, such as 2")
    with nullcontext() if args.scheduler is None else connect(args.scheduler) as client:
        emit(_analysis(args, client), args)


def _analysis(args: argparse.Namespace, client: Any) -> "Analysis":
    g = open_graph(args, args.window, client)
    shared = {**scoring_keywords(args, g), "client": client}
    counted = homophily(
        g, average=args.average, confidence=args.confidence, chance=args.chance, **shared
    )
    measured = None
    if args.layers is not None:
        signal = {"mu": args.mu, "sigma": args.sigma or 0.0, "draws": args.draws, "rng": args.rng}
        measured = separability(g, args.layers, norm=args.norm, **signal, **shared)
    formulas = None
    if len(g.classes) == 2:
        layers = 1 if args.layers is None else args.layers
        formulas = counted.theory(layers, args.mu, 1.0 if args.sigma is None else args.sigma)
    return Analysis(counted, formulas, measured)


@dataclass(frozen=True, eq=False, repr=False)
class Analysis(Result):
    """The results side by side, with one row for each step."""

    counted: Homophily
    formulas: Formulas | None
    measured: Separability | None

    @property
    def title(self) -> str:
        return self.counted.title

    def columns(self) -> dict[str, NDArray[Any]]:
        columns = self.counted.columns()
        if self.measured is not None:
            columns |= _by_depth(self.measured, (*FIGURES, "average_precision"), "", 0)
        if self.formulas is not None:
            columns |= _by_depth(self.formulas, FIGURES, "theory_", int(self.measured is None))
        return columns

    def notes(self) -> list[str]:
        notes = self.counted.notes()
        if self.measured is not None:
            notes.append(f"auroc_l and the like are measured at depth l. {self.measured.method}")
        if self.formulas is not None:
            positive = self.counted.classes.tolist()[1]
            notes.append(
                f"theory_*_l is the formula at depth l, with mu = {self.formulas.mu:g}, sigma = "
                f"{self.formulas.sigma:g} and {positive} as the positive class."
            )
            notes += self.formulas.notes()
        return notes


def _by_depth(
    result: Formulas | Separability, names: tuple[str, ...], prefix: str, shallowest: int
) -> dict[str, NDArray[Any]]:
    return {
        f"{prefix}{name}_{depth}": getattr(result, name)[:, depth]
        for name in names
        for depth in range(shallowest, result.auroc.shape[1])
    }
