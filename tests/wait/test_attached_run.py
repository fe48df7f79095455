"""A process that assay did not start: its name, and its descendants."""

import os
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from json_report import total
from patience import first_with

SERVER = """#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>
int main(int count, char **words) {
    char byte;
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    strncpy(words[0], "server: idle", strchr(words[count - 1], 0) - words[0]);
    return write(1, "!", 1) - 1 + read(0, &byte, 1);
}"""


def test_it_has_its_title_and_no_exit_status(assay, compile_program):
    command = [compile_program(SERVER), "--with", "arguments"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        server.stdout.read(1)
        assay("wait", "-q", "-o", "out", "-p", server.pid, "--duration", 0)
    report = assay.report("out")
    assert (report["command"], report["exit_status"]) == (["server: idle"], None)
    assert "(exit" not in assay("report", "out").stdout


# As in nginx or PostgreSQL: an idle master, and below it a worker that is older than the run.
MASTER = """#include <sys/prctl.h>
#include <unistd.h>
__attribute__((noipa)) void serve(void) { for (;;); }
int main(void) {
    int is_worker = !fork() && !fork();
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    pid_t pid = getpid();
    if (is_worker && write(1, &pid, sizeof(pid)))
        serve();
    pause();
}"""


@contextmanager
def master_and_worker(compile_program, program):
    command = [program("confined.c"), "nothing", compile_program(MASTER)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as master:
        try:
            yield master.pid, int.from_bytes(master.stdout.read(4), "little")
        finally:
            os.killpg(master.pid, signal.SIGKILL)


def cpu_seconds(pid):
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e9


@pytest.mark.parametrize("refused", ["nothing", "perf"])
@pytest.mark.parametrize("measurement", [["profile"], ["wait"], ["trace"], []])
def test_earlier_descendants_count(assay, compile_program, program, confine, can_stop, can_attach,
                                   refused, measurement):
    confine(refused)
    with master_and_worker(compile_program, program) as (master, worker):
        def measure():
            before = cpu_seconds(worker)
            assay(*measurement, "-p", master, "--duration", 0.2, "-q", "--force", "-o", "out")
            return cpu_seconds(worker) - before

        most = first_with(lambda _: total(assay.report("out"), "time.cpu") > 0.08, measure)
    report = assay.report("out")
    assert total(report, "time.cpu") <= most + 0.02
    if measurement != ["trace"]:
        times = {row["function"]: row["values"]["time.cpu"] for row in report["rows"]}
        assert times["serve"] > 0
        rows = assay.report("out", "process")["rows"]
        pids = [row["pid"] for row in rows if row.get("pid")]
        assert pids.count(worker) == 1 and len(pids) == len(set(pids))


@pytest.mark.parametrize("measurement", ["profile", "wait"])
def test_assay_leaves_itself_out_of_its_own_shell(assay, can_attach, measurement):
    script = f'"{assay.path}" {measurement} -q -o out -p $$ --duration 0.1; true'
    subprocess.run(["sh", "-c", script], cwd=assay.directory, check=True, timeout=60)
    assert total(assay.report("out"), "time.cpu") < 0.005
    assert "assay" not in {row["process"] for row in assay.report("out", "process")["rows"]}
