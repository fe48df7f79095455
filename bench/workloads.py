"""The programs that several suites time."""

import shlex
from pathlib import Path

from timing import Bench, Workloads


def prepared(bench: Bench, source: Path) -> Workloads:
    script = source.resolve() / "prepare"
    if not script.exists():
        raise SystemExit(f"there is no {script}: give --source, or choose other --suites")
    rows = (line.split("\t") for line in bench.output([str(script), "."]).splitlines())
    return {name: shlex.split(command) for name, command in rows}


def standard(bench: Bench) -> Workloads:
    return prepared(bench, bench.options.source)
