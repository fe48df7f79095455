"""The programs that the benchmark times, in suites. Each suite is built in `directory`."""

import shlex
import subprocess
from pathlib import Path
from typing import Callable, NamedTuple

from tools import Command

ROOT = Path(__file__).resolve().parent.parent
ASSAY = str(ROOT / "build/bin/assay")
RUNTIME_PROGRAMS = ROOT / "tests/engine/programs"
Workloads = dict[str, Command]


def programs(directory: Path, source: Path) -> Workloads:
    if not (source / "prepare").exists():
        raise SystemExit(f"there is no {source}/prepare: give --source, or choose other --suites")
    listing = subprocess.check_output([source / "prepare", directory], text=True)
    rows = (line.split("\t") for line in listing.splitlines())
    return {name: shlex.split(command) for name, command in rows}


def others(directory: Path, source: Path) -> Workloads:
    return programs(directory, ROOT / "bench/others")


def start(directory: Path, source: Path) -> Workloads:
    return {"true": ["true"]}


def runtimes(directory: Path, source: Path) -> Workloads:
    subprocess.run(["javac", "-d", directory, RUNTIME_PROGRAMS / "Workers.java"], check=True)
    return {"node": ["node", str(RUNTIME_PROGRAMS / "workers.js"), "12000000"],
            "java": ["java", "-Xmx256m", "Workers", "20000000"]}


def lives(kind: str, *counts: int) -> Callable[[Path, Path], Workloads]:
    def build(directory: Path, source: Path) -> Workloads:
        subprocess.run(["gcc", "-O2", "-pthread", ROOT / "bench/programs/lives.c", "-o",
                        directory / "lives"], check=True)
        return {f"{kind}-{count}": ["./lives", kind, str(count)] for count in counts}

    return build


class Suite(NamedTuple):
    build: Callable[[Path, Path], Workloads]
    goal: str = ""  # if empty, each measurement's own goal applies to the geometric mean
    clock: str = "cpu"  # or "wall"


SUITES = {
    "programs": Suite(programs),
    "others": Suite(others),
    "start": Suite(start, "count takes a tenth of Cachegrind's time"),
    "runtimes": Suite(runtimes, "within 3 times native"),
    "busy": Suite(lives("busy", 1, 2), "two threads have the ratio of one", clock="wall"),
    "threads": Suite(lives("threads", 1000, 10_000), "the ratio does not grow"),
    "processes": Suite(lives("processes", 100, 1000), "the ratio does not grow"),
}
