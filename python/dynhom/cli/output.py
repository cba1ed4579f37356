"""Where a command's result goes, and in which format."""

import argparse
import shutil
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from dynhom.errors import InputError
from dynhom.files import atomic_write
from dynhom.presentation import Result
from dynhom.presentation.records import format_csv, format_json
from dynhom.presentation.result import import_extra
from dynhom.presentation.text import format_notes, format_summary

FORMATS = ("table", "csv", "json")
WIDTH_OF_FILES = 120


def add_output_options(parser: argparse.ArgumentParser, *, html: bool) -> None:
    group = parser.add_argument_group("output")
    group.add_argument(
        "--format", choices=FORMATS, help="default: what the name of --output ends in, or table"
    )
    group.add_argument("-o", "--output", type=Path, metavar="FILE", help="default: standard output")
    if html:
        group.add_argument("--html", type=Path, metavar="FILE", help="also write a report page")


def check_destinations(args: argparse.Namespace, inputs: Iterable[str | Path | None] = ()) -> None:
    """Refuse, before the work starts, a file that cannot be written or would replace an input."""
    if getattr(args, "html", None):
        import_extra("matplotlib", extra="plot")
    destinations = [path for path in (args.output, getattr(args, "html", None)) if path]
    taken = set()
    for pattern in filter(None, inputs if destinations else ()):
        from dynhom.tables.sources import expand

        taken |= {Path(name).resolve() for name, _ in expand(str(pattern))}
    for path in destinations:
        target = path.resolve()
        if path.is_dir():
            raise InputError(f"cannot write {path}: it is a folder")
        if not target.parent.is_dir():
            raise InputError(f"cannot write {path}: there is no folder {path.parent}")
        if target in taken:
            raise InputError(f"cannot write {path}: this command already reads or writes it")
        taken.add(target)


def emit(result: Result, args: argparse.Namespace, fields: Mapping[str, Any] | None = None) -> None:
    """Write the result. `fields` are figures for the whole of it, which JSON has room for."""
    suffix = args.output.suffix.lower().removeprefix(".") if args.output else None
    chosen = args.format or (suffix if suffix in FORMATS else "table")
    on_terminal = args.output is None and sys.stdout.isatty()
    width = shutil.get_terminal_size().columns if on_terminal else WIDTH_OF_FILES

    columns, findings, notes = result.columns(), result.findings(), result.notes()
    if chosen == "csv":
        text = format_csv(columns)
    elif chosen == "json":
        heading = {"title": result.title, **(fields or {}), "notes": [*findings, *notes]}
        text = format_json(heading, columns)
    else:
        text = format_summary([result.title, *findings], columns, notes, width) + "\n"

    if args.output is None:
        # Line by line: one huge write to a pipe that closes midway is cut short without an error.
        sys.stdout.writelines(text.splitlines(keepends=True))
        sys.stdout.flush()
    else:
        with atomic_write(args.output) as file:
            file.write(text.encode())
    if chosen == "csv":
        print(format_notes([result.title, *findings, *notes], width), file=sys.stderr)
