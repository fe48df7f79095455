"""Times `assay merge` on many copies of one rank's result."""

import argparse
import shutil
import tempfile
from pathlib import Path

from run import run_once
from workloads import ROOT


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("result", type=Path, help="of one rank")
    parser.add_argument("--ranks", type=int, nargs="+", default=[1000, 10000])
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    options = parser.parse_args()
    for count in options.ranks:
        with tempfile.TemporaryDirectory(prefix="assay-bench-") as name:
            directory = Path(name)
            for rank in range(count):
                shutil.copy(options.result, directory / f"{rank}.assay")
            command = [str(options.build.resolve() / "bin/assay"), "merge", ".", "-o", "result"]
            cost = run_once(command, directory, "cpu")
            size = (directory / "result").stat().st_size / 1e6
            print(f"{count} ranks: {cost.seconds:.2f} s of CPU, {cost.megabytes:.0f} MB of memory, "
                  f"a result of {size:.0f} MB", flush=True)


if __name__ == "__main__":
    main()
