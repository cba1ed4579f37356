"""`dynhom theory`: the poster's formulas for given h+ and h-."""

import argparse
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dynhom import theory
from dynhom.cli.output import add_output_options, check_destinations, emit
from dynhom.errors import InputError, whole_number
from dynhom.presentation import Result

MOST_LAYERS = 100_000


def add_command(commands: Any) -> None:
    about = "the theory's separation, variances and AUROC at each depth"
    parser = commands.add_parser("theory", help=about, description=f"Print {about}.")
    for name, which in [("--h-pos", "positive"), ("--h-neg", "negative")]:
        meaning = f"dynamic homophily of the {which} class, from 0 to 1"
        parser.add_argument(name, type=float, required=True, metavar="H", help=meaning)
    parser.add_argument("--layers", type=int, default=4, metavar="N", help="deepest (default: 4)")
    parser.add_argument("--mu", type=float, default=1.0, help="the features' mean (default: 1)")
    parser.add_argument("--sigma", type=float, default=1.0, help="their noise (default: 1)")
    add_output_options(parser, html=False)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    check_destinations(args)
    layers = whole_number(args.layers, "--layers", least=0, most=MOST_LAYERS)
    for name in ("h_pos", "h_neg", "mu", "sigma"):
        if np.isnan(getattr(args, name)):
            raise InputError(f"{name} must be a number, not NaN")
    table = DepthTable(args.h_pos, args.h_neg, layers, args.mu, args.sigma)
    emit(table, args, {"best_depth": table.best_depth()})


@dataclass(frozen=True, eq=False, repr=False)
class DepthTable(Result):
    h_pos: float
    h_neg: float
    layers: int
    mu: float
    sigma: float

    @property
    def title(self) -> str:
        return (
            f"The theory for h+ = {self.h_pos:g}, h- = {self.h_neg:g}, "
            f"mu = {self.mu:g} and sigma = {self.sigma:g}"
        )

    def columns(self) -> dict[str, NDArray[Any]]:
        depths = np.arange(self.layers + 1)
        var_pos, var_neg = theory.variances(self.h_pos, self.h_neg, depths, self.sigma)
        return {
            "layers": depths,
            "separation": theory.separation(self.h_pos, self.h_neg, depths, self.mu),
            "var_pos": var_pos,
            "var_neg": var_neg,
            "auroc": theory.auroc(self.h_pos, self.h_neg, depths, self.mu, self.sigma),
        }

    def best_depth(self) -> int | None:
        if self.layers == 0:
            return None
        best = theory.best_depth(self.h_pos, self.h_neg, self.layers, self.mu, self.sigma)
        return int(best)

    def notes(self) -> list[str]:
        best = self.best_depth()
        return [
            *([f"Of depths 1 to {self.layers}, {best} has the highest AUROC."] if best else []),
            "The formulas know nothing of degree, so they are not bounds on any graph. "
            "`dynhom analyze --layers N` measures the same figures on yours.",
        ]
