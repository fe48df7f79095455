"""Times `count` on counters beside `perf stat`: its start, and what it adds to a run.

Without a PMU, the tests' mock turns each hardware event into a real software one. That keeps all
of assay's own work, the kernel's interrupts included, and leaves out the PMU driver's.
"""

import json
import os
import resource
import subprocess
import tempfile
from pathlib import Path

from workloads import ASSAY, ROOT

Command = tuple[list[str], dict[str, str]]


def mock_variables() -> dict[str, str]:
    machine = json.loads(subprocess.check_output([ASSAY, "info", "--format", "json"]))["machine"]
    if machine["abilities"]["hardware counters"]["available"]:
        return {}
    print("No PMU: hardware events are mocked.")
    source, library = ROOT / "tests/counters/mock_pmu.c", Path("mock.so").resolve()
    subprocess.run(["cc", "-O2", "-D_GNU_SOURCE", "-shared", "-fPIC", source, "-o", library],
                   check=True)
    return {"LD_PRELOAD": str(library)}


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def best_seconds(commands: list[Command], rounds: int) -> list[float]:
    """Takes turns, so that noise falls on all alike."""
    best = [float("inf")] * len(commands)
    for _ in range(rounds):
        for index, (words, variables) in enumerate(commands):
            start = cpu_seconds()
            subprocess.run(words, env=os.environ | variables, check=True, stderr=subprocess.DEVNULL)
            best[index] = min(best[index], cpu_seconds() - start)
    return best


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        mock = mock_variables()
        subprocess.run(["cc", "-O1", ROOT / "tests/rig/programs/spin.c", "-o", "spin"], check=True)
        count, perf = [ASSAY, "count", "--hardware"], ["perf", "stat"]

        quiet, loud, peer = best_seconds(
            [([*count, "-q", "true"], mock), ([*count, "true"], mock), ([*perf, "true"], {})], 100)
        print(f"start: perf stat {1e3 * peer:.1f} ms, count -q {1e3 * quiet:.1f} ms "
              f"({quiet / peer:.2f}), with its report {1e3 * loud:.1f} ms ({loud / peer:.2f})")

        work = ["./spin", "1000000000"]
        native, ours, peer = best_seconds(
            [(work, {}), ([*count, "-q", *work], mock), ([*perf, *work], {})], 10)
        print(f"a run of {native:.2f} s: count adds {100 * (ours / native - 1):.2f}%, "
              f"perf stat {100 * (peer / native - 1):.2f}%")


if __name__ == "__main__":
    main()
