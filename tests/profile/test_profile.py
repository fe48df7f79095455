"""assay profile, on programs whose stacks and shares of time are known."""

import json
import os
import platform
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
from json_report import findings, total
from patience import first_with, statistical, wait_until
from pytest import approx
from sampled import PROGRAMS, line_of, share, share_of_stacks

x86_only = pytest.mark.skipif(platform.machine() != "x86_64", reason="generates x86-64 code")


@statistical
def test_shares_by_function_line_and_stack(assay, sampler, shapes):
    result = assay.record("profile", shapes, "split", 0.6).result
    functions, lines, stacks = (assay.report(result, by) for by in ("function", "line", "stack"))
    assert functions["settings"]["sampler"] == sampler
    assert ("sampled-without-perf" in findings(functions)) == (sampler == "ptrace")
    assert functions["totals"]["time.cpu"]["source"] == "os"
    assert functions["columns"]["time.cpu"]["source"] == "sampled"
    assert not functions["columns"]["time.cpu.inclusive"]["additive"]
    for report in (functions, lines, stacks):
        for name in ("time.cpu", "samples"):
            assert sum(row["values"][name] for row in report["rows"]) == approx(total(report, name))

    time_of = {row["function"]: row["values"]["time.cpu.inclusive"] for row in functions["rows"]}
    assert time_of["three_quarters"] == approx(0.45, abs=0.08)
    assert time_of["one_quarter"] == approx(0.15, abs=0.08)
    # On a busy machine, a stop finds a thread where it lost its CPU: often in a system call.
    least = 0.85 if sampler == "perf_event_open" else 0.1
    assert share(functions, "samples", function="burn") > least
    assert share(functions, "samples", function="main") < 0.05
    assert share(functions, "samples.inclusive", function="inner_inline") > least
    assert share(lines, "samples.inclusive", line=line_of("three quarters")) > 0.55
    assert share(lines, "samples.inclusive", line=line_of("inner call")) > least
    assert share(lines, "samples.inclusive", line=line_of("outer call")) > 0.9
    whole = ("_start", "main", "split", "burn", "outer_inline", "inner_inline")
    assert share_of_stacks(stacks, *whole) > least
    assert functions["metrics"]["stacks.cut_percent"]["value"] < 3
    assert "< outer_inline < burn < " in assay("report", result, "--by", "stack").stdout


@statistical
def test_recursion_counts_once(assay, sampler, shapes):
    result = assay.record("profile", shapes, "recursion").result
    assert 0.9 < share(assay.report(result), "samples.inclusive", function="recurse") <= 1
    stacks = assay.report(result, "stack")
    assert share_of_stacks(stacks, "main", *["recurse"] * 21, "burn") > 0.9
    assert share_of_stacks(stacks, *["recurse"] * 22) == 0


def test_a_stack_of_a_megabyte_reaches_the_entry_point(assay, sampler, shapes):
    def whole_share():
        stacks = assay.measure("profile", shapes, "deep", 0.5, by="stack")
        whole = share_of_stacks(stacks, "_start", "main", *["recurse"] * 1001, "burn")
        cut = share_of_stacks(stacks, "[cut]", "burn")
        assert share_of_stacks(stacks, "burn") == approx(whole + cut)
        return whole

    assert first_with(lambda whole: whole > 0.5, whole_share)


@pytest.mark.parametrize("measurement", ["profile", "wait"])
def test_a_deep_stack_never_gets_the_callers_of_a_later_call(assay, sampler, shapes, measurement):
    def whole_stacks():
        rows = assay.measure(measurement, shapes, "turns", 0.6, by="stack")["rows"]
        stacks = [row["stack"].split(";") for row in rows if "_leaf" in row["stack"]]
        return [stack for stack in stacks if stack[0] != "[cut]"]

    for stack in first_with(bool, whole_stacks):
        side = "left" if "left_leaf" in stack else "right"
        expected = ["main", "turns", f"{side}_root", *["descend"] * 201, f"{side}_leaf"]
        assert stack[stack.index("main"):][:len(expected)] == expected


@x86_only
def test_a_function_without_table_or_frame_does_not_skip_its_caller(assay, compile_program):
    source = """
        void spin(long);
        __asm__(".text; .type spin, @function; spin: dec %rdi; jnz spin; ret; .size spin, .-spin");
        __attribute__((noipa)) int caller(void) { spin(300000000); return 1; }
        int main(void) { return caller() - 1; }
    """
    stacks = assay.measure("profile", compile_program(source, "-O0"), by="stack")
    assert share_of_stacks(stacks, "[cut]", "spin") == share_of_stacks(stacks, "spin") > 0.5


@statistical
def test_stacks_pass_through_signal_frames(assay, sampler, shapes):
    stacks = assay.measure("profile", shapes, "signal", by="stack")
    assert share_of_stacks(stacks, "_start", "main", "interrupted", "handler", "burn") > 0.9


@statistical
def test_stacks_leave_the_vdso(assay, sampler, shapes):
    result = assay.record("profile", shapes, "vdso").result
    assert share(assay.report(result, "module"), "samples.inclusive", module="[vdso]") > 0.3
    assert share_of_stacks(assay.report(result, "stack"), "_start", "main", "in_vdso") > 0.9


@statistical
def test_threads_and_children(assay, sampler, shapes):
    result = assay.record("profile", shapes, "family", 0.6).result
    times = sorted(row["values"]["time.cpu"] for row in assay.report(result, "thread")["rows"])
    assert times[-2:] == approx([0.15, 0.45], abs=0.08)
    stacks = assay.report(result, "stack")
    assert share_of_stacks(stacks, "worker", "one_quarter") > 0.05
    assert share_of_stacks(stacks, "[cut]") < 0.05


@statistical
def test_sampling_is_out_of_step_with_a_millisecond_timer(assay, sampler, shapes):
    functions = assay.measure("profile", shapes, "ticks", 0.6)
    for name in ("early_in_tick", "late_in_tick"):
        assert 0.15 < share(functions, "samples.inclusive", function=name) < 0.85


@statistical
def test_code_without_unwind_tables_is_reported_as_cut(assay, sampler, compile_program):
    flags = ["-O2", "-g0", "-fno-asynchronous-unwind-tables", "-fomit-frame-pointer"]
    program = compile_program(PROGRAMS / "shapes.c", *flags)
    stacks = assay.measure("profile", program, "split", by="stack")
    assert stacks["metrics"]["stacks.cut_percent"]["value"] > 80
    assert share_of_stacks(stacks, "[cut]", "burn") > 0.8
    assert "stacks-cut" in findings(stacks)


@x86_only
@pytest.mark.parametrize("kind, name", [("map", "from perf map"), ("dump", "from jitdump")])
@statistical
def test_generated_code_is_named_and_unwound(assay, sampler, shapes, kind, name):
    done = assay.record("profile", shapes, kind)
    if kind == "map":
        Path(done.stdout.strip()).unlink()
    stacks = assay.report(done.result, "stack")
    assert share_of_stacks(stacks, "_start", "main", "run_generated", name) > 0.5


def test_system_calls_return_what_they_would(assay, sampler, shapes):
    def measure():
        report = assay.measure("profile", shapes, "calls", options=["-F", "1000"])
        assert report["exit_status"] == 0
        return report

    # On the program's own CPU, assay may get a turn only while the program sleeps.
    first_with(lambda report: total(report, "samples") > 10, measure)


@x86_only
@pytest.mark.parametrize("then", ["", '; "{}" split 0.1'])
def test_time_that_no_stop_may_sample_has_a_row(assay, compile_program, shapes, no_perf, then):
    spinner = compile_program(""".globl _start
        _start: mov $500000000, %ecx; 1: dec %ecx; jnz 1b
        mov $1, %eax; xor %ebx, %ebx; int $0x80
        """, "-m32", "-nostdlib", "-static", suffix=".S")
    try:
        subprocess.run(spinner, check=True)
    except OSError:
        pytest.skip("this kernel runs no 32-bit programs")
    command = ["sh", "-c", f'"{spinner}"{then.format(shapes)}'] if then else [spinner]

    def profile():
        subprocess.run([no_perf, "perf", assay.path, "profile", "-q", "--force", "-o", "result",
                        "--", *command], cwd=assay.directory, check=True, timeout=120)
        return assay.report("result")

    report = first_with(lambda it: "threads-not-sampled" in findings(it), profile)
    times = {row["function"]: row["values"]["time.cpu"] for row in report["rows"]}
    assert times["[unattributed]"] > 0
    assert sum(row["values"]["time.cpu"] for row in report["rows"]) == approx(
        total(report, "time.cpu"))
    assert assay("report", "result").stdout.count("[unattributed]") == 2


def test_another_event(assay, kernel_samples, shapes):
    report = assay.measure("profile", shapes, "pages", options=["-e", "page-faults"])
    assert 20000 <= total(report, "page-faults") < 21000
    assert report["rows"][0]["function"] == "touch_pages"
    report = assay.measure("profile", shapes, "pages", options=["-e", "minor-faults/period=100/"])
    assert report["events"][0]["samples"] == approx(200, abs=10)


@statistical
def test_an_event_that_cannot_be_sampled_leaves_the_clock(assay, sampler, shapes):
    report = assay.measure("profile", shapes, "split", options=["-e", "duration_time"])
    assert report["events"][0]["value"] is None and "event-not-sampled" in findings(report)
    assert share(report, "samples.inclusive", function="burn") > 0.8
    assert "cycels" in assay("profile", "-e", "cycels", "--", "true", status=125).stderr


@statistical
def test_lost_samples_are_counted(assay, kernel_samples, shapes):
    script = f'kill -STOP $PPID; "{shapes}" split 0.5; kill -CONT $PPID; sleep 0.1'
    report = assay.measure("profile", "sh", "-c", script)
    assert total(report, "samples") + total(report, "samples.lost") == approx(510, rel=0.3)
    assert report["metrics"]["samples.lost_percent"]["value"] > 20
    assert findings(report)["samples-lost"]["severity"] == "warning"


def test_attaching_and_being_killed_leave_the_target_running(assay, sampler, shapes, no_perf):
    target = subprocess.Popen([no_perf, "nothing", shapes, "calls", "60"])

    def attach():
        assay("profile", "-q", "--force", "-o", "attached", "-p", target.pid, "--duration", 0.4)
        return assay.report("attached", "stack")

    def runs_free():
        status = Path(f"/proc/{target.pid}/status").read_text()
        return "TracerPid:\t0" in status and "stop" not in status.split("State:")[1][:20]

    try:
        wait_until(lambda: Path(f"/proc/{target.pid}/comm").read_text() == "shapes\n")
        stacks = first_with(lambda it: total(it, "samples") >= 5, attach)
        assert share_of_stacks(stacks, "main", "brief_calls") > 0.8
        for delay in (0.05, 0.11, 0.17):
            command = [assay.path, "profile", "-p", str(target.pid)]
            profiler = subprocess.Popen(command, cwd=assay.directory)
            time.sleep(delay)
            profiler.kill()
            profiler.wait()
        time.sleep(0.1)  # in which a harmed target would end
        wait_until(runs_free)
        assert target.poll() is None
    finally:
        target.kill()
    assert target.wait() == -signal.SIGKILL


@pytest.mark.skipif(os.geteuid() != 0, reason="every other test runs as such a user already")
@pytest.mark.parametrize("is_confined", [False, True])
@statistical
def test_as_a_user_who_is_not_root(assay, shapes, no_perf, is_confined):
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        for program in (assay.path, shapes, no_perf):
            shutil.copy(program, folder)
        command = ["prlimit", "--memlock=65536"] + ["./confined", "perf"] * is_confined
        command += ["./assay", "profile", "-q", "-o", "result", "--", "./shapes", "split"]
        user = dict(user=65534, group=65534, extra_groups=[], env=os.environ | {"HOME": folder})
        subprocess.run(command, cwd=folder, check=True, **user)
        stacks = assay.report(Path(folder) / "result", "stack")
    assert share_of_stacks(stacks, "_start", "main", "split", "burn") > 0.9


@statistical
def test_stacks_of_a_compiler_reach_its_entry_point(assay, kernel_samples, tmp_path):
    (tmp_path / "unit.cc").write_text('#include <regex>\nstd::regex pattern("a+");\n')
    command = ["g++", "-S", "-o", "/dev/null", "unit.cc"]
    result = assay.record("profile", *command, options=["--process", "cc1plus"]).result
    report = json.loads(assay("report", result, "--format", "json").stdout)
    assert report["metrics"]["stacks.cut_percent"]["value"] < 2
    assert share(report, "samples.inclusive", function="main") > 0.9


@statistical
def test_repeats_add_up(assay, sampler, shapes):
    result = assay.record("profile", shapes, "split", 0.15, options=["--repeat", 3]).result
    report = assay.report(result)
    assert total(report, "time.cpu") == approx(0.45, rel=0.2)
    assert sum(row["values"]["samples"] for row in report["rows"]) == total(report, "samples")
    assert [row["function"] for row in report["rows"]].count("split") == 1
    assert share(report, "samples.inclusive", function="split") > 0.9
    assert len(assay.report(result, "run")["rows"]) >= 3


def in_namespaces(assay, script):
    """Runs a script that sees only its own processes and mounts."""
    unshare = ["unshare", "--pid", "--fork", "--mount-proc", "--kill-child"]
    if subprocess.run([*unshare, "true"], capture_output=True).returncode:
        pytest.skip("namespaces need root")
    environment = os.environ | {"ASAN_OPTIONS": "detect_leaks=0"}
    subprocess.run([*unshare, "sh", "-ec", script], cwd=assay.directory, env=environment,
                   check=True, timeout=120)


@statistical
def test_the_whole_system(assay, kernel_samples, shapes):
    in_namespaces(assay, f'''"{shapes}" vdso 60 &
        "{assay.path}" profile -a -q -o all -- "{shapes}" split 0.2''')
    stacks = assay.report("all", "stack")
    assert share_of_stacks(stacks, "_start", "main", "in_vdso") > 0
    assert share_of_stacks(stacks, "_start", "main", "split", "burn") > 0
    times = [row["values"]["time.cpu"] for row in stacks["rows"]]
    assert min(times) >= 0 and sum(times) == approx(total(stacks, "time.cpu"))


@pytest.mark.parametrize("folder", ["two\nlines", "two\\012lines"])
@statistical
def test_a_program_with_a_newline_in_its_path_is_named(assay, sampler, shapes, folder):
    (assay.directory / folder).mkdir(exist_ok=True)
    program = shutil.copy(shapes, assay.directory / folder)
    stacks = assay.measure("profile", program, "split", 0.2, by="stack")
    assert share_of_stacks(stacks, "main", "split", "burn") > 0.5


@statistical
def test_a_program_with_mounts_of_its_own_is_named(assay, kernel_samples, shapes):
    script = f'mount -t tmpfs none $PWD/inside; cp "{shapes}" inside; exec inside/shapes split'
    in_namespaces(assay, f"""mkdir inside
        "{assay.path}" profile -q -o own -- unshare --mount sh -ec '{script}'""")
    assert share_of_stacks(assay.report("own", "stack"), "main", "split", "burn") > 0.5


@pytest.mark.parametrize("ending", ['-- "{}" split 0.1', "--duration 0.1 --process absent"])
def test_the_whole_system_keeps_nothing_of_who_had_no_sample(assay, kernel_samples, shapes, ending):
    shutil.copy("/bin/sleep", assay.directory / "bystander")
    in_namespaces(assay, f'''./bystander 987.654321 &
        until grep -q "bystander) S" /proc/$!/stat; do sleep 0.01; done
        "{assay.path}" profile -a -q -o all {ending.format(shapes)}''')
    saved = (assay.directory / "all").read_bytes()
    assert b"987.654321" not in saved and b"bystander" not in saved
    assert ("shapes" in assay("report", "all", "--by", "process").stdout) == ("split" in ending)
    for view in (["report"], ["report", "--format", "html"], ["advise"], ["diff", "all"]):
        assay(*view, "all")


@statistical
def test_the_kernels_time_is_named_without_samples_of_it(assay, kernel_samples):
    copy = ["dd", "if=/dev/urandom", "of=/dev/null", "bs=1M", "count=60"]
    report = assay.measure("profile", *copy, options=["--mode", "user"])
    kernel, = (row["values"]["time.cpu"] for row in report["rows"] if row["function"] == "[kernel]")
    assert total(report, "time.cpu") / 2 < kernel <= total(report, "time.system") + 1e-9


@statistical
def test_a_program_that_starts_while_records_are_lost_is_named(assay, kernel_samples, shapes):
    script = f"""kill -STOP $PPID; "{shapes}" split 0.15; for i in $(seq 150); do /bin/true; done
        "{shapes}" recursion 0.4 & sleep 0.05; kill -CONT $PPID; wait"""
    one_processor = ["--pin", min(os.sched_getaffinity(0))]
    report = assay.measure("profile", "sh", "-c", script, by="stack", options=one_processor)
    assert total(report, "samples.lost") > 0
    assert share_of_stacks(report, "_start", "main", "recurse", "burn") > 0.3
    assert "children-still-running" not in findings(report)


@statistical
def test_a_time_namespace(assay, kernel_samples, shapes):
    if not Path("/proc/self/ns/time").exists():
        pytest.skip("this kernel has no time namespaces")
    in_namespaces(assay, f"""unshare --time --monotonic -5 --fork \
        "{assay.path}" profile -q -o late -- "{shapes}" split 0.3""")
    assert total(assay.report("late"), "samples") == approx(300, rel=0.3)


@pytest.mark.parametrize("measurement", ["wait", "trace"])
def test_a_proc_of_another_namespace_is_not_believed(assay, measurement):
    in_namespaces(assay, f'! unshare --pid --fork "{assay.path}" {measurement} true 2>complaint')
    assert "--mount-proc" in (assay.directory / "complaint").read_text()


@pytest.fixture
def heir(compile_program):
    return compile_program(PROGRAMS / "heir.c", "-pthread")


@statistical
def test_attaching_to_a_process_whose_first_thread_has_ended(assay, sampler, heir, no_perf):
    target = subprocess.Popen([no_perf, "nothing", heir, "leave", "60", "true"])
    try:
        while Path(f"/proc/{target.pid}/stat").read_text().split()[2] != "Z":
            time.sleep(0.01)
        assay("profile", "-q", "-p", target.pid, "--duration", 0.2, "-o", "attached")
    finally:
        target.kill()
        target.wait()
    assert share(assay.report("attached"), "samples.inclusive", function="work") > 0.9


@x86_only
@pytest.mark.parametrize("measurement", ["profile", "wait"])
@pytest.mark.parametrize("leader", ["leave", "stay"])
@statistical
def test_a_later_thread_executes_a_program(assay, sampler, heir, shapes, measurement, leader):
    report = assay.measure(measurement, heir, leader, 0.2, shapes, "split", 0.2)
    times = {row["function"]: row["values"] for row in report["rows"]}
    for function in "work", "split":
        assert times[function]["time.cpu.inclusive"] == approx(0.2, rel=0.45)


@x86_only
def test_an_attach_that_waits_for_an_exec_lets_go(assay, heir, no_perf):
    script = f'for i in $(seq 40); do "{heir}" stay 0.012 true; done'
    command = [no_perf, "perf", assay.path, "profile", "-q", "-F", "1000", "sh", "-c", script]
    subprocess.run(command, cwd=assay.directory, check=True, timeout=60)


def test_every_run_may_use_all_processors(assay, kernel_samples, shapes):
    script = f'"{shapes}" split 0.1; nproc'
    done = assay.record("profile", "sh", "-c", script, options=["--repeat", 2])
    assert done.stdout.split() == [str(len(os.sched_getaffinity(0)))] * 2
