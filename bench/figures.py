"""The one format of every figure: its value, its peer's, their ratio, the goal and the verdict."""

from typing import NamedTuple, Optional

TWICE_AS_FAST = 0.5


class Peer(NamedTuple):
    name: str
    value: float


shown: list[tuple[str, str]] = []  # each figure, and its verdict or ""


def print_line(name: str, value: str, peer: str, ratio: str, goal: str, verdict: str = "") -> None:
    line = f"  {name:42} {value:>9}  {peer:24} {ratio:>7} {goal:>7}  {verdict}"
    print(line.rstrip(), flush=True)


def heading(title: str) -> None:
    print(f"\n{title}")
    print_line("", "assay", "beside", "ratio", "at most")


def spell(value: float, unit: str = "") -> str:
    if unit == "s" and abs(value) < 0.1:
        value, unit = 1e3 * value, "ms"
    return f"{value:{',.0f' if abs(value) >= 100 else '.3g'}} {unit}".rstrip()


def show(name: str, value: float, unit: str = "s", peer: Optional[Peer] = None,
         goal: Optional[float] = None) -> None:
    """`goal` is the most that the ratio may be or, without a peer, the value."""
    judged = value / peer.value if peer else value
    verdict = "" if goal is None else "met" if judged <= goal else "MISSED"
    shown.append((name, verdict))
    print_line(name, spell(value, unit), f"{peer.name}, {spell(peer.value, unit)}" if peer else "",
               f"{judged:.3f}" if peer else "",
               "" if goal is None else spell(goal, "" if peer else unit), verdict)


def summarise() -> None:
    missed = [name for name, verdict in shown if verdict == "MISSED"]
    print(f"\ngoals: {sum(verdict == 'met' for _, verdict in shown)} met, {len(missed)} missed")
    for name in missed:
        print(f"  MISSED: {name}")
