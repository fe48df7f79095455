"""From the ledger to the result: processes, modules and what the findings must say."""

import os
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.engine

ONCE = "int main(void) { work(1000); }"


def test_derivation_on_simulated_programs(build_tree):
    subprocess.run([build_tree / "tests/sources/test-derivation"], check=True, timeout=300)


def test_chains_and_fans_of_forks(measure, with_work):
    report = measure(with_work("""
        int main(void) {
            for (int depth = 0; depth < 20; depth++) {
                work(10);
                if (!fork()) { work(100); _exit(0); }
                if (fork()) break;
            }
            while (wait(NULL) > 0) {}
        }"""), env=os.environ | {"ASSAY_ENGINE": "audit"})
    assert report.count("work") == 20 * (21 + 201)
    assert report.count("work", "branches.taken") == 20 * (9 + 99)
    assert report["findings"] == []


@pytest.mark.parametrize("options, rounds", [
    (["--process", "first"], [1000]),
    (["--process", "sec*"], [50, 50]),
    (["--skip-process", "second"], [1000]),
    (["--process", "first", "--process", "second"], [1000, 50, 50]),
])
def test_choosing_processes(measure, with_work, options, rounds):
    first = with_work(ONCE, name="first")
    second = with_work("int main(void) { work(50); }", name="second")
    report = measure("sh", "-c", f"{second}; {first}; exec {second}", options=options)
    assert report.count("work") == sum(2 * n + 1 for n in rounds)


def test_choosing_no_process_is_an_error(refusal):
    assert "none to measure" in refusal("true", options=["--process", "ture"]).stderr


def test_a_replaced_file_lends_no_names(measure, with_work, tmp_path):
    shutil.copy(with_work(ONCE), tmp_path / "program")
    shutil.copy(with_work(ONCE, "-O0"), tmp_path / "rebuilt")
    report = measure("sh", "-c", "./program; mv rebuilt program; ./program")
    assert report.count("work") == 2001
    assert "program" in report.finding("module-unnamed")["text"]


def test_calls_are_not_charged_to_the_caller(measure, with_work):
    report = measure(with_work(ONCE))
    assert report.total("calls") == report.total("branches.calls") > 0
    assert report.count("main", "branches.calls") == 1 and "calls" not in report["columns"]


def test_the_vdso_is_a_module(measure, with_work):
    program = with_work("int main(void) { return !time(NULL); }")
    rows = [row for row in measure(program)["rows"] if row["module"] == "[vdso]"]
    assert {row["function"] for row in rows} - {"getrandom"} == {"time"}  # a newer malloc's


def test_generated_code_is_named_from_a_perf_map(assay, with_work):
    done = assay.record("count", with_work(r"""
        int main(void) {
            char path[64], *code = mmap(0, 4096, 7, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            memcpy(code, "\x90\x90\xc3", 3);
            sprintf(path, "/tmp/perf-%d.map", getpid());
            FILE *map = fopen(path, "w");
            fprintf(map, "%lx 10 old\nnonsense\n%p 3 JS:*add a.js:1\r\n", (long)code, code);
            fclose(map);
            ((void (*)(void))code)();
            if (!fork()) { ((void (*)(void))code)(); _exit(0); }
            wait(NULL);
            printf("%s", path);
        }"""))
    Path(done.stdout).unlink()
    named = {row["function"]: row["values"] for row in assay.report(done.result)["rows"]}
    assert named["JS:*add a.js:1"]["instructions"] == 6


def test_a_signal_is_reported(measure, with_work):
    report = measure(with_work("int main(void) { work(1000); raise(SIGKILL); }"), status=137)
    assert report.count("work") == 2001
    assert sorted(finding["id"] for finding in report["findings"]) == ["cut-short", "killed"]


def test_a_killed_child_is_reported(measure, with_work):
    report = measure(with_work("int main(void) { if (!fork()) raise(SIGKILL); wait(NULL); }"))
    assert report.finding("killed") and not report.finding("cut-short")


def test_a_child_that_outlives_the_program(assay):
    done = assay.record("count", "sh", "-c", "sleep 60 >/dev/null 2>&1 & echo $!")
    os.kill(int(done.stdout), signal.SIGKILL)
    [finding] = assay.report(done.result)["findings"]
    assert finding["id"] == "children-still-running" and done.stdout.strip() in finding["text"]


def test_a_native_child_is_reported(measure, compile_program):
    program = compile_program(".globl _start\n_start: mov $1, %eax; xor %ebx, %ebx; int $0x80",
                              "-m32", "-nostdlib", "-static", suffix=".S", name="narrow")
    report = measure("sh", "-c", f"{program}; true")
    assert "narrow" in report.finding("process-not-counted")["text"]


DENORMAL = """
#include <xmmintrin.h>
volatile double tiny = 1e-310, sink;
#define DAZ _mm_setcsr(_mm_getcsr() | 0x40)
int main(void) { %s; }"""


@pytest.mark.parametrize("body, value, finding", [
    ("sink = tiny * 3", 1, None),
    ("DAZ; sink = tiny * 3", None, "denormals-hidden"),
    ("sink = tiny * 3; DAZ; sink = tiny * 3", 1, "denormals-hidden"),
    ("volatile long double wide = 3; wide *= wide", 0, "denormals-unwatched-x87"),
])
def test_unseen_denormals_are_owned_up_to(measure, with_work, body, value, finding):
    report = measure(with_work(DENORMAL % body), measurement="fp")
    assert report.total("fp.denormals") == value
    assert report.finding(finding) if finding else not report.finding("denormals-hidden")


def test_suppressed_exceptions_are_reported(measure, with_work, require_cpu):
    require_cpu("avx512f")
    program = with_work('int main(void) { asm("vaddpd {rn-sae}, %zmm0, %zmm0, %zmm0"); }')
    finding = measure(program, measurement="fp").finding("denormals-unwatched-suppressed")
    assert "1 time, for example in main" in finding["text"]


def test_a_wild_write_gives_no_result(refusal, with_work):
    program = with_work(r"""
        int main(void) {
            char line[512];
            unsigned long start, offset;
            for (FILE *maps = fopen("/proc/self/maps", "r"); fgets(line, sizeof(line), maps);)
                if (strstr(line, "assay-ledger") &&
                    sscanf(line, "%lx-%*x %*s %lx", &start, &offset) == 2 && offset == 0)
                    memset((void *)start, 0, 8);
        }""")
    assert "cannot be trusted" in refusal(program).stderr


def test_an_engine_failure_gives_no_result(refusal, with_work):
    program = with_work('int main(void) { asm("lretq"); }')
    assert "the engine cannot go on at offset" in refusal(program).stderr


def test_an_unknown_switch_is_refused(refusal):
    assert "audit" in refusal("true", env=os.environ | {"ASSAY_ENGINE": "far-code,audti"}).stderr


@pytest.mark.parametrize("measurement", ["count", "calls", "dcache", "traps"])
@pytest.mark.parametrize("size", [4 << 20, 1 << 30])
def test_a_soft_limit_on_file_size_is_kept(assay, measurement, size):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    done = assay.record(measurement, "sh", "-c", "ulimit -f", preexec_fn=limit)
    assert int(done.stdout) == size // 512
