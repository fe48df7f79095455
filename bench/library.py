"""libassay beside PAPI: in time here, and in instructions in the QEMU rig."""

import subprocess
import sys
from typing import Callable, Optional

from figures import TWICE_AS_FAST, Peer, heading, show
from timing import ROOT, Bench

SOFTWARE = ("task-clock,page-faults", "perf::TASK-CLOCK,perf::PAGE-FAULTS")
HARDWARE = ("cycles,instructions", "perf::CYCLES,perf::INSTRUCTIONS")


def compare(unit: str, shell: Callable[[str], str]) -> None:
    """What cannot run, as PAPI on a processor that it does not know, is left out."""
    def number(command: str) -> Optional[float]:
        text = shell(f"{command} 2>/dev/null || true").strip()
        return float(text) if text else None

    def pair(name: str, ours: str, theirs: str = "false") -> None:
        cost, papi = number(ours), number(theirs)
        if cost:
            show(name, cost, unit, Peer("PAPI", papi) if papi else None,
                 TWICE_AS_FAST if papi else None)

    pair("region, without assay", "library_cost regions")
    pair("region, time only", "assay wait -q --force -o result -- library_cost regions")
    for ours, theirs in (SOFTWARE, HARDWARE):
        if number(f"library_cost read {ours}"):
            pair(f"region, {ours}",
                 f"assay trace -q --force -o result -e {ours} -- library_cost regions",
                 f"PAPI_EVENTS={theirs} library_cost papi-regions")
            pair(f"read, {ours}", f"library_cost read {ours}", f"library_cost papi-read {theirs}")


def here(bench: Bench) -> None:
    heading("libassay: a region's two calls, or one read")
    bench.compile_with_library("bench/programs/library_cost.c", "-lpapi")
    compare("ns", lambda command: bench.output(["sh", "-c", f"PATH=.:$PATH; {command}"]))


def in_rig(bench: Bench) -> None:
    subprocess.run([ROOT / "scripts/arm-rig", "build"], check=True)
    heading("libassay under QEMU: instructions, the kernel's included")
    sys.path.append(str(ROOT / "tests/rig"))
    rig = __import__("conftest").Rig(ROOT)
    try:
        rig.start()
        compare("", rig.run)
    finally:
        rig.stop()
