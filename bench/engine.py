"""The engine's measurements, beside native runs, Valgrind and DynamoRIO."""

from statistics import geometric_mean
from typing import Optional

import workloads
from figures import Peer, heading, show
from timing import ROOT, Bench, Command, Cost, Workloads, under
from tools import MEASUREMENTS, PEERS, dynamorio

SLOW_PEER_SECONDS = 2  # which are run only once
Costs = dict[str, dict[str, Cost]]  # by tool, then by workload


def peers(bench: Bench) -> dict[str, Command]:
    home = bench.options.dynamorio
    chosen = {name: PEERS[name] for name in bench.options.peers}
    return chosen | ({"dynamorio": dynamorio(home.resolve())} if home else {})


def measure(bench: Bench, title: str, all_: Workloads, rivals: dict[str, Command],
            clock: str = "cpu", goal: Optional[float] = None) -> Costs:
    """Keeps each tool's best run, as they take turns, and shows it beside the native one."""
    ours = {name: under(name, "--exact") for name in bench.options.measurements}
    prefixes: dict[str, Command] = {"native": [], **ours, **rivals}
    costs: Costs = {tool: {} for tool in prefixes}
    for index, (name, command) in enumerate(bench.chosen(all_).items()):
        for _ in range(bench.runs(3)):
            for tool, prefix in prefixes.items():
                best = costs[tool].get(name)
                if not best or tool not in rivals or best.seconds < SLOW_PEER_SECONDS:
                    cost = bench.run(prefix + command, clock)
                    costs[tool][name] = min(cost, best or cost)
        if index == 0:
            heading(f"{title}: {clock} time")
        for tool in list(prefixes)[1:]:
            show(f"{name}: {tool}", costs[tool][name].seconds,
                 peer=Peer("native", costs["native"][name].seconds),
                 goal=goal if tool in ("count", "fp") else None)
    return costs


def judge(title: str, costs: Costs) -> None:
    def mean(tool: str) -> Peer:
        return Peer(tool, geometric_mean(cost.seconds for cost in costs[tool].values()))

    if not costs["native"]:
        return
    heading(f"{title}: geometric means, and the most memory added")
    for tool in list(costs)[1:]:
        goal = MEASUREMENTS.get(tool)
        for baseline in dict.fromkeys(["native", goal.baseline if goal else "native"]):
            if baseline in costs:
                show(f"{title}: {tool}", mean(tool).value, peer=mean(baseline),
                     goal=goal.ratio if goal and baseline == goal.baseline else None)
        added = max(cost.megabytes - costs["native"][name].megabytes
                    for name, cost in costs[tool].items())
        show(f"{title}: {tool}, memory", added, "MB", goal=goal.extra_megabytes if goal else None)


def programs(bench: Bench) -> None:
    judge("programs", measure(bench, "programs", workloads.standard(bench), peers(bench)))


def others(bench: Bench) -> None:
    judge("others", measure(bench, "others", workloads.prepared(bench, ROOT / "bench/others"),
                            peers(bench)))


def start(bench: Bench) -> None:
    costs = measure(bench, "start", {"true": ["true"]}, peers(bench))
    if costs.get("count") and "cachegrind" in costs:
        show("count -- true", costs["count"]["true"].seconds,
             peer=Peer("cachegrind", costs["cachegrind"]["true"].seconds), goal=0.1)
    objects = [f"unit{number}.o" for number in range(20)]
    for name in objects:
        (bench.directory / name).with_suffix(".c").write_text("int f(int x) { return 3 * x; }\n")
    measure(bench, "short programs", {"make": ["make", "-B", *objects],
                                      "shell": ["sh", "-c", "seq 400 | xargs -n 1 true"]}, {})


def runtimes(bench: Bench) -> None:
    sources = ROOT / "tests/engine/programs"
    bench.run(["javac", "-d", ".", str(sources / "Workers.java")])
    measure(bench, "runtimes", {"node": ["node", str(sources / "workers.js"), "12000000"],
                                "java": ["java", "-Xmx256m", "Workers", "20000000"]}, {}, goal=3)


def busy(bench: Bench) -> None:
    lives = bench.compile("bench/programs/lives.c")
    jobs = {f"busy-{count}": [lives, "busy", str(count)] for count in (1, 2)}
    measure(bench, "busy threads", jobs, {}, "wall")
