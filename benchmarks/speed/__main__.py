"""Prints the speed table: `python -m benchmarks.speed DATA_FOLDER [PART...]`."""

import argparse
from importlib import import_module
from pathlib import Path

from benchmarks.markdown import print_header, print_row
from benchmarks.speed.measure import Row

# Each is a module here with a function `rows(data_folder)`.
PARTS = ("classification", "command", "sequences", "shapes", "structures", "kinds", "sync")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds classification/dev and structured/dev")
    parser.add_argument("parts", nargs="*", help=f"some of {', '.join(PARTS)}")
    arguments = parser.parse_args()
    print_header("work", "beside", "ours", "theirs", "ratio", "target", "met")
    for part in arguments.parts or PARTS:
        for row in import_module(f"benchmarks.speed.{part}").rows(arguments.data):
            print_row(*_cells(row))


def _cells(row: Row) -> list[str]:
    ours, theirs = (f"{_figure(value)} {row.unit}" for value in (row.ours, row.theirs))
    if row.beside:
        figures = [ours, theirs, f"{_figure(row.theirs / row.ours)}x", f"{row.target:.2g}x"]
    else:
        figures = [ours, "", "", f"at most {theirs}"]
    verdict = ", ".join(filter(None, ("yes" if row.is_met else "**no**", row.note)))
    return [row.work, row.beside, *figures, verdict]


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 10 else f"{value:.2g}"


main()
