"""Times profile, and the import of perf.data, beside perf."""

import argparse
import json
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path
from statistics import median, quantiles

from run import Cost, best_run, run_once, verdict
from tools import Command
from workloads import ROOT, Workloads, programs

PERF_RECORD = ["perf", "record", "-q", "-N", "-e", "cpu-clock:u"]


def percent_added(prefix: Command, command: Command, directory: Path, clock: str,
                  runs: int) -> list[float]:
    """Quartiles over runs, each set against the native runs just before and after it."""
    def seconds(words: Command) -> float:
        return run_once(words, directory, clock).seconds

    seconds(prefix + command)  # fills the page cache
    percents, after = [], seconds(command)
    for _ in range(max(runs, 2)):
        before, measured, after = after, seconds(prefix + command), seconds(command)
        percents.append(100 * (2 * measured / (before + after) - 1))
    return quantiles(percents, method="inclusive")


def best(command: Command, directory: Path, runs: int) -> Cost:
    """A child inherits its parent's peak memory, so GNU time starts the one that counts."""
    command = ["/usr/bin/time", "-f", "%M", "-o", "peak", *command]
    seconds = best_run(command, directory, runs).seconds
    return Cost(seconds, int((directory / "peak").read_text()) / 1024)


def total(directory: Path, name: str) -> float:
    with closing(sqlite3.connect(directory / "result")) as result:
        return float(result.execute("SELECT total FROM quantities WHERE name = ?",
                                    [name]).fetchone()[0])


def start_and_save_ms(command: Command, directory: Path) -> float:
    seconds = run_once(command, directory, "wall").seconds
    return 1e3 * seconds - total(directory, "time.wall") / 1e6


def print_parts(profile: Command, directory: Path, runs: int) -> None:
    """What the whole consists of, in ways that a busy machine disturbs less."""
    def stolen_us(prefix: Command) -> float:
        (directory / "result").unlink(missing_ok=True)
        return float(subprocess.check_output([*prefix, "./gaps"], cwd=directory))

    percent = median(stolen_us(profile) - stolen_us([]) for _ in range(runs)) / 1e4
    print(f"samples take {percent:.1f}% of a spinning thread's time")
    costs = [start_and_save_ms([*profile, "true"], directory) for _ in range(5 * runs)]
    print(f"start and save: {median(costs):.1f} ms, at best {min(costs):.1f}")
    time.sleep(1.5)
    print(f"the same after a pause: {start_and_save_ms([*profile, 'true'], directory):.1f} ms")


def overhead(assay: str, workloads: Workloads, directory: Path, runs: int, clock: str) -> None:
    for source in (ROOT / "tests/wait/programs/confined.c", ROOT / "bench/programs/gaps.c"):
        subprocess.run(["gcc", "-O2", source, "-o", directory / source.stem], check=True)
    profile = [assay, "profile", "-q", "-o", "result", "--"]
    print_parts(profile, directory, runs)
    for title, prefix, goal in (("profile", profile, 3), ("without perf_event_open",
                                                          ["./confined", "perf", *profile], 10)):
        print(f"{title}: {clock} time added, with its quartiles; goal {goal}%")
        for name, command in workloads.items():
            low, percent, high = percent_added(prefix, command, directory, clock, runs)
            print(f"  {name:10}{percent:6.1f}% ({low:.1f} to {high:.1f})  {verdict(percent, goal)}",
                  flush=True)


def stacks(assay: str, command: Command, directory: Path) -> None:
    run_once([assay, "profile", "-q", "-o", "result", "--", *command], directory, "wall")
    size = (directory / "result").stat().st_size
    report = json.loads(subprocess.check_output(
        [assay, "report", "result", "--by", "stack", "--format", "json"], cwd=directory))
    whole = sum(row["values"]["samples"] for row in report["rows"]
                if row["stack"].startswith("_start"))
    percent = 100 * whole / report["totals"]["samples"]["value"]
    print(f"cc1plus: {percent:.1f}% of stacks reach _start: {verdict(99, percent)}")
    run_once([*PERF_RECORD, "-F", "1000", "--call-graph", "dwarf", *command], directory, "wall")
    ratio = size / (directory / "perf.data").stat().st_size
    print(f"cc1plus: {size // 1024} KiB, {ratio:.3f} of perf's file: {verdict(ratio, 0.1)}")


def importing(assay: str, options: Command, command: Command, count: int, directory: Path) -> float:
    """Records `count` runs of the command, and prints how import and report compare with perf.
    Returns the CPU time for a sample."""
    loop = ["sh", "-c", f'for i in $(seq {count}); do "$@"; done', "sh", *command]
    run_once([*PERF_RECORD, *options, *loop], directory, "wall")
    # With inlined frames, perf takes minutes on DWARF stacks.
    theirs = best(["perf", "report", "--stdio", "--no-inline"], directory, 2)
    ours = best([assay, "import", "perf.data", "-o", "result", "--limit", "0"], directory, 3)
    report = json.loads(subprocess.check_output(
        [assay, "report", "result", "--by", "total", "--format", "json"], cwd=directory))
    print(f"  {report['totals']['samples']['value']:9,} samples: {ours.seconds:.2f} s and "
          f"{ours.megabytes:.0f} MB; {theirs.seconds / ours.seconds:.1f} times as fast as perf "
          f"report, in {ours.megabytes / theirs.megabytes:.2f} of its memory", flush=True)
    return ours.seconds / float(report["totals"]["samples"]["value"])


def imports(assay: str, command: Command, directory: Path) -> None:
    for title, options in (("flat; goal 2 times, in half the memory", ["-F", "25000"]),
                           ("call chains; the same goal", ["-F", "25000", "-g"]),
                           ("DWARF; goal 10 times", ["-F", "500", "--call-graph=dwarf"])):
        print(f"import and report, {title}")
        small = importing(assay, options, command, 1, directory)
        large = importing(assay, options, command, 10, directory)
        ratio = 10 * large / small
        print(f"  ten times the samples take {ratio:.1f} times as long: {verdict(ratio, 10)}")


def main() -> None:
    parts = ["overhead", "stacks", "import"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--runs", type=int, default=15, help="for each overhead")
    parser.add_argument("--clock", choices=["wall", "cpu"], default="wall",
                        help="for overhead; cpu includes assay's own, and suits a busy machine")
    parser.add_argument("--workloads", nargs="+", help="for overhead: only these")
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--source", type=Path, default=ROOT.parent / "shared/workloads",
                        help="as for run.py")
    options = parser.parse_args()
    assay = str(options.build.resolve() / "bin/assay")
    with tempfile.TemporaryDirectory(prefix="assay-bench-") as name:
        directory = Path(name)
        workloads = programs(directory, options.source.resolve())
        if "overhead" in options.parts:
            chosen = {name: workloads[name] for name in options.workloads or workloads}
            overhead(assay, chosen, directory, options.runs, options.clock)
        if "stacks" in options.parts:
            stacks(assay, workloads["cc1plus"], directory)
        if "import" in options.parts:
            imports(assay, workloads["cc1plus"], directory)


if __name__ == "__main__":
    main()
