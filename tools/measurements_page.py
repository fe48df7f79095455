"""Prints docs/measurements.md from the definitions in data/, as the given command holds them."""

import json
import subprocess
import sys
from collections.abc import Callable, Iterable
from typing import TypedDict

INTRODUCTION = """\
# Measurements and metrics

<!-- Generated from data/ by `make docs`. Change the definitions there, not this page. -->

A [quantity](#quantities) is something counted, such as `loads`. A [metric](#metrics) is a formula
over quantities. A [measurement](#measurements) names the quantities and metrics that a run should
give. `assay info NAME` explains any of them, and lists what a measurement reports. You can add
[your own](definitions.md).

They come from the [`engine`](counting.md), hardware [`counters`](counters.md), the
[`sampler`](profile.md), looks at [`threads`](profile.md) or the kernel's accounting, `os`.
"""


class Definition(TypedDict):
    name: str
    summary: str
    details: str | None
    formula: str | None
    unit: str | None
    aliases: list[str]
    sources: list[str]


def literals(names: Iterable[str | None]) -> str:
    return ", ".join(f"`{name}`" for name in names if name)


def meaning(definition: Definition) -> str:
    summary, details = definition["summary"], definition["details"]
    text = f"{summary}{'' if summary.endswith('?') else '.'} {details}" if details else summary
    return text.replace("*", r"\*").replace("<", r"\<")


COLUMNS: dict[str, Callable[[Definition], str]] = {
    "name": lambda it: literals([it["name"]]),
    "meaning": meaning,
    "unit": lambda it: it["unit"] or "",
    "formula": lambda it: literals([it["formula"]]),
    "from": lambda it: ", ".join(it["sources"]),
    "other names": lambda it: literals(it["aliases"]),
}

SECTIONS = {
    "measurements": ("Measurements", ["name", "meaning", "from", "other names"]),
    "sets": ("Event sets of `trace`", ["name", "meaning", "other names"]),
    "quantities": ("Quantities", ["name", "meaning", "unit", "from"]),
    "metrics": ("Metrics", ["name", "meaning", "unit", "formula"]),
}


def print_row(cells: Iterable[str]) -> None:
    print("|", " | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in cells), "|")


def main(assay: str) -> None:
    # The builder's own definitions stay out.
    listing = subprocess.check_output([assay, "info", "--format", "json"],
                                      env={"XDG_CONFIG_HOME": "/nonexistent"})
    definitions: dict[str, list[Definition]] = json.loads(listing)
    print(INTRODUCTION, end="")
    for kind, (title, columns) in SECTIONS.items():
        print(f"\n## {title}\n")
        print_row(columns)
        print_row("---" for _ in columns)
        for definition in sorted(definitions[kind], key=lambda it: it["name"]):
            print_row(COLUMNS[column](definition) for column in columns)


if __name__ == "__main__":
    main(sys.argv[1])
