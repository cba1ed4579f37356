"""`dynhom demo`: a simulated epidemic, so that there is something to see without any files."""

import argparse
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from dynhom import simulate
from dynhom.cli.analyze import Analysis
from dynhom.cli.diagnose import verdict_fields
from dynhom.cli.output import add_output_options, check_destinations, emit
from dynhom.diagnosis import Diagnosis, diagnose
from dynhom.graph import TemporalGraph
from dynhom.presentation import Result
from dynhom.simulate.randomness import Seed, generator

PEOPLE = 5000
CONTACTS = 4
DAYS = 20
COLUMNS = ("start", "dynamic", "static", "scored", "h_0", "h_1", "theory_auroc_1", "auroc", "lift")


def add_command(commands: Any) -> None:
    about = "a simulated epidemic; needs no files"
    parser = commands.add_parser("demo", help=about, description=f"Analyse {about}.")
    parser.add_argument("--rng", type=int, default=0, metavar="SEED", help="default: 0")
    add_output_options(parser, html=True)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    check_destinations(args)
    verdict = diagnose(epidemic(args.rng))
    if args.html:
        verdict.to_html(args.html)
    emit(Demo(verdict), args, verdict_fields(verdict))


def epidemic(rng: Seed) -> TemporalGraph:
    random = generator(rng)
    src, dst = random.integers(PEOPLE, size=(2, PEOPLE * CONTACTS // 2))
    return simulate.si(
        (src, dst), steps=DAYS, nodes=PEOPLE, infectiousness=0.3, seeds=50, rng=random
    )


@dataclass(frozen=True, eq=False, repr=False)
class Demo(Result):
    verdict: Diagnosis

    @property
    def title(self) -> str:
        return f"A simulated epidemic among {PEOPLE:,} people (0 is healthy, 1 is infected)"

    def findings(self) -> list[str]:
        return [f"{self.verdict.title}.", *self.verdict.findings()]

    def columns(self) -> dict[str, NDArray[Any]]:
        columns = self._analysis.columns() | self.verdict.columns()
        return {name: columns[name] for name in COLUMNS}

    def notes(self) -> list[str]:
        return [*self._analysis.notes(), "For your own files: dynhom analyze, dynhom diagnose."]

    @property
    def _analysis(self) -> Analysis:
        counted = self.verdict.homophily
        return Analysis(counted, counted.theory(layers=1), None)
