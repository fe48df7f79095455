"""The processes of a report."""

# The child is seen with its parent's arguments, and its own program ends before the next look.
SOURCE = """#include <sys/wait.h>
#include <unistd.h>
int main(void) {
    for (int i = 0; i < 8; i++) {
        if (!fork()) {
            usleep(20000);
            execl("/bin/true", "true", NULL);
        }
        wait(NULL);
    }
}
"""


def test_a_new_program_does_not_get_the_arguments_of_the_old(assay, compile_program):
    result = assay.record("wait", compile_program(SOURCE), "parents-own").result
    text = assay("report", result, "--by", "process", "--columns", "time.waiting_for_locks").stdout
    headings, first, *children = text.split("\nProcesses")[1].split("\n\n")[0].splitlines()[1:]
    assert "program parents-own" in first and headings.index("status") == first.index("exit 0")
    assert len(children) == 8 and not [it for it in children if "true parents-own" in it]
