"""Every kind of source and every command, to be run in one bad situation after another."""

import ctypes
import gzip
import os
import platform
import resource
from pathlib import Path

HERE = Path(__file__).parent
KEPT = sorted((HERE / "results").glob("*/*.assay.gz"))
OUT = ["--force", "-o", "out"]

MEASUREMENTS = {"sampler": ["profile"], "wait": ["wait"], "trace": ["trace"],
                "counters": ["count", "--hardware"]}
if platform.machine() == "x86_64":
    MEASUREMENTS |= {"engine": ["count", "--exact"], "model": ["dtlb", "--exact", "--timed"]}
WRITERS = {"import": ["import", "stat.txt"], "merge": ["merge", "old", "new"]}
READERS = {
    "report": ["report", "old", "--by", "line"],
    "annotate": ["annotate", "old"],
    "export": ["export", "old", "--format", "pprof"],
    "html": ["report", "old", "--format", "html"],
    "advise": ["advise", "old"],
    "diff": ["diff", "old", "new"],
    "check": ["check", "stat.txt"],
}
SAVERS = [*MEASUREMENTS, *WRITERS]
EVERYTHING = [*SAVERS, *READERS]


def unpack(packed, path):
    path.write_bytes(gzip.decompress(packed.read_bytes()))
    return path


def newest_kept(name):
    return [it for it in KEPT if it.name == f"{name}.assay.gz"][-1]


def without_rights(**limits):
    """For preexec_fn. Root keeps its id, so that it can reach the build, but no capability."""
    def prepare():
        set_secure_bits, no_root = 28, 1
        if os.geteuid() == 0:
            ctypes.CDLL(None).prctl(set_secure_bits, no_root, 0, 0, 0)
        for name, value in limits.items():
            resource.setrlimit(getattr(resource, f"RLIMIT_{name}"), (value, value))

    return prepare


def assert_explained(done, *words):
    """It ended with a cause and a remedy, which have one of the words."""
    lines = done.stderr.splitlines()[-2:]
    assert done.returncode in (2, 125, 126), (done.returncode, done.stderr)
    assert lines[0].startswith("assay: ") and lines[1].startswith("       "), done.stderr
    assert any(word in "".join(lines) for word in words), done.stderr
