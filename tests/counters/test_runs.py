"""Software events, repeats, attaching and pinning, on the real kernel."""

import json
import os
import shutil
import signal
import statistics
import subprocess
import sys

import pytest
from pytest import approx

TOUCH = """
#include <stdlib.h>
#include <sys/mman.h>
int main(int argc, char **argv) {
    long pages = atol(argv[argc - 1]);
    char *memory = mmap(0, pages * 4096, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, pages * 4096, MADV_NOHUGEPAGE);
    for (long i = 0; i < pages; i++)
        memory[i * 4096] = 1;
}
"""
needs_events = pytest.mark.usefixtures("software_events")


@pytest.fixture
def spinning(spin):
    with subprocess.Popen([spin, str(10**12)]) as process:
        yield process
        process.kill()


@needs_events
def test_software_events_count_beside_any_source(assay, compile_program):
    command = (compile_program(TOUCH), "5000")
    report = assay.measure("count", *command, options=["-e", "PAGE-FAULTS", "-e", "task-clock"])
    assert [event["name"] for event in report["events"]] == ["PAGE-FAULTS", "task-clock"]
    assert 5000 <= report["events"][0]["value"] < 8000
    assert report["totals"]["instructions"]["value"] > 5000


@pytest.mark.engine
def test_without_a_pmu_an_event_is_unavailable_and_the_run_goes_on(assay, has_pmu):
    if has_pmu:
        pytest.skip("this machine has a PMU")
    report = assay.measure("count", "true", options=["-e", "cycles,PAPI_TOT_INS,r01c2"])
    assert [(e["value"], e["source"]) for e in report["events"]] == [(None, "unavailable")] * 3
    assert not assay("count", "--hardware", "--", "echo", "ran", status=125).stdout


def test_counts_agree_with_perf(assay, has_pmu, spin):
    if not has_pmu or not shutil.which("perf"):
        pytest.skip("needs a PMU and perf")
    command = [spin, "100000000"]
    perf = ["perf", "stat", "-x,", "-e", "instructions:u", *command]
    rows = [row.split(",") for row in subprocess.getoutput(" ".join(map(str, perf))).splitlines()]
    counted = [int(row[0]) * float(row[4]) / 100 for row in rows if row[0].isdigit()]
    result = assay.record("count", *command, options=["--hardware"]).result
    ours = assay.report(result, status=None)["totals"]["instructions"]
    assert ours["value"] == approx(8e8, rel=0.01)
    assert not counted or ours["value"] == approx(sum(counted), rel=0.02)


@pytest.mark.engine
def test_repeats_give_mean_deviation_and_interval(assay, compile_program):
    """Each run reads how many came before it, and does that much more work."""
    program = compile_program("""
        #include <fcntl.h>
        #include <unistd.h>
        __attribute__((noinline)) void work(long n) { asm volatile("1: dec %0; jnz 1b" : "+r"(n)); }
        int main(void) {
            int file = open("runs", O_WRONLY | O_CREAT | O_APPEND, 0600);
            work(1000000 * write(file, "x", 1) * lseek(file, 0, SEEK_END));
        }""", "-Wno-unused-result")
    report = assay.measure("count", program, options=["--exact", "--repeat", "4"])
    total = report["totals"]["instructions"]
    first = total["minimum"]
    step = (total["maximum"] - first) / 3
    runs = [first + step * i for i in range(4)]
    assert step == approx(2e6, rel=0.01) and total["value"] == approx(sum(runs), rel=1e-4)
    assert total["mean"] == approx(statistics.mean(runs), rel=1e-4)
    assert total["deviation"] == approx(statistics.stdev(runs), rel=1e-3)
    assert total["confidence_95"][1] - total["mean"] == approx(3.182 * total["deviation"] / 2)
    assert [row["function"] for row in report["rows"]].count("work") == 1
    assert report["totals"]["memory.peak"]["value"] == report["totals"]["memory.peak"]["maximum"]


@pytest.mark.engine
def test_repeats_unite_data_objects(assay, compile_program):
    program = compile_program("char t[1 << 20]; int main() { __builtin_memset(t, 1, sizeof t); }")
    report = assay.measure("dcache", program, options=["--exact", "-r", "2"], by="data")
    assert [row["data"] for row in report["rows"]].count("t") == 1


def test_each_repeat_gets_the_input(assay, tmp_path):
    assert assay.record("count", "cat", options=["-r", "3"], input="a\n").stdout == "a\n" * 3
    timed = assay.record("count", "cat", options=["-r", "2", "--timed"], input="a\n")
    assert timed.stdout == "a\n" * 2
    (tmp_path / "input").write_text("b\n")
    with open(tmp_path / "input") as file:
        assert assay.record("count", "cat", options=["-r", "2"], stdin=file).stdout == "b\n" * 2


def test_pin(assay):
    cpu = max(os.sched_getaffinity(0))
    done = assay.record("count", "grep", "Cpus_allowed_list", "/proc/self/status",
                        options=["--pin", str(cpu)])
    assert done.stdout.split()[1] == str(cpu)


def test_duration_ends_a_program(assay):
    done = assay.record("count", "sleep", "100", options=["--duration", "300ms"], status=143)
    assert "duration-passed" in {f["id"] for f in assay.report(done.result)["findings"]}


@needs_events
def test_attaching_counts_every_thread_and_later_children(assay, tmp_path):
    script = """
import mmap, os, signal, threading
def touch():
    memory = mmap.mmap(-1, 4096 * 4000)
    memory.madvise(mmap.MADV_NOHUGEPAGE)
    memory[::4096] = bytes(4000)
def work():
    input()
    touch()
    if os.fork() == 0:
        touch()
        os._exit(0)
    os.wait()
threading.Thread(target=work).start()
print(flush=True)
"""
    pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as target:
        target.stdout.readline()
        command = [assay.path, "count", "-qo", "r", "-e", "faults", "-p", str(target.pid)]
        with subprocess.Popen(command, cwd=tmp_path) as watcher:
            wait_until_polling(watcher)
            target.communicate(b"\n")
    assert watcher.returncode == 0
    assert 8000 <= assay.report("r")["events"][0]["value"] < 11000


def wait_until_polling(process):
    ppoll = {"x86_64": "271 ", "aarch64": "73 "}[os.uname().machine]
    while process.poll() is None:
        with open(f"/proc/{process.pid}/syscall") as file:
            if file.read().startswith(ppoll):
                return


@needs_events
def test_an_interrupt_ends_only_the_measurement(assay, spinning, tmp_path):
    command = [assay.path, "count", "-qo", "r", "-e", "task-clock", "-p", str(spinning.pid)]
    with subprocess.Popen(command, cwd=tmp_path) as watcher:
        wait_until_polling(watcher)
        watcher.send_signal(signal.SIGTERM)
    assert watcher.returncode == 0 and spinning.poll() is None
    assert assay.report("r")["processes"][0]["pid"] == spinning.pid


@pytest.mark.parametrize("options, words", [
    ("--pin 0-x -- true", "cannot read"),
    ("--pin 1023 -- true", "not online"),
    ("--repeat 0 -- true", "1 to"),
    ("--duration soon -- true", "--duration"),
    ("--mode ring0 -- true", "unknown mode"),
    ("--exact --hardware -- true", "exclude"),
    ("--exact --mode kernel -- true", "engine"),
    ("-e cylces -- true", "cycles"),
    ("-p 1 -- true", "excludes"),
    ("-p 2147483647", "no process"),
])
def test_wrong_options(assay, options, words):
    assert words in assay("count", *options.split(), status=125).stderr


@pytest.mark.engine
def test_info_names_seccomp(assay, compile_program, has_pmu):
    confine = compile_program("""
        #include <errno.h>
        #include <linux/filter.h>
        #include <linux/seccomp.h>
        #include <sys/prctl.h>
        #include <sys/syscall.h>
        #include <unistd.h>
        int main(int argc, char **argv) {
            struct sock_filter rules[] = {
                BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
                BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
                BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW) };
            prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
            prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ 4, rules });
            return execv(argv[1], argv + 1);
        }""")
    output = subprocess.check_output([confine, assay.path, "info", "--format", "json"])
    machine = json.loads(output)["machine"]
    assert "seccomp" in machine["abilities"]["hardware counters"]["obstacle"]
    assert machine["sources"]["count"]["source"] == "engine"


@pytest.mark.engine
@pytest.mark.parametrize("instruction, fused, unfused", [
    ("add %%rax, %%rdx", 1, 1),
    ("mov (%%rsp), %%rdx", 1, 1),
    ("add (%%rsp), %%rdx", 1, 2),
    ("mov %%rdx, -256(%%rsp)", 1, 2),
    ("add %%rdx, -256(%%rsp)", 2, 4),
])
def test_modelled_uops_match_the_published_tables(assay, compile_program, instruction, fused,
                                                  unfused):
    program = compile_program(
        'int main(void) { long n = 1000000;'
        f'asm volatile("1: {instruction}; dec %0; jnz 1b" : "+r"(n) : : "rdx"); }}'
    )
    report = assay.measure("uops", program, options=["--exact"])
    main = next(row["values"] for row in report["rows"] if row["function"] == "main")
    assert main["uops.fused"] == approx((fused + 1) * 1e6, abs=20)
    assert main["uops.unfused"] == approx((unfused + 1) * 1e6, abs=20)
    assert report["totals"]["uops.fused"]["source"] == "modelled"


@pytest.mark.engine
def test_stalls_ranks_the_models_bounds(assay, compile_program):
    program = compile_program("""
        int main(void) {
            unsigned long x = 1;
            for (int i = 0; i < 1000000; i++) {
                x = x * 6364136223846793005 + 1;
                if (x >> 63)
                    asm volatile("nop");
            }
        }""")
    metrics = assay.measure("stalls", program, options=["--exact"])["metrics"]
    parts = {p: metrics[f"bound.{p}"]["value"] for p in "dcache icache dtlb itlb branch".split()}
    assert max(parts, key=parts.get) == "branch"
    assert metrics["bound.cycles"]["value"] == approx(sum(parts.values()))
    assert metrics["topdown.backend_percent"]["source"] == "unavailable"
