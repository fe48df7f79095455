"""`wait` and `trace` beside native runs, and `traps` beside strace."""

from figures import TWICE_AS_FAST, Peer, heading, show
from timing import Bench, Workloads, under

WORKLOADS: Workloads = {
    "one-busy": ["./crowd", "1", "0", "free"],
    "two-busy": ["./crowd", "2", "0", "free"],
    "8-on-a-lock": ["./crowd", "8", "0", "locked"],
    "1000-idle": ["./crowd", "1", "1000", "free"],
    "pipeline": ["sh", "-c", "seq 6000000 | gzip | wc"],
    "500-processes": ["sh", "-c", "for i in $(seq 500); do ls; done"],
}
CALLS: Workloads = {"find": ["find", "/usr/include", "/usr/share", "-size", "+1"],
                    "dd": ["dd", "if=/dev/zero", "of=/dev/null", "bs=1", "count=30000"]}


def wait(bench: Bench) -> None:
    heading("wait and trace, unprivileged: wall time")
    bench.compile("bench/programs/crowd.c")
    confined = bench.compile("tests/wait/programs/confined.c")
    for name, command in bench.chosen(WORKLOADS).items():
        for title, refused, measurement in (("wait", "nothing", "wait"),
                                            ("wait without perf", "perf", "wait"),
                                            ("trace", "nothing", "trace")):
            seconds, native = bench.slowdown([confined, refused, *under(measurement)], command, 9)
            show(f"{name}: {title}", seconds, peer=Peer("native", native))


def traps(bench: Bench) -> None:
    heading("traps: CPU time")
    for name, command in bench.chosen(CALLS).items():
        native, ours, strace = bench.race(
            [command, under("traps") + command, ["strace", "-fc", "-o", "result", *command]], 3)
        show(f"{name}: traps", ours.seconds, peer=Peer("native", native.seconds))
        show(f"{name}: traps", ours.seconds, peer=Peer("strace -c", strace.seconds),
             goal=TWICE_AS_FAST)
