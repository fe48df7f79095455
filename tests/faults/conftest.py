import contextlib
import os
import shutil
import sqlite3
import sys

import pytest
from situations import HERE, MEASUREMENTS, OUT, READERS, WRITERS, newest_kept, unpack
from situations import without_rights

sys.path.append(str(HERE.parent))
from counters.conftest import mock, software_events  # noqa: E402, F401


@pytest.fixture(scope="session")
def busy(compile_program):
    """Spends 20 ms in `spin`, or as many as it is told, and prints a word."""
    return compile_program("""
        #include <stdio.h>
        #include <stdlib.h>
        #include <time.h>
        __attribute__((noinline)) static void spin(void)
        {
            for (volatile int i = 0; i < 1000000; i++)
                continue;
        }
        int main(int count, char **words)
        {
            clock_t length = (count > 1 ? atoi(words[1]) : 20) * (CLOCKS_PER_SEC / 1000);
            for (clock_t start = clock(); clock() - start < length;)
                spin();
            puts("ran");
        }""", name="busy")


@pytest.fixture
def environment(kind, request):
    return request.getfixturevalue("mock")("haswell").env if kind == "counters" else os.environ


@pytest.fixture
def attempt(assay, kind, environment, busy, tmp_path):
    """Runs the test's `kind` of command without rights, beside the files that it needs."""
    for name in "old", "new":
        unpack(newest_kept("count"), tmp_path / name)
    with contextlib.closing(sqlite3.connect(tmp_path / "new", isolation_level=None)) as new:
        new.execute("UPDATE runs SET started = started + 1")
    shutil.copy(HERE.parent / "import" / "samples" / "stat.txt", tmp_path)

    # Without perf_event_open, samples are 4 ms apart and the first comes late.
    usual = (busy, "80") if kind == "sampler" else (busy,)

    def run(output=OUT, program=usual, limits=(), **options):
        words = READERS.get(kind) or [*(MEASUREMENTS | WRITERS)[kind], *output]
        words = words + ["--", *program] if kind in MEASUREMENTS else words
        defaults = dict(env=environment, status=None, errors="replace",
                        preexec_fn=without_rights(**dict(limits)))
        return assay(*words, **(defaults | options))

    return run
