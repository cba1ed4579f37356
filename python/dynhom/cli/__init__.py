"""The `dynhom` command: its subcommands, and how it ends when something goes wrong."""

import argparse
import io
import os
import re
import sys
from collections.abc import Sequence
from typing import NoReturn

from dynhom import __version__
from dynhom.cli import analyze, demo, diagnose, theory, watch
from dynhom.presentation.cells import printable

COMMANDS = [demo, analyze, diagnose, watch, theory]

FAILED = 2
INTERRUPTED = 130
PIPE_CLOSED = 141


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(FAILED, f"{self.prog}: {printable(message)} (see {self.prog} --help)\n")


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    parser = _Parser(
        prog="dynhom",
        description="Will a GNN help predict each node's next label, and at what depth?",
    )
    parser.add_argument("--version", action="version", version=f"dynhom {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for command in COMMANDS:
        command.add_command(commands)
    args = parser.parse_args(argv)

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status: int = args.run(args) or 0
        sys.stdout.flush()
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        _drop_unwritten_output()
        return PIPE_CLOSED
    except (ValueError, OSError, ImportError, MemoryError) as error:
        print(f"dynhom: {_explain(error, args)}", file=sys.stderr)
        _drop_unwritten_output()
        return FAILED
    return status


def _drop_unwritten_output() -> None:
    """Python flushes again on its way out, and would complain a second time."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _explain(error: Exception, args: argparse.Namespace) -> str:
    message = str(error)
    if isinstance(error, OSError) and error.strerror:
        return printable(
            f"{error.filename}: {error.strerror}" if error.filename else error.strerror
        )
    if isinstance(error, MemoryError):
        message = f"out of memory: {message}" if message else "out of memory"
    # Indented lines quote the user's rows.
    lines = (
        line if line.startswith(" ") else _with_option_names(line, args)
        for line in message.split("\n")
    )
    return "\n".join(map(printable, lines))


def _with_option_names(message: str, args: argparse.Namespace) -> str:
    """Turn the library's advice, such as time_unit="s", into what is typed here: --time-unit s."""

    def as_option(match: re.Match[str]) -> str:
        keyword, value = match["keyword"], match["value"]
        # A bare word such as "window" may be plain English; time_unit cannot be.
        if keyword not in args or (value is None and "_" not in keyword):
            return match[0]
        option = "--" + keyword.replace("_", "-")
        return option if value in (None, "", "True") else f"{option} {value}"

    keyword = r"""(?<![\w/'"-])(?P<keyword>[a-z_]+)(?![\w/]|\.\w)"""
    setting = r"""(=(?P<value>"[^"]*"|'[^']*'|[\w-]*))?"""
    return re.sub(keyword + setting, as_option, message)
