"""Times wait, trace and traps against native runs, and traps against strace."""

import argparse
import shutil
import subprocess
import tempfile
from pathlib import Path

from run import run_once
from sampling import percent_added
from tools import Command
from workloads import ROOT, Workloads

PROGRAMS = {"confined": ROOT / "tests/wait/programs/confined.c",
            "crowd": ROOT / "bench/programs/crowd.c"}
WORKLOADS: Workloads = {
    "one busy": ["./crowd", "1", "0", "free"],
    "two busy": ["./crowd", "2", "0", "free"],
    "8 on a lock": ["./crowd", "8", "0", "locked"],
    "1000 idle": ["./crowd", "1", "1000", "free"],
    "pipeline": ["sh", "-c", "seq 6000000 | gzip | wc"],
    "500 processes": ["sh", "-c", "for i in $(seq 500); do ls; done"],
}
CALLS: Workloads = {"find": ["find", "/usr/include", "/usr/share", "-size", "+1"],
                    "dd": ["dd", "if=/dev/zero", "of=/dev/null", "bs=1", "count=100000"]}


def compare(tools: dict[str, Command], workloads: Workloads, directory: Path, runs: int) -> None:
    print(f"\n{'wall time / native':20}", *(f"{name:>14}" for name in workloads))
    for tool, prefix in tools.items():
        medians = (percent_added(prefix, command, directory, "wall", runs)[1]
                   for command in workloads.values())
        print(f"{tool:20}", *(f"{1 + percent / 100:14.3f}" for percent in medians), flush=True)


def scale_intervals(assay: str, directory: Path) -> None:
    print("\ntrace --set instructions -I 1ms, with its report")
    for seconds in 1, 10:
        command = [assay, "trace", "-m", "instructions", "-I", "1ms", "-o", "result", "--",
                   "sleep", str(seconds)]
        cost = run_once(command, directory, "cpu")
        print(f"{seconds * 1000:8} intervals {cost.seconds:6.3f} s of CPU {cost.megabytes:5.1f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--runs", type=int, default=9, help="the median counts")
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, help="only these, for wait")
    options = parser.parse_args()
    assay = str(options.build.resolve() / "bin/assay")

    def under(measurement: str, refused: str = "nothing") -> Command:
        return ["./confined", refused, assay, measurement, "-q", "-o", "result", "--"]

    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        for program, source in PROGRAMS.items():
            subprocess.check_call(["gcc", "-O2", "-pthread", source, "-o", directory / program])
        compare({"wait": under("wait"), "wait, without perf": under("wait", "perf"),
                 "trace": under("trace")},
                {name: WORKLOADS[name] for name in options.workloads or WORKLOADS}, directory,
                options.runs)
        if options.workloads:
            return
        peer = {"strace -c": ["strace", "-fc", "-o", "result"]} if shutil.which("strace") else {}
        compare({"traps": under("traps"), **peer}, CALLS, directory, min(options.runs, 3))
        scale_intervals(assay, directory)


if __name__ == "__main__":
    main()
