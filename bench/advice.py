"""The gains that advice and the models predict, beside those of the changes on this machine."""

import sys

from figures import Peer, heading, show
from timing import ROOT, Bench, under

sys.path.append(str(ROOT / "examples/advice"))
from catalogue import EXAMPLES  # noqa: E402

BY_WALL_TIME = {"imbalance", "lock-contention"}
# The measurement, its cost, and two versions of one job.
PAIRS = [
    ("dcache", "dcache.cycles_lost", "columns", "rows"),
    ("branch", "branches.cycles_lost", "shuffled", "sorted"),
    ("dtlb", "dtlb.cycles_lost", "small", "huge"),
]


def rules(bench: Bench) -> None:
    heading("advice: each rule's estimate, which is 0 if it is silent, and the gain of its fix")
    for example in EXAMPLES:
        if not bench.chosen({example.rule: []}):
            continue
        directory = bench.directory / example.rule
        directory.mkdir()
        own = Bench(bench.options, directory)
        programs = [[str(example.build(directory, fixed))] for fixed in (False, True)]
        slow, fixed = own.race(programs, 5, "wall" if example.rule in BY_WALL_TIME else "cpu")
        for measurement, suffix in (example.measurement, ""), (["profile"], ", with a profile"):
            own.run(["assay", *measurement, "-q", "--", *programs[0]])
            estimate = sum(finding["gain_seconds"] for finding in own.json("advise")["findings"]
                           if finding["id"] == example.rule)
            show(example.rule + suffix, estimate, peer=Peer("gained", slow.seconds - fixed.seconds))


def models(bench: Bench) -> None:
    def seconds_lost(measurement: str, cost: str, version: str) -> float:
        bench.run([*under(measurement, "--exact"), pairs, version])
        report = bench.json("report", "result", "--by", "total")
        return float(report["metrics"][cost]["value"] / report["totals"]["clock.rate"]["value"])

    heading("models: the fall in time lost, and in native CPU time")
    pairs = bench.compile("bench/programs/pairs.c", "-g")
    for measurement, cost, old, new in PAIRS:
        before, after = bench.race([[pairs, old], [pairs, new]], 5)
        show(f"{measurement}: {old} to {new}",
             seconds_lost(measurement, cost, old) - seconds_lost(measurement, cost, new),
             peer=Peer("gained", before.seconds - after.seconds))
