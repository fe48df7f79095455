"""`assay wait` against programs whose waits are known."""

import ctypes
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from patience import first_with, statistical, wait_until

PROGRAMS = Path(__file__).parent / "programs"
PR_SET_PTRACER = 0x59616D61
KINDS = {
    "on_busy": "mutex",
    "on_mutex": "mutex",
    "on_heap": "mutex",
    "on_stdio": "mutex",
    "on_rwlock": "rwlock",
    "on_condition": "condition",
    "on_semaphore": "semaphore",
    "on_join": "join",
    "on_pipe": "pipe",
    "on_poll": "pipe",
    "on_socket": "socket",
    "on_epoll": "socket",
    "waits": "sleep",
}


def rows(report):
    return {row[report["by"]]: row for row in report["rows"]}


def finding_ids(report):
    return {finding["id"] for finding in report["findings"]}


def main_kinds(assay, result):
    """What each thread was blocked on for longest."""
    kinds = {}
    for row in assay.report(result, "thread")["rows"]:
        parts = {
            name.removeprefix("time.waiting."): value
            for name, value in row["values"].items()
            if name.startswith("time.waiting.")
        }
        kinds[row["name"]] = max(parts, key=parts.get)
    return kinds


def frames(party):
    return party["stack"].split(";")


@pytest.mark.parametrize("refused", ["nothing", "perf"])
@statistical
def test_every_kind_of_wait_and_every_holder(assay, program, confine, can_stop, refused):
    confine(refused)
    done = assay.record("wait", program("waits.c"), "0.5")
    assert main_kinds(assay, done.result).items() >= KINDS.items()

    report = assay.report(done.result, "lock")
    locks, heap_lock = rows(report), done.stdout.split()[1]
    for lock, waiter, holder, place in [
        ("table_lock", "on_mutex", "waits", "hold_locks"),
        (heap_lock, "on_heap", "waits", "hold_locks"),
        ("index_lock", "on_rwlock", "waits", "hold_locks"),
        ("busy_lock", "on_busy", "spinner", "spin_with_lock"),
    ]:
        assert waiter in frames(locks[lock]["waiters"][0])
        known = [party for party in locks[lock]["holders"] if party["stack"]]
        assert known[0]["thread"].split()[0] == holder and place in frames(known[0])
    assert locks["queue_filled"]["kind"] == "condition"
    assert "no owner" in locks["permits"]["holders"][0]["reason"]
    assert "stacks-cut" not in finding_ids(report)
    if refused == "perf":
        assert report["settings"]["running_stacks"] == "ptrace"
        assert "no-perf-events" in finding_ids(report)

    functions = rows(assay.report(done.result))
    busiest = max(functions, key=lambda name: functions[name]["values"]["time.cpu"])
    assert busiest == "spin_with_lock"
    text = assay("report", done.result, "--by", "lock").stdout
    assert "pthread_mutex_lock < on_mutex" in text and "unknown; a semaphore has no owner" in text


@statistical
def test_a_threads_times_add_up_to_its_life(assay):
    script = "import time; time.sleep(0.3)\nwhile time.process_time() < 0.2: pass"
    report = assay.measure("wait", sys.executable, "-c", script, by="thread")
    totals = {name: total["value"] for name, total in report["totals"].items()}
    values = report["rows"][0]["values"]
    assert values["time.cpu"] == pytest.approx(totals["time.cpu"], rel=0.2)
    assert values["time.waiting.sleep"] > 0.5 * values["time.waiting"] > 0
    assert values["time.threads"] == pytest.approx(totals["time.wall"], rel=0.25)


@statistical
def test_threads_on_one_processor_wait_for_it(assay):
    burn = f"{sys.executable} -c 'import time\nwhile time.process_time() < 0.15: pass'"
    options = ["--pin", str(min(os.sched_getaffinity(0)))]
    totals = assay.totals("wait", "sh", "-c", f"{burn} & {burn} & {burn}; wait", options=options)
    assert totals["time.runnable"] > totals["time.cpu"]
    assert totals["time.waiting.child"] + totals["time.waiting.signal"] > 0


@pytest.mark.parametrize("flags", [("-O0",), ("-static",)])
@statistical
def test_other_builds(assay, program, flags):
    result = assay.record("wait", program("waits.c", *flags), "0.4").result
    assert main_kinds(assay, result).items() >= KINDS.items()
    waiter = rows(assay.report(result, "lock"))["table_lock"]["waiters"][0]
    assert "on_mutex" in frames(waiter) and "[cut]" not in frames(waiter)


@statistical
def test_a_libc_without_debug_file(assay, program, can_stop, tmp_path):
    """Its exported functions jump to nameless ones."""
    libc = subprocess.check_output(["gcc", "-print-file-name=libc.so.6"], text=True).strip()
    copy = tmp_path / "libc.so.6"
    subprocess.run(["objcopy", "-R", ".gnu_debuglink", libc, copy], check=True)
    notes = subprocess.check_output(["readelf", "-n", copy], text=True)
    build_id = bytes.fromhex(notes.split("Build ID:")[1].split()[0])
    copy.write_bytes(copy.read_bytes().replace(build_id, build_id[::-1]))
    command = ["env", f"LD_LIBRARY_PATH={tmp_path}", program("waits.c"), "0.4"]
    result = assay.record("wait", *command).result
    assert main_kinds(assay, result).items() >= KINDS.items()
    stack = frames(rows(assay.report(result, "lock"))["permits"]["waiters"][0])
    assert "sem_wait" in stack and stack[-1].startswith("libc.so.6+")


@statistical
def test_a_running_holder_is_shown_only_where_it_holds(assay, program, can_stop):
    report = assay.measure("wait", program("contend.cc", "-std=c++17"), by="lock")
    lock = rows(report)["bank::ledger+0x40"]
    stacks = [party["stack"] for party in lock["holders"] if party["stack"]]
    assert any("bank::audit" in stack for stack in stacks)
    assert not any("bank::idle" in stack for stack in stacks)
    assert any("bank::deposit" in party["stack"] for party in lock["waiters"])
    assert "main" in frames(rows(report)["bank::rates"]["holders"][0])


@statistical
def test_python(assay, can_stop):
    report = assay.measure("wait", sys.executable, PROGRAMS / "contend.py", by="lock")
    holders = rows(report)["Python's GIL"]["holders"]
    assert len({party["tid"] for party in holders if party["tid"]}) >= 2
    reasons = {party.get("reason") for row in report["rows"] for party in row["holders"]}
    if sys.version_info < (3, 13):
        assert "Python's locks record no owner" in reasons
    else:
        assert "a semaphore has no owner" in reasons


@pytest.mark.skipif(not shutil.which("rustc"), reason="no Rust compiler")
@statistical
def test_rust(assay, tmp_path):
    subprocess.run(["rustc", PROGRAMS / "contend.rs", "-o", tmp_path / "contend"], check=True)
    locks = rows(assay.measure("wait", "./contend", by="lock"))
    assert locks["contend::ACCOUNTS"]["kind"] == "mutex"
    assert locks["contend::RATES"]["kind"] == "rwlock"
    assert locks["contend::ACCOUNTS"]["holders"][0]["thread"] is None


@statistical
def test_a_cut_stack_is_marked(assay, compile_program):
    source = """
        #include <unistd.h>
        __attribute__((noinline)) int nap(void) { return usleep(300000) + 1; }
        int main(void) { __asm__ volatile("xor %%ebp, %%ebp" ::: "rbp"); return nap() - 1; }
    """
    if os.uname().machine != "x86_64":
        pytest.skip("x86-64 assembly")
    flags = ["-fno-asynchronous-unwind-tables", "-fomit-frame-pointer", "-g0"]
    report = assay.measure("wait", compile_program(source, *flags), by="stack")
    assert report["rows"][0]["stack"].startswith("[cut];")
    assert "stacks-cut" in finding_ids(report)


@statistical
def test_without_ptrace_blocked_threads_still_have_stacks(assay, program, confine):
    confine("ptrace")
    report = assay.measure("wait", program("waits.c"), "0.3", by="lock")
    assert "no-running-stacks" in finding_ids(report)
    assert "hold_locks" in frames(rows(report)["table_lock"]["holders"][0])
    holder = rows(report)["busy_lock"]["holders"][0]
    assert holder["thread"].startswith("spinner") and holder["stack"] is None


@pytest.mark.parametrize("refused", ["nothing", "perf"])
def test_system_calls_return_what_they_would(assay, program, confine, refused):
    confine(refused)
    assert assay.record("wait", program("unharmed.c"), "1.5").stdout == "done\n"


def test_a_changed_title_does_not_bring_in_the_environment(assay, compile_program, confine):
    program = compile_program("""#include <string.h>
        #include <sys/wait.h>
        #include <unistd.h>
        int main(int count, char **words) {
            if (strcmp(words[0], "word"))
                execve(words[0], (char *[]){ "word", 0 }, (char *[]){ "KEY=s3cr3t", 0 });
            words[0][4] = '!';
            if (fork())
                wait(0);
            else
                usleep(200000);
        }""")
    confine("perf")
    stored = first_with(lambda it: b"word!" in it,
                        lambda: assay.record("wait", program).result.read_bytes())
    assert b"s3cr3t" not in stored


def test_threads_that_exec_while_they_are_being_stopped(assay, program, confine):
    confine("perf")
    done = assay.record("profile", program("relay.c"), 60, options=["-F", 1000])
    assert done.stdout == "done\n"


def test_the_program_keeps_its_status_and_its_stops(assay, confine):
    confine("perf")
    script = """sh -c 'kill -STOP $$; exit 3' &
                until grep -q ') T' /proc/$!/stat; do sleep 0.01; done
                sleep 0.4; kill -CONT $!; wait $!"""
    report = first_with(lambda it: "stopped by a signal" in rows(it),
                        lambda: assay.measure("wait", "sh", "-c", script, by="wait", status=3))
    assert rows(report)["stopped by a signal"]["kind"] == "stopped"


@pytest.fixture
def start(program, can_attach):
    """Starts a program that any process may trace, and ends it with the test."""
    started = []

    def run(*command):
        def allow_tracing():
            ctypes.CDLL(None).prctl(PR_SET_PTRACER, ctypes.c_ulong(-1), 0, 0, 0)

        pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        command = [program("confined.c"), "nothing", *command]
        started.append(subprocess.Popen(command, preexec_fn=allow_tracing, **pipes))
        # Until its exec it has privileges, which keep others from looking into it.
        arguments = Path(f"/proc/{started[-1].pid}/cmdline")
        wait_until(lambda: started[-1].poll() is not None
                   or arguments.read_bytes().startswith(os.fsencode(command[2])))
        return started[-1]

    yield run
    for process in started:
        process.kill()
        process.wait()


def await_blocked(process, count):
    process.stdout.readline()
    while True:
        tasks = Path(f"/proc/{process.pid}/task").iterdir()
        if [(task / "stat").read_text().split()[2] for task in tasks].count("S") >= count:
            return
        time.sleep(0.01)


def one_look(assay, process, is_settled):
    """At the threads by name, once they are all where they will stay."""
    def look():
        assay("wait", "-q", "-p", process.pid, "--duration", "0", "--force", "-o", "look")
        threads[:] = [(it["thread"].split()[0], it) for it in assay.report("look")["threads"]]
        return all(it["kind"] for _, it in threads) and is_settled([name for name, _ in threads])

    threads = []
    wait_until(look)
    return threads


@pytest.mark.parametrize("flags", [[], ["-static", "-s"]], ids=["named", "stripped"])
def test_a_lock_that_processes_share_is_one_lock(assay, program, start, flags):
    process = start(program("shared_locks.c", *flags))
    kinds = ["plain", "robust", "timed"]
    one_look(assay, process, lambda names: all(names.count(kind) == 2 for kind in kinds))
    assay("wait", "-q", "-p", process.pid, "--duration", "0.05", "-o", "while")
    locks = [row for row in assay.report("while", "lock")["rows"] if row["kind"]]
    assert sorted(lock["waiters"][0]["thread"].split()[0] for lock in locks) == kinds
    for lock in locks:
        assert lock["kind"] == "mutex"
        assert {it["thread"] for it in lock["holders"]} == {f"shared_locks ({process.pid})"}


def test_a_copy_waits_for_the_end_that_holds_it_up(assay, program, start, tmp_path):
    os.mkfifo(tmp_path / "fifo")
    process = start(program("transfers.c"), tmp_path / "fifo")
    expected = dict(transfers="pipe", fifo="pipe", feeder="pipe", to_full_pipe="pipe",
                    from_idle_pipe="pipe", from_idle_peer="socket", to_full_socket="socket")
    one_look(assay, process, lambda names: set(names) == set(expected))
    if Path(f"/proc/{process.pid}/wchan").read_text() == "0":
        pytest.skip("the kernel does not say where threads sleep")
    # The socket may still be filling.
    wait_until(lambda: expected == {name: it["kind"] for name, it in one_look(assay, process, any)})


def test_one_look_at_every_thread(assay, program, confine, start, can_stop):
    confine("perf")
    process = start(program("waits.c"), "0")
    await_blocked(process, 13)
    text = assay("wait", "-p", process.pid, "--duration", "0", "-o", "look").stderr
    assert "14 threads" in text and f"mutex table_lock, held by waits ({process.pid})" in text
    threads = {it["thread"].split()[0]: it for it in assay.report("look")["threads"]}
    for name, thread in threads.items():
        assert ("hold_locks" if name == "waits" else name) in frames(thread)
        assert thread["kind"] == (KINDS | {"waits": "pipe", "spinner": None})[name]
    process.communicate(timeout=60)
    assert process.returncode == 0


@pytest.mark.parametrize("refused", ["nothing", "perf"])
@statistical
def test_attaching_for_a_while(assay, program, confine, start, can_stop, refused):
    confine(refused)
    process = start(program("waits.c"), "0")
    await_blocked(process, 13)
    assay("wait", "-q", "-p", process.pid, "--duration", "0.3", "-o", "while")
    report = assay.report("while", "lock")
    waited = rows(report)["table_lock"]["values"]["time.waiting"]
    assert 0 < waited <= 1.1 * report["totals"]["time.wall"]["value"]
    assert rows(assay.report("while"))["spin_with_lock"]["values"]["time.cpu"] > 0
    process.communicate(timeout=60)
    assert process.returncode == 0


@statistical
def test_trace_attaches_too(assay, program, start):
    process = start(program("waits.c"), "0")
    await_blocked(process, 13)
    assay("trace", "-q", "-p", process.pid, "--duration", "0.3", "-I", "50ms", "-o", "series")
    statistics = assay.report("series", "interval")["statistics"]
    assert 0 < statistics["cpu.used"]["mean"] < 1.5 and statistics["memory.resident"]["minimum"] > 0
    assert process.poll() is None


def test_an_exec_between_two_attaches_does_not_wait_for_ever(assay, program, confine, can_stop):
    confine("perf")
    assert assay.record("profile", program("usurper.c"), 8).stdout == "done\n"


@pytest.mark.parametrize("measurement", ["profile", "wait"])
def test_a_child_that_ends_cuts_no_call_short(assay, program, confine, can_stop, measurement):
    confine("perf")
    done = assay.record(measurement, program("parent.c"))
    assert done.stdout == "0\n"
    assert any("has children" in each["text"] for each in assay.report(done.result)["findings"])


def test_killing_assay_leaves_the_target_unharmed(assay, program, confine, start):
    confine("perf")
    process = start(program("unharmed.c"), "2")
    deadline = time.monotonic() + 60
    while process.poll() is None and time.monotonic() < deadline:
        command = [assay.path, "wait", "-q", "-p", str(process.pid)]
        watcher = subprocess.Popen(command, cwd=assay.directory)
        time.sleep(0.04)
        watcher.send_signal(signal.SIGKILL)
        watcher.wait()
    assert process.communicate(timeout=1)[0] == "done\n" and process.returncode == 0


def test_killing_assay_leaves_its_own_program_unharmed(assay, program, confine):
    scope = Path("/proc/sys/kernel/yama/ptrace_scope")
    if scope.exists() and int(scope.read_text()):
        pytest.skip("Yama lets only assay itself make the stops")
    confine("perf")
    script = f'echo; exec "{program("unharmed.c")}" 0.2'
    for i in range(8):
        command = [assay.path, "wait", "-q", "--", "sh", "-c", script]
        watcher = subprocess.Popen(command, cwd=assay.directory, stdout=subprocess.PIPE)
        watcher.stdout.read(1)
        time.sleep(0.05 + i / 100)
        watcher.kill()
        assert watcher.communicate(timeout=60)[0] == b"done\n"


@pytest.mark.parametrize(
    "options, complaint",
    [(["--duration", "0"], "-p"), (["-e", "cycles"], "no meaning"), (["--exact"], "no meaning")],
)
def test_options_that_do_not_apply(assay, options, complaint):
    assert complaint in assay("wait", *options, "--", "true", status=125).stderr


YIELDERS = """#include <sched.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
int main(void)
{
    fork();
    while (clock() < CLOCKS_PER_SEC / 4) {
        for (volatile int i = 0; i < 200000; i++);
        sched_yield();
    }
    wait(0);
}
"""


@pytest.mark.parametrize("measurement", ["overview", "profile"])
@statistical
def test_where_threads_queue_is_not_where_they_run(assay, compile_program, confine, can_stop,
                                                   measurement):
    confine("perf")
    options = ["--pin", str(min(os.sched_getaffinity(0)))]
    report = assay.measure(measurement, compile_program(YIELDERS), options=options)
    yielding = sum(row["values"]["time.cpu"] for name, row in rows(report).items()
                   if "sched_yield" in name)
    assert yielding < report["totals"]["time.system"]["value"] + 0.1


NAPS = """#include <stdio.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>
static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}
static double blocked_so_far(void)
{
    double running = 0, runnable = 0;
    int count = fscanf(fopen("/proc/self/schedstat", "r"), "%lf %lf", &running, &runnable);
    return count == 2 ? now() - (running + runnable) / 1e9 : 0;
}
int main(void)
{
    prctl(PR_SET_TIMERSLACK, 1);
    double before = blocked_so_far();
    for (double end = now() + 0.4; now() < end;)
        usleep(12);
    printf("%f", blocked_so_far() - before);
}
"""


@statistical
def test_waits_of_microseconds_are_not_taken_for_want_of_a_processor(assay, compile_program):
    one_cpu = dict(preexec_fn=lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]))
    done = assay.record("wait", compile_program(NAPS), **one_cpu)
    blocked = assay.report(done.result)["totals"]["time.waiting"]["value"]
    assert blocked == pytest.approx(float(done.stdout), rel=0.3, abs=0.03)


PHASES = """#include <time.h>
#include <unistd.h>
int main(void) { while (clock() < CLOCKS_PER_SEC / 10); usleep(1400000); }
"""


@statistical
def test_intervals_say_when_a_thread_ran_and_when_it_slept(assay, compile_program):
    report = assay.measure("wait", compile_program(PHASES), by="interval")
    intervals = [row for row in report["rows"] if row["duration"]]
    [length] = {row["duration"] for row in intervals}
    assert length >= 0.02 and 64 <= len(intervals) <= 128
    ran = [row["interval"] for row in intervals if row["values"]["time.cpu"] > length / 10]
    slept = [row["interval"] for row in intervals if row["values"]["time.waiting"] > length / 2]
    assert ran[0] < slept[len(slept) // 10] and ran[len(ran) * 3 // 4] <= slept[1]
    assert len(slept) * length == pytest.approx(1.4, abs=0.1)


def test_no_interval_has_more_threads_than_there_are(assay, program):
    one_cpu = dict(preexec_fn=lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]))
    report = assay.measure("wait", program("contend.cc"), by="interval", **one_cpu)
    intervals = [row for row in report["rows"] if row["duration"]]
    queued = [row["values"]["time.runnable"] / row["duration"] for row in intervals]
    assert 0 < max(queued) <= 5


@statistical
def test_a_32_bit_programs_calls_are_not_read_by_our_numbers(assay, compile_program, can_stop):
    sleeper = compile_program(""".globl _start
        _start: push $100000000; push $0; mov %esp, %ebx; xor %ecx, %ecx
        mov $162, %eax; int $0x80  # nanosleep, and sync in 64 bits
        mov $1, %eax; xor %ebx, %ebx; int $0x80
        """, "-m32", "-nostdlib", "-static", suffix=".S")
    try:
        subprocess.run(sleeper, check=True)
    except OSError:
        pytest.skip("this kernel runs no 32-bit programs")
    totals = assay.totals("wait", sleeper)
    assert totals["time.waiting.other"] > 0.05 > totals["time.waiting.file"]


def test_a_refusal_of_pidfd_open_is_not_blamed_on_the_id(assay, program, confine, start):
    confine("pidfd")
    assert "pidfd_open" in assay("wait", "-p", start("sleep", "60").pid, status=125).stderr
