"""Time dynhom beside the fastest peer for each job, and print a Markdown table.

    pip install . -r benchmarks/requirements.txt
    python benchmarks/run.py [GROUP ...] [--match TEXT] [--data FOLDER]

The exit status is 1 if a target is missed.
"""

import argparse
import importlib
import math
import re
import sys
from pathlib import Path

import fastest_sort  # noqa: F401  (it must come before NumPy)
from harness import Outcome, measure

HERE = Path(__file__).resolve().parent
GROUPS = sorted(path.stem for path in (HERE / "cases").glob("[a-z]*.py"))


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1e3:.3g} ms"


def row(outcome: Outcome) -> str:
    case, ours = outcome.case, outcome.seconds["dynhom"]
    memory = f"{outcome.peak_bytes / 2**20:,.0f} MiB"
    if case.events is not None and case.events >= 1_000_000:
        memory += f" ({outcome.peak_bytes / case.events:.1f} B/event)"
    missed = " missed" if outcome.ratio < case.target else ""
    peer = f"{outcome.peer} {duration(outcome.seconds[outcome.peer])}"
    cells = [
        case.name,
        duration(ours),
        peer,
        f"{math.floor(10 * outcome.ratio) / 10}",
        f"{case.target:g}{missed}",
    ]
    return f"| {' | '.join(cells)} | {memory} |"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"any of {', '.join(GROUPS)}")
    parser.add_argument("--match", default="", help="only cases whose name matches this pattern")
    parser.add_argument("--data", type=Path, default=HERE.parents[1] / "shared" / "data")
    parser.add_argument("--peers", action="store_true", help="show every peer's time on stderr")
    options = parser.parse_args()
    data = options.data if options.data.is_dir() else None
    print("| Case | dynhom | Fastest peer | Ratio | Target | Peak extra memory |")
    print("|---|--:|--:|--:|--:|--:|")
    missed = False
    for group in options.groups or GROUPS:
        for case in importlib.import_module(f"cases.{group}").cases(data):
            if re.search(options.match, case.name):
                outcome = measure(case)
                print(row(outcome), flush=True)
                if options.peers:
                    print({n: duration(s) for n, s in outcome.seconds.items()}, file=sys.stderr)
                missed |= outcome.ratio < case.target
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
