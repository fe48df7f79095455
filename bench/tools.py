"""What the benchmark runs a workload under, and the goals. A new tool or goal is one line."""

from pathlib import Path
from typing import NamedTuple

from timing import Command


class Goal(NamedTuple):
    baseline: str  # "native" or a peer
    ratio: float  # the most CPU time allowed, as a multiple of the baseline's
    extra_megabytes: int  # the most peak memory allowed above native


MEASUREMENTS = {
    "count": Goal("native", 1.34, 100),
    "fp": Goal("native", 1.4, 100),
    "coverage": Goal("native", 1.34, 100),
    "calls": Goal("callgrind", 1 / 10, 100),
    "dtlb": Goal("cachegrind", 1 / 5, 300),
    "itlb": Goal("cachegrind", 1 / 5, 300),
    "branch": Goal("cachegrind", 1 / 5, 300),
    "dcache": Goal("cachegrind", 1 / 4, 300),
    "icache": Goal("cachegrind", 1 / 4, 300),
}

CACHEGRIND = ["valgrind", "-q", "--tool=cachegrind", "--cachegrind-out-file=result"]
PEERS = {
    "cachegrind": [*CACHEGRIND, "--cache-sim=yes"],
    "cachegrind-plain": [*CACHEGRIND, "--cache-sim=no"],
    "callgrind": ["valgrind", "-q", "--tool=callgrind", "--callgrind-out-file=result"],
}


def dynamorio(home: Path) -> Command:
    """Its fastest counter, from a release or from a build tree."""
    client = next(home.glob("**/bin*/libbbcount.so"), None)
    if client is None:
        raise SystemExit(f"there is no libbbcount.so under {home}: build DynamoRIO's samples")
    return [str(home / "bin64/drrun"), "-c", str(client), "--"]
