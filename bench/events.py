"""Times questions to the event catalogue beside `perf list`, and prints the ratios."""

import tempfile
from pathlib import Path

from run import best_run
from workloads import ASSAY

PEER = ["perf", "list", "--no-desc"]
QUESTIONS = ["", "cycles:u", "0x060006a3", "--quantities --cpu graniterapids", "--cpu haswell",
             "--cpu cascadelake", "--all"]


def best_milliseconds(command: list[str]) -> float:
    with tempfile.TemporaryDirectory() as directory:
        return 1e3 * best_run(command, Path(directory), 15).seconds


def main() -> None:
    peer = best_milliseconds(PEER)
    print(f"{peer:7.1f} ms         {' '.join(PEER)}")
    for question in QUESTIONS:
        ours = best_milliseconds([ASSAY, "events", *question.split()])
        print(f"{ours:7.1f} ms  {ours / peer:5.2f}  assay events {question}")


if __name__ == "__main__":
    main()
