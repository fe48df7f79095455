"""Ten times the job may cost ten times the time, and a longer run no more memory."""

import contextlib
import shutil
import sqlite3
from typing import Callable

from figures import Peer, heading, show
from timing import Bench, Command, Cost

TEN_TIMES = 10
SAME_MEMORY = 1.1  # the peak of one command varies by some percent


def compare(name: str, small: Cost, large: Cost, has_fixed_memory: bool = False) -> None:
    show(name, large.seconds, peer=Peer("a tenth", small.seconds), goal=TEN_TIMES)
    show(f"{name}: memory", large.megabytes, "MB", Peer("a tenth", small.megabytes),
         SAME_MEMORY if has_fixed_memory else TEN_TIMES)


def runs(bench: Bench) -> None:
    def scale(measurement: str, what: str, count: int, job: Callable[[int], Command]) -> None:
        if bench.chosen({what: []}):
            prefix = ["assay", *measurement.split(), "-o", "result", "--"]
            is_longer = what == "rounds"
            small, large = (bench.best_with_peak(prefix + job(size), 1 if is_longer else 3)
                            for size in (count // 10, count))
            compare(f"{measurement.split()[0]}, {count:,} {what}", small, large, is_longer)

    heading("scaling: CPU time of the run and its report")
    lives = bench.compile("bench/programs/lives.c")
    regions = bench.compile_with_library("bench/programs/regions.c")
    for measurement in "count --exact", "profile", "wait":
        scale(measurement, "threads", 10_000, lambda size: [lives, "threads", str(size)])
        scale(measurement, "processes", 1000, lambda size: [lives, "processes", str(size)])
        scale(measurement, "regions", 10_000, lambda size: [regions, str(size), "3"])
        # A thread's timeline of regions takes two seconds to fill, so the tenth must be longer.
        rounds = 500_000 if "count" in measurement else 30_000_000
        scale(measurement, "rounds", rounds, lambda size: [regions, "10", str(size)])
    scale("trace -m instructions -I 1ms", "intervals", 5000,
          lambda size: ["sleep", str(size / 1000)])


def merge(bench: Bench) -> None:
    heading("merge of copies of one rank's count: CPU time")
    bench.run(["assay", "count", "--exact", "-q", "-o", "rank", "--", "ls", "-l", "/"])
    costs = []
    for count in 1000, 10_000:
        (bench.directory / str(count)).mkdir()
        for rank in range(count):
            copy = shutil.copy(bench.directory / "rank", bench.directory / f"{count}/{rank}.assay")
            with contextlib.closing(sqlite3.connect(copy, isolation_level=None)) as result:
                result.executescript(f"PRAGMA synchronous = OFF; UPDATE runs SET rank = {rank}")
        costs.append(bench.best_with_peak(["assay", "merge", str(count), "-o", "result"], 3))
    compare("merge, 10,000 ranks", costs[0], costs[1])
