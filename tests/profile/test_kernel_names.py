"""Names of the kernel's functions."""

import os
import subprocess
from pathlib import Path

import pytest


def test_the_order_of_the_kernels_symbols_does_not_matter(assay, kernel_samples):
    """A module's are listed in the order of its ELF file."""
    if os.geteuid() or subprocess.run(["unshare", "--mount", "true"]).returncode:
        pytest.skip("needs root, and a mount namespace")
    lines = Path("/proc/kallsyms").read_text().splitlines(keepends=True)
    lines.sort(key=lambda line: line.split()[0][::-1])
    (assay.directory / "mixed").write_text("".join(lines))
    assay.shell("""
        perf record -q -N -o perf.data -e cpu-clock dd if=/dev/urandom of=/dev/null count=50000
        assay import -q perf.data -o plain
        unshare --mount sh -ec 'mount --bind mixed /proc/kallsyms
            assay import -q perf.data -o unordered'""", HOME=str(assay.directory))
    assert assay.report("unordered")["rows"] == assay.report("plain")["rows"]
