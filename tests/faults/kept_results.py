"""Makes the results that every later version must open, and what each is expected to hold.

    /usr/bin/python3 tests/faults/kept_results.py

They go to results/format-N. Once a format has been released, its folder must never change. They
are made in /mnt of a namespace of their own, so that they say nothing about who made them.
"""

import gzip
import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("ASSAY_BUILD", HERE.parent.parent / "build")).resolve()
ROWS_KEPT = 5


def run(*command, check=True, **options):
    done = subprocess.run(command, capture_output=True, errors="replace", stdin=subprocess.DEVNULL,
                          **options)
    assert not (check and done.returncode), done.stderr
    return done


def assay(*arguments, **options):
    return run(BUILD / "bin" / "assay", *arguments, **options)


def choices(*arguments):
    """What the command offers in place of a last argument that it does not know."""
    message = assay(*arguments, "?" * 20, check=False).stderr
    return re.search(r"choose from: (.*)", message)[1].split(", ")


def digest(report, first=None):
    """The stored values of a JSON report: not its metrics or wording, which may improve."""
    totals = {name: [it["value"], it["source"]] for name, it in report["totals"].items()
              if it["value"] is not None}
    first = first or next((name for name in report["columns"] if name in totals), None)
    rows = [[row[report["by"]], row["values"][first]] for row in report["rows"] if first]
    events = {it["name"]: it["value"] for it in report["events"]}
    return dict(totals=totals, events=events), dict(
        count=len(report["rows"]), column=first, first=rows[:ROWS_KEPT])


def expectation(path):
    whole, tables = {}, {}
    for by in choices("report", "--by"):
        done = assay("report", path, "--format", "json", "--by", by, check=False)
        if done.stdout:
            whole, tables[by] = digest(json.loads(done.stdout))
    exports = [name for name in choices("export", "--format")
               if not assay("export", path, "--format", name, check=False).returncode]
    return whole | dict(exports=exports,
                        tables={by: table for by, table in tables.items() if table["count"]})


def measure_all():
    sys.path.append(str(HERE.parent))
    from counters.conftest import Mock

    shutil.copy(HERE / "programs" / "sample.c", ".")
    run("gcc", "-shared", "-fPIC", "-D_GNU_SOURCE", HERE.parent / "counters" / "mock_pmu.c",
        "-o", "mock.so")
    mock = Mock(Path("/mnt/host"), "/mnt/mock.so", "skylake", {}, False, {}).env

    def measure(name, *arguments, **options):
        return assay(*arguments, "-q", "-o", f"{name}.assay", "--", "./sample", **options)

    # The library's own lines would name the checkout.
    run("objcopy", "--strip-debug", BUILD / "lib" / "libassay.a", "libassay.a")
    run("gcc", "-g", "-O1", "-static", "-pthread", f"-I{BUILD}/include", "sample.c", "libassay.a",
        "-o", "sample")
    listed = assay("--help").stdout.split("Measurements\n")[1].split("\n\n")[0]
    for name in re.findall(r"^  (\S+)", listed, re.MULTILINE):
        if measure(name, name, check=False).returncode:
            measure(name, name, env=mock)
    measure("count-hardware", "count", "--hardware", "-e", "r01c2", env=mock)
    measure("count-repeated", "count", "-r", "2", "--timed")
    measure("calls-paths", "calls", "--paths")
    measure("dcache-sharing", "dcache", "--false-sharing")
    Path("own.ini").write_text("[metric twice]\nformula = 2 * loads\n"
                               "[measurement own]\nshow = loads twice\ncolumns = loads twice\n")
    measure("defined", "own", "--define", "own.ini")
    for rank in range(2):
        measure("job", "count", env=os.environ | {"PMI_RANK": str(rank), "PMI_SIZE": "2"})
    ranks = sorted(Path().glob("job*.assay"))
    assay("merge", *ranks, "-o", "merge.assay")
    for path in ranks:
        path.unlink()
    for name in "intervals.txt", "likwid.txt", "papi.json":
        shutil.copy(HERE.parent / "import" / "samples" / name, ".")
        assay("import", name, "--cpu", "haswell", "-q", "-o", f"import-{Path(name).stem}.assay")


def keep_all():
    paths = sorted(Path().glob("*.assay"))
    version, = sqlite3.connect(paths[0]).execute("PRAGMA user_version").fetchone()
    folder = HERE / "results" / f"format-{version}"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for path in paths:
        stored = path.read_bytes()
        assert os.fsencode(HERE.parent.parent) not in stored and os.fsencode(BUILD) not in stored
        (folder / f"{path.name}.gz").write_bytes(gzip.compress(stored, mtime=0))
        (folder / f"{path.stem}.json").write_text(json.dumps(expectation(path)) + "\n")


if __name__ == "__main__" and sys.argv[1:] != ["inside"]:
    os.execvpe("unshare", ["unshare", "--map-root-user", "--mount", "--uts", sys.executable,
                           __file__, "inside"],
               {"PATH": "/usr/bin:/bin", "HOME": "/mnt", "ASSAY_BUILD": str(BUILD)})
elif __name__ == "__main__":
    run("mount", "-t", "tmpfs", "none", "/mnt")
    run("hostname", "example")
    os.chdir("/mnt")
    measure_all()
    keep_all()
