"""Advice about threads that are mostly in the kernel, or asleep."""

import json

import pytest
from patience import statistical

UNEQUAL = """#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <time.h>
#include <unistd.h>
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static long used(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}
static void *read_noise(void *milliseconds) {
    static char block[1 << 20];
    for (int file = open("/dev/urandom", O_RDONLY); used() < (long)milliseconds;)
        (void)!read(file, block, sizeof(block));
    return 0;
}
static void *hold(void *unused) {
    pthread_mutex_lock(&lock);
    usleep(150000);
    pthread_mutex_unlock(&lock);
    return 0;
}
int main(int count, char **words) {
    pthread_t other;
    pthread_create(&other, 0, count > 1 ? hold : read_noise, (void *)200);
    (count > 1 ? hold : read_noise)((void *)20);
    return pthread_join(other, 0);
}
"""


@pytest.fixture
def findings(assay, confine, compile_program):
    confine("nothing")  # so that the kernel's time has no stacks

    def of(*arguments):
        result = assay.record("wait", compile_program(UNEQUAL, "-pthread"), *arguments).result
        advice = json.loads(assay("advise", result, "--all", "--format", "json").stdout)
        return assay.report(result), advice["findings"]

    return of


def test_the_kernel_is_never_the_place_to_change(findings):
    assert [it for it in findings()[1] if it["place"]["function"] == "[kernel]"] == []


@statistical
def test_a_lock_saves_no_more_than_was_waited_for_it(findings):
    report, found = findings("hold")
    gain, = (it["gain_seconds"] for it in found if it["id"] == "lock-contention")
    assert 0 < gain <= report["totals"]["time.waiting_for_locks"]["value"] * 1.001
