"""Fixtures for all tests. ASSAY_BUILD names the build tree; the default is build/."""

import importlib
import itertools
import json
import os
import platform
import signal
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("ASSAY_BUILD", ROOT / "build")).resolve()
COMPILERS = {".c": "gcc", ".S": "gcc", ".s": "gcc", ".cc": "g++", ".cpp": "g++", ".f90": "gfortran"}

# A shell's background job and nohup ignore these, and every measured program would inherit that.
for number in signal.SIGINT, signal.SIGQUIT, signal.SIGHUP:
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, signal.SIG_DFL)

# Keeps the penalties that tests measure out of the user's own cache.
os.environ["XDG_CACHE_HOME"] = str(BUILD / "cache")

# A PMU changes the source of most measurements, so only the tests that ask for one may see it.
NO_PMU = {"ASSAY_NO_PMU": "1"}
os.environ.update(NO_PMU)

# Test files in different folders may share a name, and may import the helpers beside them.
sys.path += map(str, [ROOT / "tests", *(ROOT / "tests").glob("*/")])


def pytest_sessionstart(session):
    command = BUILD / "bin" / "assay"  # the rig has another
    if command.exists() and not hasattr(session.config, "workerinput"):
        importlib.import_module("known_penalties").keep(command, BUILD / "cache")


def pytest_runtest_setup(item):
    if item.get_closest_marker("engine") and platform.machine() != "x86_64":
        pytest.skip("the engine needs x86-64")


class Assay:
    """Runs the command in a test's own directory."""

    def __init__(self, directory):
        self.path = BUILD / "bin" / "assay"
        self.directory = directory
        self._serials = itertools.count()

    def __call__(self, *arguments, status=0, **options):
        """Returns the finished process. `status` is the expected one, or None for any."""
        defaults = dict(cwd=self.directory, timeout=120, text=True)
        if "input" not in options:
            defaults["stdin"] = subprocess.DEVNULL
        if "env" in options:
            options["env"] = NO_PMU | options["env"]
        streams = dict(stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        done = subprocess.run([self.path, *map(str, arguments)], **(defaults | streams | options))
        assert status is None or done.returncode == status, done.stderr
        return done

    def shell(self, script, cwd=None, status=0, **variables):
        """Runs commands as a user would type them, until one fails."""
        environment = os.environ | {"PATH": f"{self.path.parent}:/usr/bin:/bin"} | variables
        done = subprocess.run(["sh", "-ec", script], cwd=cwd or self.directory, env=environment,
                              stdin=subprocess.DEVNULL, capture_output=True, text=True,
                              errors="replace", timeout=600)
        assert status is None or done.returncode == status, script + done.stdout + done.stderr
        return done

    def record(self, measurement, *command, options=(), **run):
        """Measures quietly. Returns the finished process, with the result's path as `.result`."""
        result = self.directory / f"result-{next(self._serials)}.assay"
        done = self(measurement, "-q", "-o", result, *options, "--", *command, **run)
        done.result = result
        return done

    def report(self, result, by="function", status=0):
        done = self("report", result, "--format", "json", "--by", by, status=status)
        return json.loads(done.stdout)

    def measure(self, measurement, *command, by="function", **record):
        """Measures and returns the JSON report."""
        return self.report(self.record(measurement, *command, **record).result, by)

    def totals(self, measurement, *command, **record):
        """Measures and returns {quantity: value}."""
        report = self.measure(measurement, *command, by="process", **record)
        return {name: total["value"] for name, total in report["totals"].items()}


@pytest.fixture
def assay(tmp_path):
    return Assay(tmp_path)


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def build_tree():
    return BUILD


@pytest.fixture(scope="session")
def compile_program(tmp_path_factory):
    """compile_program(source, *flags) builds a Path, or a string of code, once for each worker."""
    built = {}

    def build(source, *flags, suffix=".c", name=None):
        key = (source, flags, suffix, name)
        if key not in built:
            directory = tmp_path_factory.mktemp("program")
            if isinstance(source, str):
                text, source = source, directory / f"{name or 'program'}{suffix}"
                source.write_text(text)
            program = directory / (name or source.stem)
            command = [COMPILERS[source.suffix], "-g", "-O1", source, "-o", program, *flags]
            subprocess.run(command, check=True)
            built[key] = program
        return built[key]

    return build


@pytest.fixture(scope="session")
def shared():
    """The reference material beside the checkout. Tests that need it are skipped without it."""
    path = ROOT.parent / "shared"
    if not (path / "probes").is_dir():
        pytest.skip("no reference material beside the checkout")
    return path


@pytest.fixture(scope="session")
def require_cpu():
    """require_cpu("avx2", "fma") skips the test unless /proc/cpuinfo has those flags."""
    present = set(Path("/proc/cpuinfo").read_text().split())

    def require(*flags):
        if not present.issuperset(flags):
            pytest.skip(f"the CPU lacks one of {flags}")

    return require
