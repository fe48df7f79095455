"""Random instruction sequences give the same registers, flags, memory and counts as natively.
ASSAY_SEEDS=N tries more seeds."""

import functools
import os
import subprocess
from pathlib import Path

import pytest
from random_code import random_code

pytestmark = pytest.mark.inside_engine


@pytest.fixture(scope="module", params=range(int(os.environ.get("ASSAY_SEEDS", 3))))
def program(request, scenarios, tmp_path_factory):
    seed = request.param
    source = tmp_path_factory.mktemp("random") / f"seed{seed}.s"
    source.write_text(random_code(seed, 40, set(Path("/proc/cpuinfo").read_text().split())))
    return scenarios("differential", source, ["-pie", "-no-pie", "-static"][seed % 3])


@functools.cache
def single_steps(program):
    return int(subprocess.check_output([program, "step"], timeout=120))


def test_same_state(engine, program):
    native = engine.native(program, "print").stdout.splitlines()
    assert len(set(native)) == 160
    assert engine.measure(program, "print").output.splitlines() == native


def test_counts_equal_single_steps(engine, program):
    if single_steps(program) == 0:
        pytest.skip("ptrace is not allowed here")
    assert engine.measure(program, "sample").count("random_code") == single_steps(program)


def test_signals_change_neither_state_nor_counts(engine, program):
    once = engine.measure(program, "print").count("random_code")
    engine.compare(program, "storm", counts={"random_code": 50 * once})
