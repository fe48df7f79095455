"""assay overview: one screen, which ends with the measurement that suits the program."""

import subprocess

import pytest
from json_report import total
from patience import statistical


@statistical
def test_it_is_the_default_and_fits_a_screen(assay, sampler, shapes):
    done = assay("--", "sh", "-c", f'"{shapes}" family; sleep 0.1; echo out; exit 3', status=3)
    lines = done.stderr.splitlines()
    assert done.stdout == "out\n"
    assert len(lines) <= 44 and max(map(len, lines)) <= 80
    for words in ("overview: ", "CPUs busy", "minor faults", " burn ", " sleep", "assay profile, "):
        assert words in done.stderr
    assert done.stderr.index("What to measure next") > done.stderr.index("By wait")


def test_options_before_the_program_need_no_name(assay, shapes):
    assay("-q", "-o", "result", "--", shapes, "split")
    report = assay.report("result")
    assert report["measurement"] == "overview"
    assert total(report, "time.cpu") >= 0.299
    assert total(report, "time.cpu") <= 1.05 * total(report, "time.wall")


@pytest.mark.parametrize(
    "scenario, advice",
    [("split", "assay annotate"), ("nap", "assay wait"), ("kernel", "assay traps")],
)
@statistical
def test_the_next_step_suits_the_program(assay, shapes, scenario, advice):
    copy = ["dd", "if=/dev/urandom", "of=/dev/null", "bs=1M", "count=100"]
    report = assay.measure("overview", *(copy if scenario == "kernel" else [shapes, scenario]))
    steps = [step.split(",")[0] for step in report["next"] if step.startswith("assay")]
    assert steps[0] == advice


# On one CPU, the kernel hands a parent's running period to its child, with which it ends.
FORKING = """
    #include <sched.h>
    #include <sys/wait.h>
    #include <unistd.h>
    int main(void) {
        cpu_set_t one = { 0 };
        CPU_SET(sched_getcpu(), &one);
        sched_setaffinity(0, sizeof(one), &one);
        for (int round = 0; round < 400; round++) {
            for (int i = 0; i < 1e6; i++)
                __asm__ volatile("");
            if (!fork())
                _exit(0);
            wait(0);
        }
    }
"""


@statistical
def test_the_kernel_gets_no_more_than_it_took(assay, compile_program, no_perf):
    program = compile_program(FORKING, "-D_GNU_SOURCE")
    subprocess.run([no_perf, "nothing", assay.path, "-q", "-o", "out", "--", program],
                   cwd=assay.directory, check=True, timeout=60)
    report = assay.report("out")
    times = {row["function"]: row["values"]["time.cpu"] for row in report["rows"]}
    if any(row["module"] == "[kernel]" and "main" in row["stack"]
           for row in assay.report("out", "stack")["rows"] if "module" in row):
        pytest.skip("this user may sample the kernel")
    assert times.get("[kernel]", 0) <= total(report, "time.system") + 0.03


@statistical
def test_time_that_samples_miss_is_explained(assay, kernel_samples, shapes):
    script = f'"{shapes}" split 0.03; for i in $(seq 50); do "{shapes}" split 0.004; done'
    assert "With brief processes" in assay("profile", "-F", 100, "sh", "-c", script).stderr
