"""Threads that a runtime keeps in reserve are neither short of a lock nor of their share."""

import pytest
from patience import statistical

PROGRAM = """#include <pthread.h>
#include <semaphore.h>
#include <time.h>
#include <unistd.h>
static sem_t permit;
__attribute__((noipa)) void work(long rounds) { for (volatile long i = 0; i < rounds; i++); }
static void *stand_by(void *unused) {
    work(100);
    sem_wait(&permit);
    return 0;
}
static void *take_turns(void *unused) {
    for (int i = 0; i < 8; i++) {
        sem_wait(&permit);
        for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 100;);
        sem_post(&permit);
        usleep(1000);
    }
    return 0;
}
int main(int count, char **words) {
    pthread_t threads[3];
    sem_init(&permit, 0, count > 1);
    for (int i = 0; i < 3; i++)
        pthread_create(&threads[i], 0, count > 1 ? take_turns : stand_by, 0);
    if (count == 1) work(200000000);
    for (int i = 0; i < 3 && count == 1; i++) sem_post(&permit);
    for (int i = 0; i < 3; i++) pthread_join(threads[i], 0);
}"""


@pytest.fixture
def program(compile_program):
    return compile_program(PROGRAM, "-pthread")


def rules(advise, result):
    return {it["id"] for it in advise(result, "--all")["findings"]}


@statistical
def test_waiting_for_work_is_no_contention(assay, advise, program):
    result = assay.record("overview", program).result
    assert "lock-contention" not in rules(advise, result)
    assert "which locks" not in assay("report", result).stdout


@statistical
def test_a_semaphore_between_working_threads_is_a_lock(assay, advise, program):
    assert "lock-contention" in rules(advise, assay.record("wait", program, "turns").result)


@pytest.mark.engine
def test_a_helper_is_no_peer(assay, advise, program):
    result = assay.record("count", program, options=["--exact"]).result
    assert "imbalance" not in rules(advise, result)


@pytest.mark.engine
@pytest.mark.parametrize("own_rounds, is_uneven", [(0, True), (7000000, False)])
def test_one_function_in_common_makes_no_peer(assay, advise, compile_program, own_rounds,
                                              is_uneven):
    program = compile_program("""#include <pthread.h>
#define LOOP(name) \\
    __attribute__((noipa)) void *name(void *n) { for (volatile long i = (long)n; i--;); return 0; }
LOOP(collect) LOOP(parse) LOOP(evaluate)
int main(void) {
    pthread_t collector;
    pthread_create(&collector, 0, collect, (void *)2000000);
    collect((void *)10000000), parse((void *)OWN), evaluate((void *)OWN);
    return pthread_join(collector, 0);
}""", "-pthread", f"-DOWN={own_rounds}L")
    result = assay.record("count", program, options=["--exact"]).result
    assert ("imbalance" in rules(advise, result)) == is_uneven
