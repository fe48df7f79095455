"""Reports of samples say what a reader needs, in 80 columns."""

import shutil
import subprocess

import pytest

NAMES = """
    #include <map>
    #include <string>
    namespace company::storage::detail {
    template <class T> struct Index { __attribute__((noipa)) static void rehash() {
        for (volatile int i = 0; i < 5e7; i = i + 1); } };
    }
    int main() { company::storage::detail::Index<std::map<std::string, int>>::rehash(); }
"""


def test_a_long_name_keeps_its_class_and_method(assay, compile_program):
    text = assay("profile", compile_program(NAMES, suffix=".cc")).stderr
    assert "::Index::rehash " in text.replace("<>", "")


@pytest.fixture
def whole_system(assay, shared):
    assay("import", "-q", "-o", "out", shared / "recordings/perf-data/load-latency.data")
    return assay("report", "out").stdout


def test_a_long_event_leaves_room_for_functions(whole_system):
    assert " borglet+0x17b3df9 " in whole_system
    assert max(map(len, whole_system.splitlines())) <= 80


def test_the_files_that_are_missing_have_names(whole_system):
    assert "Code in machdocd, borglet" in whole_system


def test_idle_processes_give_way_to_busy_ones(whole_system):
    processes = whole_system.split("\nProcesses")[1]
    assert " borglet\n" in processes and " cron\n" not in processes


@pytest.fixture
def record_stacks(assay, kernel_samples, compile_program, monkeypatch):
    """Records a copy of a program as people do, with no "--" before it."""
    monkeypatch.setenv("HOME", str(assay.directory))
    program = shutil.copy(compile_program(NAMES, suffix=".cc"), assay.directory / "copy")
    subprocess.run(["perf", "record", "-qN", "-F", "5000", "-e", "cpu-clock:u", "--user-callchains",
                    "--call-graph", "dwarf,1024", "./copy", "argument"],
                   cwd=assay.directory, check=True)
    return program


def test_the_program_of_a_recording_is_found_without_two_dashes(assay, record_stacks):
    assay("import", "-q", "-o", "out", "perf.data")
    assert assay.report("out")["command"] == ["./copy", "argument"]


def test_stacks_that_lack_a_file_say_so(assay, record_stacks):
    record_stacks.unlink()
    assay("import", "-q", "-o", "out", "perf.data")
    assert any("file that is missing" in it["text"] for it in assay.report("out")["findings"])
