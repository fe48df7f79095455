"""Sets the gain that each rule of advice estimates beside that of its example's fix."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from run import best_run, print_row, run_once
from workloads import ROOT

sys.path.append(str(ROOT / "examples/advice"))
from catalogue import EXAMPLES  # noqa: E402

BY_WALL_TIME = {"imbalance", "lock-contention"}


def estimate(assay: Path, rule: str, directory: Path) -> str:
    advice = json.loads(subprocess.check_output([assay, "advise", "--format", "json"],
                                                cwd=directory))
    gains = [finding["gain_seconds"] for finding in advice["findings"] if finding["id"] == rule]
    return f"{sum(gains):.3f}" if gains else "silent"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rules", nargs="*", help="by default, all")
    parser.add_argument("--runs", type=int, default=5, help="keep the best of this many")
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    options = parser.parse_args()
    assay = options.build.resolve() / "bin/assay"
    print_row("seconds", ["slow", "fixed", "measured gain", "estimate", "with profile"])
    for example in EXAMPLES:
        if options.rules and example.rule not in options.rules:
            continue
        with tempfile.TemporaryDirectory(prefix="assay-bench-") as name:
            directory = Path(name)
            programs = [str(example.build(directory, fixed)) for fixed in (False, True)]
            clock = "wall" if example.rule in BY_WALL_TIME else "cpu"
            slow, fixed = (best_run([program], directory, options.runs, clock).seconds
                           for program in programs)
            estimates = []
            for measurement in (example.measurement, ["profile"]):
                run_once([str(assay), *measurement, "-q", "--", programs[0]], directory, clock)
                estimates.append(estimate(assay, example.rule, directory))
            print_row(example.rule,
                      [*(f"{value:.3f}" for value in (slow, fixed, slow - fixed)), *estimates])


if __name__ == "__main__":
    main()
