"""`dynhom watch`: records in, and a line out for each step as it is settled."""

import argparse
import os
import select
import sys
import time
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dynhom.cli.measures import add_average_option, add_scoring_options
from dynhom.cli.source import (
    COLUMNS,
    LABELS,
    TIME,
    add_stream_options,
    add_text_options,
    comma_list,
    given_keywords,
)
from dynhom.errors import InputError
from dynhom.monitoring import Monitor
from dynhom.presentation.cells import printable

if TYPE_CHECKING:
    from dynhom.monitoring.follower import Follower

_READ_BYTES = 1 << 20
_WORK_PER_SAVE = 10  # so a large checkpoint takes at most about a tenth of the time


def add_command(commands: Any) -> None:
    about = "homophily of a live feed"
    parser = commands.add_parser(
        "watch",
        help=about,
        description='Read one JSON object a line from standard input, {"src", "dst", "time"} for '
        'an edge and {"node", "time", "label"} for a label, and write one for each settled step.',
    )
    keys = {keyword: ("KEY", meaning) for keyword, (_, meaning) in COLUMNS.items()}
    add_text_options(parser.add_argument_group("other names for the keys"), keys)
    add_stream_options(parser)
    add_average_option(add_scoring_options(parser, mask=False))
    feed = parser.add_argument_group("feed")
    feed.add_argument(
        "--lateness", metavar="LENGTH", help="how far a record may be out of order (default: 0)"
    )
    feed.add_argument(
        "--late", choices=["error", "drop"], help="stop at a later one (default), or drop and count"
    )
    feed.add_argument(
        "--checkpoint", type=Path, metavar="FILE", help="keep the state here, and resume from it"
    )
    feed.add_argument(
        "--checkpoint-every", type=float, default=1.0, metavar="SECONDS", help="default: 1"
    )
    feed.add_argument(
        "--no-replay",
        action="store_true",
        help="the input goes on where the checkpoint stopped, and does not start again at line 1",
    )
    feed.add_argument(
        "--close",
        action="store_true",
        help="with --checkpoint: the input's end is the feed's, so write the unsettled steps too",
    )
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from dynhom.monitoring.follower import Follower

    follower = Follower(_monitor(args), _write, replay=not args.no_replay)
    keeper = _Keeper(follower, args.checkpoint, args.checkpoint_every)
    if follower.position.lines:
        _say(f"resuming after line {follower.position.lines}")
    # A producer that dies also ends the input, and steps closed then would later come out again
    # with other values.
    close = args.close or args.checkpoint is None
    try:
        while data := keeper.read():
            follower.take(data)
        follower.end(close)
    except InputError:
        keeper.save()
        raise
    finally:
        dropped = [f"{why}: {rows:,}" for why, rows in follower.monitor.dropped.items()]
        if dropped:
            _say(f"rows dropped: {'; '.join(dropped)}")
    keeper.save(even_if_unmoved=True)
    if not close:
        _say(
            f"{args.checkpoint} holds the open steps, up to line {follower.position.lines}; if the "
            "feed has ended, run again with --close to have them written"
        )


def _monitor(args: argparse.Namespace) -> Monitor:
    others = ["directed", "bad_rows", "lateness", "late", "horizon", "average", "isolated"]
    keywords = given_keywords(args, [*COLUMNS, *TIME, *LABELS, *others])
    # The classes are not known yet, so a comma may separate labels or be part of one.
    among = args.among and sorted({own for text in args.among for own in (text, *comma_list(text))})
    fresh = Monitor(args.boundaries or args.window, among=among, threads=args.threads, **keywords)
    if args.checkpoint is None:
        return fresh
    if not args.checkpoint.exists():
        fresh.save(args.checkpoint)  # a place that cannot be written is better known now
        return fresh
    saved = Monitor.load(args.checkpoint, threads=args.threads)
    usual, given, kept = (asdict(own._state.settings) for own in (Monitor(), fresh, saved))
    differing = [
        name for name in given if str(given[name]) not in map(str, (usual[name], kept[name]))
    ]
    if differing and saved.position is None and not len(saved._state.index):
        return fresh  # it took nothing under its old options
    for name in differing:
        raise InputError(
            f"{args.checkpoint} was made with {name}={kept[name]!r}, not {given[name]!r}; resume "
            "with the same options, or name another checkpoint"
        )
    return saved


class _Keeper:
    """Reads the input, and saves the checkpoint when it is due."""

    def __init__(self, follower: "Follower", path: Path | None, interval: float) -> None:
        if not 0 <= interval <= 1e6:
            raise InputError(f"--checkpoint-every must be a number of seconds, not {interval}")
        self._follower, self._path, self._interval = follower, path, interval
        self._saved, self._due = follower.position, time.monotonic()

    def read(self) -> bytes:
        try:
            if self._path is not None and self._follower.position != self._saved:
                with suppress(OSError, ValueError):  # not every input can be waited on
                    select.select([sys.stdin], [], [], max(self._due - time.monotonic(), 0))
                if time.monotonic() >= self._due:
                    self.save()
            data: bytes = sys.stdin.buffer.read1(_READ_BYTES)  # type: ignore[union-attr]
        except KeyboardInterrupt:
            self.save()
            raise
        return data

    def save(self, even_if_unmoved: bool = False) -> None:
        position = self._follower.position
        if self._path is None or (position == self._saved and not even_if_unmoved):
            return
        began = time.monotonic()
        # The steps must be safe before the checkpoint says that they are done. Pipes cannot sync.
        with suppress(OSError, ValueError):
            os.fsync(sys.stdout.fileno())
        self._follower.monitor.save(self._path, asdict(position))
        now = time.monotonic()
        pause = self._interval and max(self._interval, _WORK_PER_SAVE * (now - began))
        self._saved, self._due = position, now + pause


def _write(line: str) -> None:
    sys.stdout.write(line)
    sys.stdout.flush()


def _say(text: str) -> None:
    print(f"dynhom: {printable(text)}", file=sys.stderr)
