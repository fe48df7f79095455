"""Measures four ranks under Open MPI, on loopback, and merges them."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

SOURCE = Path(__file__).parent / "programs" / "ranks.c"
LOOPBACK = {"pml": "ob1", "btl": "self,tcp", "btl_tcp_if_include": "lo",
            "oob_tcp_if_include": "lo", "mpi_yield_when_idle": "1"}


def run_job(assay, measurement, quantity, env=os.environ):
    """Checks `quantity` across ranks. Returns the merged result and its report by rank."""
    if not shutil.which("mpicc"):
        pytest.skip("needs Open MPI")
    here = assay.directory
    subprocess.run(["mpicc", "-g", "-O1", SOURCE, "-o", here / "app"], check=True)
    own = [f"{name}={value}" for name, value in env.items() if os.environ.get(name) != value]
    # Jobs that share a session directory can remove it under each other.
    settings = LOOPBACK | {"orte_tmpdir_base": str(here)}
    done = subprocess.run(
        ["mpirun", "--allow-run-as-root", "--oversubscribe", "--host", "localhost:4", "-np", "4",
         "env", *own, assay.path, *measurement, "--", "./app"],
        env=os.environ | {f"OMPI_MCA_{name}": value for name, value in settings.items()},
        cwd=here, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    [hint] = [line for line in done.stderr.splitlines() if "assay" in line]
    parts = list(here.glob(hint.split()[-1]))
    assay("merge", *parts, "-o", "job.assay")
    report = assay.report("job.assay", "rank", status=None)
    assert [row["rank"] for row in report["rows"]] == [0, 1, 2, 3]
    own = [assay.report(part, status=None)["totals"][quantity]["value"] for part in parts]
    spread = report["ranks"]["statistics"][quantity]
    assert [spread["minimum"], spread["mean"], spread["maximum"]] == pytest.approx(
        [min(own), sum(own) / 4, max(own)])
    return here / "job.assay", report
