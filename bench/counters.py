"""`count` on counters beside `perf stat`, the catalogue beside `perf list`, and validation."""

from figures import TWICE_AS_FAST, Peer, heading, show
from timing import Bench

QUESTIONS = ["", "cycles:u", "0x060006a3", "--quantities --cpu graniterapids", "--cpu haswell",
             "--cpu cascadelake", "--all"]


def count(bench: Bench) -> None:
    """Without a PMU, the tests' mock turns each hardware event into a real software one. That keeps
    all of assay's own work, the kernel's interrupts included, and leaves out the PMU driver's."""
    mock = {}
    if not bench.json("info")["machine"]["abilities"]["hardware counters"]["available"]:
        library = bench.compile("tests/counters/mock_pmu.c", "-D_GNU_SOURCE", "-shared", "-fPIC")
        mock = {"LD_PRELOAD": library}
    heading(f"count on {'mocked ' if mock else ''}counters: CPU time")
    ours = ["assay", "count", "--hardware", "-o", "result"]

    def race(work: list[str], runs: int, *commands: list[str]) -> list[float]:
        rounds = [[bench.run(command + work, "cpu", **(mock if command[:1] == ["assay"] else {}))
                   for command in commands] for _ in range(bench.runs(runs))]
        return [min(costs).seconds for costs in zip(*rounds)]

    quiet, loud, perf = race(["true"], 100, [*ours, "-q"], ours, ["perf", "stat"])
    show("count -q -- true", quiet, peer=Peer("perf stat", perf), goal=TWICE_AS_FAST)
    show("with its report", loud, peer=Peer("perf stat", perf))
    spin = [bench.compile("tests/rig/programs/spin.c", "-O1"), "1000000000"]
    native, quiet, perf = race(spin, 10, [], [*ours, "-q"], ["perf", "stat"])
    show("count -q of a second's run", quiet, peer=Peer("native", native), goal=1.01)
    show("the same", quiet, peer=Peer("perf stat", perf))


def events(bench: Bench) -> None:
    heading("the event catalogue: CPU time")
    perf, *ours = bench.race([["perf", "list", "--no-desc"],
                              *(["assay", "events", *words.split()] for words in QUESTIONS)], 15)
    for words, cost in zip(QUESTIONS, ours):
        show(f"events {words}", cost.seconds, peer=Peer("perf list", perf.seconds),
             goal=None if words else TWICE_AS_FAST)


def validate(bench: Bench) -> None:
    heading("validation, which has no peer that runs without a PMU: CPU time")
    cost, = bench.race([["assay", "validate"]], 3, XDG_CACHE_HOME=str(bench.directory))
    show("validate", cost.seconds, goal=20)
