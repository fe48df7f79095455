"""Reads sampled reports, for the tests of profile, overview and perf.data."""

from pathlib import Path

from json_report import total

PROGRAMS = Path(__file__).parent / "programs"


def share(report, column, **fields):
    """The part of all samples that the rows with these fields have in `column`."""
    rows = [row for row in report["rows"] if fields.items() <= row.items()]
    return sum(row["values"][column] for row in rows) / total(report, "samples")


def share_of_stacks(report, *frames):
    """The part of all samples whose stack has these frames in this order."""

    def matches(stack):
        rest = iter(stack.split(";"))
        return all(frame in rest for frame in frames)

    samples = sum(row["values"]["samples"] for row in report["rows"] if matches(row["stack"]))
    return samples / total(report, "samples")


def line_of(marker):
    lines = (PROGRAMS / "shapes.c").read_text().splitlines()
    (number,) = [n for n, line in enumerate(lines, 1) if f"/* {marker} */" in line]
    return f"shapes.c:{number}"
