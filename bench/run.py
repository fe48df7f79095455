"""Times workloads natively, under assay and under its peers, and prints the ratios."""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import geometric_mean
from typing import Iterable, NamedTuple

import tools
from tools import MEASUREMENTS, PEERS, Command
from workloads import ROOT, SUITES, Suite, Workloads


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # peak resident memory of the largest process


Costs = dict[str, dict[str, Cost]]  # by tool, then by workload


def run_once(command: Command, directory: Path, clock: str) -> Cost:
    (directory / "result").unlink(missing_ok=True)
    with tempfile.TemporaryFile("w+", errors="replace") as errors:
        started = time.perf_counter()
        process = subprocess.Popen(command, cwd=directory, stdin=subprocess.DEVNULL,
                                   stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != 0:
            errors.seek(0)
            raise SystemExit(f"{' '.join(command)} exited {process.returncode}:\n{errors.read()}")
    return Cost(wall if clock == "wall" else usage.ru_utime + usage.ru_stime,
                usage.ru_maxrss / 1024)


def best_run(command: Command, directory: Path, runs: int, clock: str = "cpu") -> Cost:
    return min(run_once(command, directory, clock) for _ in range(runs))


def measure(prefixes: dict[str, Command], workloads: Workloads, directory: Path, clock: str,
            runs: int) -> Costs:
    """Keeps each tool's best run. Tools take turns, so that a busy spell hurts them alike."""
    costs: Costs = {tool: {} for tool in prefixes}
    for name, command in workloads.items():
        for round_ in range(runs):
            for tool, prefix in prefixes.items():
                best = costs[tool].get(name)
                if round_ == 0 or tool not in PEERS or (best and best.seconds < 2):
                    cost = run_once(prefix + command, directory, clock)
                    costs[tool][name] = min(cost, best or cost)
    return costs


def ratios(costs: Costs, tool: str, baseline: str = "native") -> list[float]:
    return [cost.seconds / costs[baseline][name].seconds for name, cost in costs[tool].items()]


def verdict(value: float, limit: float) -> str:
    return "met" if value <= limit else "MISSED"


def time_goal(costs: Costs, tool: str) -> str:
    baseline, limit, _ = MEASUREMENTS[tool]
    if baseline not in costs:
        return f"goal {limit:.3g} x {baseline}, which did not run"
    mean = geometric_mean(ratios(costs, tool, baseline))
    return f"{mean:.3g} x {baseline}, goal {limit:.3g}: {verdict(mean, limit)}"


def print_row(label: str, cells: Iterable[str], note: str = "") -> None:
    print(f"{label:20}{''.join(f'{cell:>15}' for cell in cells)}  {note}".rstrip(), flush=True)


def print_suite(name: str, suite: Suite, costs: Costs) -> None:
    native = costs["native"]
    print(f"\n{name}: {suite.clock} time over native{suite.goal and '; goal: ' + suite.goal}")
    print_row("", [*native, "geometric mean"])
    print_row("native, seconds", (f"{cost.seconds:.4f}" for cost in native.values()))
    for tool in list(costs)[1:]:
        values = ratios(costs, tool)
        print_row(tool, (f"{value:.2f}" for value in [*values, geometric_mean(values)]),
                  time_goal(costs, tool) if tool in MEASUREMENTS and not suite.goal else "")
    # A child starts with its parent's peak, so nothing reads below this script's own.
    print_row("native, peak MB", (f"{cost.megabytes:.0f}" for cost in native.values()))
    for tool in list(costs)[1:]:
        extra = [cost.megabytes - native[key].megabytes for key, cost in costs[tool].items()]
        limit = MEASUREMENTS[tool].extra_megabytes if tool in MEASUREMENTS else 0
        print_row(f"{tool}, MB", (f"{value:+.0f}" for value in extra),
                  f"goal +{limit}: {verdict(max(extra), limit)}" if limit else "")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--suites", nargs="+", choices=SUITES, default=list(SUITES))
    parser.add_argument("--workloads", nargs="+", help="only these, such as xz or node")
    parser.add_argument("--measurements", nargs="+", choices=MEASUREMENTS,
                        default=["count", "fp", "dtlb", "itlb", "dcache", "icache", "branch",
                                 "calls", "coverage"])
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS),
                        help="for the suites programs, others and start; give none to skip them")
    parser.add_argument("--dynamorio", type=Path, help="a DynamoRIO directory, as another peer")
    parser.add_argument("--runs", type=int, default=3, help="keep the best of this many")
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--source", type=Path, default=ROOT.parent / "shared/workloads",
                        help="holds `prepare DIR`, which prints lines of NAME<TAB>COMMAND")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    ours = {name: tools.assay(options.build.resolve(), name) for name in options.measurements}
    peers = {name: PEERS[name] for name in options.peers}
    if options.dynamorio:
        peers["dynamorio"] = tools.dynamorio(options.dynamorio.resolve())
    unseen = set(options.workloads or ())
    for name in options.suites:
        suite = SUITES[name]
        prefixes: dict[str, Command] = {"native": [], **ours}
        if name in ("programs", "others", "start"):
            prefixes |= peers
        with tempfile.TemporaryDirectory(prefix="assay-bench-") as directory:
            workloads = {key: command for key, command
                         in suite.build(Path(directory), options.source.resolve()).items()
                         if not options.workloads or key in options.workloads}
            unseen -= set(workloads)
            if workloads:
                print_suite(name, suite, measure(prefixes, workloads, Path(directory), suite.clock,
                                                 options.runs))
    if unseen:
        raise SystemExit(f"the chosen suites have no workload named {', '.join(sorted(unseen))}")


if __name__ == "__main__":
    main()
