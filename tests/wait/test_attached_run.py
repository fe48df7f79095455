"""How a report names a process that assay did not start."""

import subprocess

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
