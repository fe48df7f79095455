"""Times assay beside native runs and its peers, and prints each ratio beside its goal."""

import argparse
import tempfile
from pathlib import Path
from typing import Callable

import advice
import counters
import debug_info
import engine
import figures
import imports
import library
import reports
import sampling
import scaling
import waits
from timing import ROOT, Bench
from tools import MEASUREMENTS, PEERS

SUITES: dict[str, Callable[[Bench], None]] = {
    "programs": engine.programs,
    "others": engine.others,
    "start": engine.start,
    "runtimes": engine.runtimes,
    "busy": engine.busy,
    "counters": counters.count,
    "events": counters.events,
    "validate": counters.validate,
    "library": library.here,
    "rig": library.in_rig,
    "profile": sampling.profile,
    "stacks": sampling.stacks,
    "perf-data": sampling.perf_data,
    "wait": waits.wait,
    "traps": waits.traps,
    "reports": reports.commands,
    "pages": reports.pages,
    "debug-info": debug_info.commands,
    "scaling": scaling.runs,
    "merge": scaling.merge,
    "import": imports.logs,
    "advice": advice.rules,
    "models": advice.models,
}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--suites", nargs="+", choices=SUITES, metavar="SUITE",
                        default=[name for name in SUITES if name != "rig"],
                        help=f"of {', '.join(SUITES)}; by default all but rig, which needs QEMU")
    parser.add_argument("--workloads", nargs="+",
                        help="only these, such as xz, node or a rule of advice")
    parser.add_argument("--measurements", nargs="+", choices=MEASUREMENTS,
                        default=list(MEASUREMENTS), help="for the engine's suites")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS),
                        help="for the suites programs, others and start; give none to skip them")
    parser.add_argument("--dynamorio", type=Path, help="a DynamoRIO directory, as another peer")
    parser.add_argument("--runs", type=int, help="of each command, in place of its usual number")
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--source", type=Path, default=ROOT.parent / "shared/workloads",
                        help="holds `prepare DIR`, which prints lines of NAME<TAB>COMMAND")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    for name in options.suites:
        with tempfile.TemporaryDirectory(prefix="assay-bench-") as directory:
            SUITES[name](Bench(options, Path(directory)))
    if not figures.shown:
        raise SystemExit("the chosen suites have none of those workloads")
    figures.summarise()


if __name__ == "__main__":
    main()
