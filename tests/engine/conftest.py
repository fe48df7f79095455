"""Runs a program natively and under the engine, and compares the two."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
PROGRAMS = HERE / "programs"
# name: (measurement, ASSAY_ENGINE)
MODES = {
    "count": ("count", ""),
    "fp": ("fp", ""),
    "audit": ("count", "audit"),
    "high": ("count", "audit,high-code"),
    "far": ("fp", "audit,high-code,far-code,plain-returns"),
    "dcache": ("dcache", ""),
    "branch": ("branch", ""),
    "calls": ("calls", ""),
}


def pytest_collection_modifyitems(items):
    for item in items:
        if HERE in item.path.parents:
            item.add_marker(pytest.mark.engine)


def run_to_end(command, timeout, **options):
    """Like subprocess.run, but a hang ends the command's children too."""
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE, start_new_session=True, **options) as process:
        try:
            output, errors = process.communicate(timeout=timeout)
        except BaseException:
            os.killpg(process.pid, signal.SIGKILL)
            raise
    status = process.returncode if process.returncode >= 0 else 128 - process.returncode
    return subprocess.CompletedProcess(command, status, output, errors.decode(errors="replace"))


class Run:
    """A finished measurement."""

    def __init__(self, assay, result, done):
        self.assay, self.result = assay, result
        self.status, self.output, self.errors = done.returncode, done.stdout, done.stderr
        self._reports = {}

    def report(self, by="function"):
        if by not in self._reports:
            self._reports[by] = self.assay.report(self.result, by)
        return self._reports[by]

    def total(self, quantity="instructions"):
        return self.report()["totals"][quantity]["value"]

    def count(self, name, quantity="instructions", by="function"):
        """The sum over the rows of that name."""
        return sum(row["values"].get(quantity, 0) for row in self.report(by)["rows"]
                   if row[by] == name)


class Engine:
    def __init__(self, assay, mode):
        self.assay = assay
        self.measurement, self.switches = MODES[mode]
        self.runs = 0

    def environment(self, variables=None):
        """A small one, so that the tester's own settings cannot change what programs do."""
        switches = {"ASSAY_ENGINE": self.switches} if self.switches else {}
        return {"PATH": os.environ["PATH"], "HOME": str(self.assay.directory), **switches,
                "XDG_CACHE_HOME": os.environ["XDG_CACHE_HOME"], "ASSAY_NO_PMU": "1",
                **(variables or {})}

    def command(self, *program, options=()):
        """Returns the command that measures the program, and the path of its result."""
        self.runs += 1
        result = self.assay.directory / f"{self.measurement}-{self.runs}.assay"
        return [self.assay.path, self.measurement, "-q", "-o", result, *options, "--",
                *program], result

    def _run(self, command, status, env=None, timeout=60, **popen):
        done = run_to_end(list(map(str, command)), timeout, env=self.environment(env),
                          **{"cwd": self.assay.directory} | popen)
        assert status is None or done.returncode == status, f"{command}: {done.stderr}"
        return done

    def native(self, *program, status=0, **run):
        return self._run(program, status, **run)

    def measure(self, *program, status=0, options=(), **run):
        command, result = self.command(*program, options=options)
        return Run(self.assay, result, self._run(command, status, **run))

    def compare(self, *program, status=0, options=(), counts=None, **run):
        """Checks status and output against a native run, and `counts` of instructions by function.
        """
        native = self.native(*program, status=status, **run)
        measured = self.measure(*program, status=native.returncode, options=options, **run)
        assert measured.output == native.stdout
        assert {name: measured.count(name) for name in counts or {}} == (counts or {})
        return measured


@pytest.fixture(params=MODES)
def engine(request, assay):
    """The engine in each of its modes."""
    return Engine(assay, request.param)


@pytest.fixture(params=["count", "fp"])
def plain_engine(request, assay):
    """The engine as users run it, for tests that take longer."""
    return Engine(assay, request.param)


@pytest.fixture
def count_engine(assay):
    return Engine(assay, "count")


@pytest.fixture
def fp_engine(assay):
    return Engine(assay, "fp")


@pytest.fixture(scope="session")
def programs():
    return PROGRAMS


@pytest.fixture(scope="session")
def scenarios(compile_program):
    """scenarios("signals") builds programs/signals.c, with signals.S if there is one."""
    def build(name, *flags):
        return compile_program(PROGRAMS / f"{name}.c", PROGRAMS / "scenario.c",
                               *PROGRAMS.glob(f"{name}.S"), "-D_GNU_SOURCE", "-pthread", "-lm",
                               "-Wl,-z,lazy", *flags)

    return build


@pytest.fixture(scope="session")
def library(compile_program):
    """A library whose function `name` runs 2 * rounds + 3 instructions and returns `rounds`."""
    def build(name, rounds):
        return compile_program(PROGRAMS / "library.c", "-shared", "-fPIC", f"-DNAME={name}",
                               f"-DROUNDS={rounds}", name=f"lib{name}.so")

    return build


@pytest.fixture(scope="session")
def exceptions(compile_program, programs):
    libraries = [compile_program(programs / "exceptions_library.cc", "-shared", "-fPIC",
                                 f"-DFRAME={name}", name=f"lib{name}.so")
                 for name in ("first_frame", "second_frame")]
    return compile_program(programs / "exceptions.cc", *libraries)
