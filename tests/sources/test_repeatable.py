"""--repeatable."""

import os
import shutil
import signal

import pytest

pytestmark = pytest.mark.engine

PROGRAMS = {
    "perl": ["perl", "-e", "my %h = map { $_ => rand } 1..500; print join(',', keys %h)"],
    # Without -P, Python 3.13 searches the directory, whose name differs, for a module.
    "python": ["/usr/bin/python3", "-Pc", "print({str(i) for i in range(500)}, id(object()))"],
}


@pytest.fixture(autouse=True)
def capable_host(require_cpu):
    require_cpu("avx2", "bmi2", "fma", "movbe")


@pytest.mark.parametrize("command", PROGRAMS.values(), ids=PROGRAMS)
def test_one_count_from_any_directory_and_shell(assay, tmp_path, command):
    seen = set()
    for run in range(10):
        directory = tmp_path / ("d" * (1 + 7 * run))
        directory.mkdir()
        environment = {"PATH": ["/bin:/usr/bin", "/usr/bin:/bin"][run % 2], "PWD": str(directory),
                       "LANG": ["C", "en_US.UTF-8"][run % 2], "_" * (run + 1): "x" * 13 * run}
        background = (lambda: signal.signal(signal.SIGINT, signal.SIG_IGN)) if run % 3 else None
        done = assay.record("count", *command, options=["--repeatable"], cwd=directory,
                            env=environment, preexec_fn=background)
        seen.add((done.stdout, assay.report(done.result)["totals"]["instructions"]["value"]))
    assert len(seen) == 1


def test_large_mappings_have_fixed_addresses(assay, with_work):
    program = with_work(r"""
        int main(int count, char **arguments) {
            int file = fileno(fopen(arguments[0], "r"));
            for (long size = 1 << 20; size < 1 << 25; size += size / 2 + 4096)
                printf("%p %p\n", mmap(0, size, PROT_READ, MAP_PRIVATE, file, 0), malloc(size));
        }""")
    first, second = (assay.record("count", program, options=["--repeatable"]) for _ in range(2))
    assert first.stdout == second.stdout


def test_kept_variables_are_stored_only_as_a_hash(assay):
    def record(secret):
        return assay.record("count", "env", options=["--repeatable", "--keep-env", "TOKEN"],
                            env=os.environ | {"TOKEN": secret, "OTHER": "dropped"})

    first, again, second = record("hunter2"), record("hunter2"), record("hunter3")
    assert [line.split("=")[0] for line in first.stdout.splitlines()] == [
        "HOME", "LANG", "PATH", "TOKEN", "TZ"]
    assert "TOKEN=hunter2\n" in first.stdout and b"hunter2" not in first.result.read_bytes()
    settings = [assay.report(done.result)["settings"] for done in (first, again, second)]
    assert settings[0] == settings[1] != settings[2]
    assert settings[0]["random_bytes"] == "fixed" and settings[0]["cpu"] == "x86-64-v3"


def test_a_value_is_no_name(refusal):
    done = refusal("true", options=["--repeatable", "--keep-env", "TOKEN=hunter2"])
    assert "hunter2" not in done.stderr


def test_a_program_finds_itself_in_path(assay, tmp_path):
    shutil.copy("/bin/sh", tmp_path / "own-shell")
    done = assay.record("count", "own-shell", "-c", "command -v own-shell",
                        options=["--repeatable"], env={"PATH": str(tmp_path)})
    assert done.stdout == f"{tmp_path}/own-shell\n"


@pytest.mark.parametrize("body, finding, words", [
    ("time(NULL)", "repeatable-inputs", "clock"),
    ("getpid()", "repeatable-inputs", "process ID"),
    ("getcwd(NULL, 0)", "repeatable-inputs", "directory"),
    ("pthread_t t; pthread_create(&t, 0, (void *)work, (void *)1); pthread_join(t, 0)",
     "repeatable-timing", "thread timing"),
])
def test_what_can_still_vary_is_named(measure, with_work, body, finding, words):
    report = measure(with_work("int main(void) { %s; }" % body), options=["--repeatable"])
    assert words in report.finding(finding)["text"]


def test_a_closed_program_gets_no_caveat(measure, with_work):
    program = with_work("int main(void) { work(5); _exit(0); }", "-static", "-nostartfiles",
                        "-Wl,-emain")
    assert measure(program, options=["--repeatable"])["findings"] == []


@pytest.mark.parametrize("cpu, identity", [
    ("x86-64-v3", "intel"), ("GenuineIntel-6-2A", "sandybridge"), ("core2", "core2"),
    ("znver2", "znver2")])
def test_the_machine_that_the_program_sees(assay, with_work, require_cpu, cpu, identity):
    if cpu == "znver2":
        require_cpu("sse4a", "sha_ni", "rdpid", "clwb", "xsavec")
    program = with_work(r"""
        #include <sched.h>
        int main(void) {
            cpu_set_t set;
            sched_getaffinity(0, sizeof(set), &set);
            printf("%%d %%d %%d %%ld %%ld %%ld", !!__builtin_cpu_is("%s"),
                   !!__builtin_cpu_supports("avx512f"), CPU_COUNT(&set),
                   sysconf(_SC_LEVEL1_DCACHE_SIZE), sysconf(_SC_LEVEL2_CACHE_SIZE),
                   sysconf(_SC_LEVEL3_CACHE_SIZE));
        }""" % identity, "-D_GNU_SOURCE")
    done = assay.record("count", program, options=["--repeatable", "--cpu", cpu])
    assert done.stdout == f"1 0 1 {32 << 10} {1 << 20} {8 << 20}"


def test_a_cpu_that_the_host_cannot_stand_in_for(refusal):
    # No CPU has had both the extensions of the Xeon Phi and those of Bulldozer.
    cpu, feature = ("knl", "avx512er") if "xop" in open("/proc/cpuinfo").read() else (
        "bdver1", "xop")
    assert feature in refusal("true", options=["--repeatable", "--cpu", cpu]).stderr
