"""Running and timing commands, for every suite."""

import argparse
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any, Iterable, NamedTuple

ROOT = Path(__file__).resolve().parent.parent
Command = list[str]
Workloads = dict[str, Command]


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # peak resident memory of the largest process


class Bench:
    """A suite's options and scratch directory. A file called `result` lasts until the next run."""

    def __init__(self, options: argparse.Namespace, directory: Path) -> None:
        self.options = options
        self.directory = directory
        self.build: Path = options.build.resolve()
        self.environment = os.environ | {"PATH": f"{self.build}/bin:{os.environ['PATH']}"}

    def runs(self, usual: int) -> int:
        return int(self.options.runs or usual)

    def chosen(self, workloads: Workloads) -> Workloads:
        names = self.options.workloads or workloads
        return {name: command for name, command in workloads.items() if name in names}

    def compile(self, source: str, *flags: str) -> str:
        """`source` is from the project's root. Returns the program."""
        program = f"./{Path(source).stem}"
        self.run(["gcc", "-O2", "-pthread", str(ROOT / source), *flags, "-o", program])
        return program

    def compile_with_library(self, source: str, *flags: str) -> str:
        return self.compile(source, f"-I{self.build}/include", f"-L{self.build}/lib",
                            f"-Wl,-rpath,{self.build}/lib", "-lassay", *flags)

    def output(self, command: Command) -> str:
        return subprocess.check_output(command, cwd=self.directory, env=self.environment, text=True,
                                       stdin=subprocess.DEVNULL)

    def json(self, *arguments: str) -> Any:
        return json.loads(self.output(["assay", *arguments, "--format", "json"]))

    def run(self, command: Command, clock: str = "cpu", **variables: str) -> Cost:
        """A child starts with its parent's peak memory, so none reads below this script's own."""
        (self.directory / "result").unlink(missing_ok=True)
        with tempfile.TemporaryFile("w+", errors="replace") as errors:
            started = time.perf_counter()
            process = subprocess.Popen(command, cwd=self.directory, stdin=subprocess.DEVNULL,
                                       stdout=subprocess.DEVNULL, stderr=errors,
                                       env=self.environment | variables)
            _, status, usage = os.wait4(process.pid, 0)
            wall = time.perf_counter() - started
            process.returncode = os.waitstatus_to_exitcode(status)
            if process.returncode != 0:
                errors.seek(0)
                raise SystemExit(
                    f"{' '.join(command)} exited {process.returncode}:\n{errors.read()}")
        return Cost(wall if clock == "wall" else usage.ru_utime + usage.ru_stime,
                    usage.ru_maxrss / 1024)

    def race(self, commands: Iterable[Command], runs: int, clock: str = "cpu",
             **variables: str) -> list[Cost]:
        """The best run of each. They take turns, so that a busy spell hurts them alike."""
        commands = list(commands)
        rounds = [[self.run(command, clock, **variables) for command in commands]
                  for _ in range(self.runs(runs))]
        return [min(costs) for costs in zip(*rounds)]

    def best(self, command: Command, runs: int, clock: str = "cpu") -> Cost:
        return self.race([command], runs, clock)[0]

    def best_with_peak(self, command: Command, runs: int) -> Cost:
        """GNU time starts it, so that a small peak is its own."""
        seconds = self.best(["/usr/bin/time", "-f", "%M", "-o", "peak", *command], runs).seconds
        return Cost(seconds, int((self.directory / "peak").read_text()) / 1024)

    def slowdown(self, prefix: Command, command: Command, runs: int) -> tuple[float, float]:
        """Wall seconds under `prefix`, and natively: of the median run, when each is set against
        the native runs just before and after it."""
        self.run(prefix + command)  # fills the page cache
        natives, ratios = [self.run(command, "wall").seconds], []
        for _ in range(self.runs(runs)):
            measured = self.run(prefix + command, "wall").seconds
            natives.append(self.run(command, "wall").seconds)
            ratios.append(2 * measured / sum(natives[-2:]))
        return median(ratios) * median(natives), median(natives)


def under(*words: str, result: str = "result") -> Command:
    return ["assay", *words, "-q", "-o", result, "--"]
