"""`profile`, and the import of perf.data, beside perf."""

import time
from statistics import median

import workloads
from figures import TWICE_AS_FAST, Peer, heading, show
from timing import Bench, Command, under

PERF_RECORD = ["perf", "record", "-q", "-N", "-e", "cpu-clock:u"]


def total(bench: Bench, name: str) -> float:
    return float(bench.json("report", "result", "--by", "total")["totals"][name]["value"])


def profile(bench: Bench) -> None:
    def stolen_us(prefix: Command) -> float:
        (bench.directory / "result").unlink(missing_ok=True)
        return float(bench.output([*prefix, gaps]))

    def start_and_save() -> float:
        return bench.run([*ours, "true"], "wall").seconds - total(bench, "time.wall")

    heading("profile: wall time")
    ours, gaps = under("profile"), bench.compile("bench/programs/gaps.c")
    stolen = median(stolen_us(ours) - stolen_us([]) for _ in range(bench.runs(9)))
    show("taken from a spinning thread", stolen / 1e4, "%")
    show("start and save", median(start_and_save() for _ in range(25)))
    time.sleep(1.5)
    show("the same after a pause", start_and_save())
    confined = [bench.compile("tests/wait/programs/confined.c"), "perf", *ours]
    for name, command in bench.chosen(workloads.standard(bench)).items():
        for title, prefix, goal in ("profile", ours, 1.03), ("profile without perf", confined, 1.1):
            seconds, native = bench.slowdown(prefix, command, 9)
            show(f"{name}: {title}", seconds, peer=Peer("native", native), goal=goal)


def stacks(bench: Bench) -> None:
    heading("profile: the stacks of cc1plus")
    command = workloads.standard(bench)["cc1plus"]
    bench.run(under("profile") + command)
    size = (bench.directory / "result").stat().st_size
    rows = bench.json("report", "result", "--by", "stack")["rows"]
    cut = sum(row["values"]["samples"] for row in rows if not row["stack"].startswith("_start"))
    show("stacks that do not reach _start", 100 * cut / total(bench, "samples"), "%", goal=1)
    bench.run([*PERF_RECORD, "-F", "1000", "--call-graph", "dwarf", *command])
    show("the result", size / 1024, "KiB",
         Peer("perf.data", (bench.directory / "perf.data").stat().st_size / 1024), 0.1)


def perf_data(bench: Bench) -> None:
    heading("import and report of perf.data: CPU time")
    command = workloads.standard(bench)["cc1plus"]
    for title, options, goal in (("flat", ["-F", "25000"], TWICE_AS_FAST),
                                 ("call chains", ["-F", "25000", "-g"], TWICE_AS_FAST),
                                 ("DWARF", ["-F", "500", "--call-graph=dwarf"], 0.1)):
        for_a_sample = []
        for count in 1, 10:
            bench.run([*PERF_RECORD, *options, "sh", "-c",
                       f'for i in $(seq {count}); do "$@"; done', "sh", *command])
            # With inlined frames, perf takes minutes on DWARF stacks.
            perf = bench.best_with_peak(["perf", "report", "--stdio", "--no-inline"], 2)
            ours = bench.best_with_peak(
                ["assay", "import", "perf.data", "-o", "result", "--limit", "0"], 3)
            samples = total(bench, "samples")
            for_a_sample.append(1e6 * ours.seconds / samples)
        name = f"{title}, {samples:,.0f} samples"
        show(name, ours.seconds, peer=Peer("perf report", perf.seconds), goal=goal)
        show(f"{name}: memory", ours.megabytes, "MB", Peer("perf report", perf.megabytes), 0.5)
        show(f"{name}: each", for_a_sample[1], "us", Peer("of a tenth", for_a_sample[0]), 1)
