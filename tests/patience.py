"""For tests that depend on the scheduler, which may hold up any process at any time."""

import time

import pytest

# Only for a test whose bound is on a share of samples, or on what a sampler happened to see.
statistical = pytest.mark.flaky(reruns=2)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.005)


def first_with(is_fit, make):
    """Makes a test's input until it is fit to judge. Unlike a rerun, this hides no wrong answer."""
    for _ in range(10):
        if is_fit(made := make()):
            return made
    pytest.fail("no run was fit to judge")
