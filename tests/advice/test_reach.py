"""Advice from the first measurements that users take, and on code that hides its cause."""

import pytest
from catalogue import EXAMPLES
from patience import statistical

pytestmark = pytest.mark.engine

LIST = """#include <stdlib.h>
struct node { struct node *next; long value, other[6]; } nodes[1 << 16];
int order[1 << 16];
__attribute__((noipa)) struct node *next_of(struct node *node) { return node->next; }
int main(void) {
    long sum = 0;
    for (int i = 1; i < 1 << 16; i++) {
        struct node *before = &nodes[order[i] = rand() % i];
        nodes[i].next = before->next;
        before->next = &nodes[i];
    }
    for (int round = 0; round < 30; round++) { LOOP }
    return sum == 1;
}"""
WORKERS = """#include <sys/wait.h>
#include <unistd.h>
__attribute__((noipa)) void work(long rounds) { for (volatile long i = 0; i < rounds; i++); }
int main(int count, char **words) {
    for (int i = 0; i < 3; i++)
        if (!fork()) { work(i ? OTHERS : 200000000); _exit(0); }
    while (wait(0) > 0);
}"""


def found(advise, rule, *results):
    return [it for it in advise(*results)["findings"] if it["id"] == rule]


@pytest.mark.parametrize("rule", ["tiny-io", "division"])
@pytest.mark.parametrize("measurement", ["overview", "profile"])
@statistical
def test_samples_lead_to_the_line(assay, advise, tmp_path, rule, measurement):
    example, = (it for it in EXAMPLES if it.rule == rule)
    slow, fixed = (assay.record(measurement, example.build(tmp_path, it)).result
                   for it in (False, True))
    first, *_ = found(advise, rule, slow)
    assert first["place"]["line_number"] == example.line
    assert first["place"]["function"] in ("log_line", "walk")
    assert first["title"] in assay("report", slow).stdout
    assert not found(advise, rule, fixed)


@pytest.mark.parametrize("measurement", ["overview", "profile", "traps"])
def test_time_in_large_reads_is_no_sign_of_tiny_ones(assay, advise, measurement):
    copy = ["dd", "if=/dev/urandom", "of=/dev/null", "bs=8K", "count=5000"]
    assert not found(advise, "tiny-io", assay.record(measurement, *copy).result, "--all")


@pytest.mark.parametrize("measurement", ["profile", "wait"])
def test_the_reads_and_writes_of_children_are_counted(assay, compile_program, measurement):
    program = compile_program("""#include <sys/wait.h>
#include <unistd.h>
int main(void) {
    fork();
    for (int i = 0; i < 500; i++) if (write(1, "abc", 3) != 3) return 1;
    wait(0);
}""", "-static")
    totals = assay.totals(measurement, program)
    if totals["io.calls"] is None:
        pytest.skip("this kernel keeps no accounts of I/O")
    # The kernel reads the program's headers, and assay may read a late signal.
    assert 1000 <= totals["io.calls"] < 1020 and 3000 <= totals["io.bytes"] < 6000


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("loop, function", [
    ("for (struct node *at = nodes; at; at = next_of(at)) sum++;", "next_of"),
    ("for (struct node *at = nodes; at; at = next_of(at)) sum += at->value;", "main"),
    ("for (int i = 0; i < 1 << 16; i++) sum += !next_of(&nodes[order[i]]);", None),
])
def test_a_chain_through_an_accessor(assay, advise, compile_program, level, loop, function):
    program = compile_program(LIST.replace("LOOP", loop), level, "-fno-toplevel-reorder")
    model = ["--exact", "--model", "l1d=32K:8,l2=256K:8,llc=1M:16"]
    advice = found(advise, "pointer-chasing", assay.record("dcache", program, options=model).result)
    assert [it["place"]["function"] for it in advice[:1]] == [function] * bool(function)


@pytest.mark.parametrize("measurement, others, is_uneven", [
    pytest.param("profile", 40000000, True, marks=statistical),
    ("count", 40000000, True), ("count", 200000000, False), ("count", 1000, False),
])
def test_forked_workers(assay, advise, compile_program, measurement, others, is_uneven):
    result = assay.record(measurement, compile_program(WORKERS, f"-DOTHERS={others}")).result
    assert bool(found(advise, "imbalance", result)) == is_uneven
