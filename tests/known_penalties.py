"""Measured penalties vary with the machine and its load, and they order rows and advice."""

import json
import re
import subprocess

PENALTIES = {
    "penalty.l1_miss": 10, "penalty.l1_streamed": 1, "penalty.l2_miss": 37,
    "penalty.l2_streamed": 2, "penalty.llc_miss": 400, "penalty.llc_streamed": 6,
    "penalty.tlb_miss": 7, "penalty.tlb_streamed": 1, "penalty.walk": 83,
    "penalty.walk_streamed": 10, "penalty.trap": 4000, "penalty.branch": 22,
    "clock.rate": 4_000_000_000,
}


def keep(command, cache):
    """Puts them in the cache, as if they had been measured on this machine."""
    machine = json.loads(subprocess.check_output([command, "info", "--format", "json"]))
    lines = [f"[on {re.sub(r'[^a-zA-Z0-9.()@-]', ' ', machine['processor'])}]"]
    lines += [f"{name}={value}" for name, value in PENALTIES.items()]
    (cache / "assay").mkdir(parents=True, exist_ok=True)
    (cache / "assay" / "penalties.ini").write_text("\n".join([*lines, ""]))
