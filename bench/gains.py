"""Sets the gain that the models predict for three changes beside the gain on this machine."""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

import tools
from run import best_run, print_row, run_once
from workloads import ROOT

# The measurement, its cost, and two versions of one job.
PAIRS = [
    ("dcache", "dcache.cycles_lost", "columns", "rows"),
    ("branch", "branches.cycles_lost", "shuffled", "sorted"),
    ("dtlb", "dtlb.cycles_lost", "small", "huge"),
]


def seconds_lost(build: Path, measurement: str, cost: str, version: str, directory: Path) -> float:
    run_once([*tools.assay(build, measurement), "./pairs", version], directory, "cpu")
    report = json.loads(subprocess.check_output(
        [build / "bin/assay", "report", directory / "result", "--format", "json", "--by", "total"]))
    return float(report["metrics"][cost]["value"] / report["totals"]["clock.rate"]["value"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5, help="keep the best of this many")
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    options = parser.parse_args()
    print_row("seconds", ["before", "after", "measured gain", "predicted gain"])
    with tempfile.TemporaryDirectory(prefix="assay-bench-") as name:
        directory = Path(name)
        subprocess.run(["gcc", "-O2", "-g", ROOT / "bench/programs/pairs.c", "-o",
                        directory / "pairs"], check=True)
        for measurement, cost, *versions in PAIRS:
            before, after = (best_run(["./pairs", version], directory, options.runs).seconds
                             for version in versions)
            lost = [seconds_lost(options.build.resolve(), measurement, cost, version, directory)
                    for version in versions]
            gains = before - after, lost[0] - lost[1]
            pick = "faster" if gains[0] * gains[1] > 0 else "SLOWER"
            print_row(" to ".join(versions), (f"{value:.3f}" for value in (before, after, *gains)),
                      f"{measurement} picks the {pick}")


if __name__ == "__main__":
    main()
