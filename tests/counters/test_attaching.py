"""-p, on a process that starts threads while its events are being opened."""

import os
import signal
import subprocess
from pathlib import Path

import pytest
from json_report import findings, total
from patience import wait_until

PAGES = 1000
# Starts a thread for each SIGUSR1. After SIGUSR2 each touches its pages, and their number is told.
TARGET = """#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
static sem_t go;
static void *touch(void *unused) {
    sem_wait(&go);
    for (int i = 0; i < PAGES; i++)
        *(volatile char *)mmap(0, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
    return 0;
}
int main(void) {
    pthread_t threads[64];
    sigset_t both;
    int count = 0, number;
    sigemptyset(&both), sigaddset(&both, SIGUSR1), sigaddset(&both, SIGUSR2);
    sigprocmask(SIG_BLOCK, &both, 0);
    sem_init(&go, 0, 0);
    puts("ready"), fflush(stdout);
    while (sigwait(&both, &number) || number == SIGUSR1)
        pthread_create(&threads[count++], 0, touch, 0);
    for (int i = 0; i < count; i++) sem_post(&go);
    for (int i = 0; i < count; i++) pthread_join(threads[i], 0);
    printf("%d\\n", count);
}"""


@pytest.fixture
def target(compile_program):
    program = compile_program(TARGET, "-pthread", f"-DPAGES={PAGES}")
    with subprocess.Popen([program], stdout=subprocess.PIPE) as process:
        os.sched_setaffinity(process.pid, [min(os.sched_getaffinity(0))])
        process.stdout.readline()
        yield process
        process.kill()


@pytest.fixture
def attach(assay, software_events, compile_program, target):
    """attach(opens, *arguments) returns the report, and how many threads the target started."""
    flags = ("-shared", "-fPIC", "-D_GNU_SOURCE")
    library = compile_program(Path(__file__).with_name("late_threads.c"), *flags)
    enabled = assay.directory / "enabled"

    def run(opens, *arguments):
        environment = os.environ | {"LD_PRELOAD": str(library), "LATE_OPENS": str(opens),
                                    "LATE_ENABLED": str(enabled),
                                    "ASAN_OPTIONS": "verify_asan_link_order=0"}
        command = [assay.path, *arguments, "-q", "-o", "result", "-p", str(target.pid)]
        with subprocess.Popen(command, cwd=assay.directory, env=environment) as tool:
            try:
                # Once it has begun to enable events, it sleeps only after the last.
                state = Path(f"/proc/{tool.pid}/stat")
                wait_until(lambda: enabled.exists() and state.read_text().split()[2] == "S")
            finally:
                target.send_signal(signal.SIGUSR2)
        assert tool.returncode == 0
        return assay.report("result", "process"), int(target.stdout.readline())

    return run


# Before the first open a thread inherits nothing, and before the second a part.
@pytest.mark.parametrize("opens", [0b1, 0b10, 0b111, 0b10101])
@pytest.mark.parametrize("measurement, events", [("count", "major-faults:u,minor-faults:u"),
                                                 ("profile", "minor-faults/period=100/u")])
def test_a_late_thread_counts_once(attach, opens, measurement, events):
    report, threads = attach(opens, measurement, "-e", events)
    event, = (it for it in report["events"] if "minor-faults" in it["name"])
    if measurement == "count":
        assert threads * PAGES <= event["value"] < (threads + 0.5) * PAGES
    else:  # each thread keeps a part of a period; and a full ring loses samples
        samples = event["samples"] + total(report, "samples.lost")
        assert threads * (PAGES / 100 - 1) <= samples < (threads + 0.5) * PAGES / 100
    assert threads
    assert "threads-may-be-missed" not in findings(report)


def test_threads_that_never_stop_coming_are_reported(attach):
    report, _ = attach(2**64 - 1, "count", "-e", "minor-faults:u")
    assert findings(report)["threads-may-be-missed"]["severity"] == "warning"
