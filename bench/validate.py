"""Times the default validation, which has no peer that runs without a PMU."""

import os
import tempfile
from pathlib import Path

from run import best_run
from workloads import ASSAY

GOAL_SECONDS = 20


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        os.environ["XDG_CACHE_HOME"] = directory
        command = [ASSAY, "validate"]
        best = best_run(command, Path(directory), 3).seconds
    print(f"{best:.1f} s of CPU time; the goal is under {GOAL_SECONDS} s")


if __name__ == "__main__":
    main()
