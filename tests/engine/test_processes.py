"""Start-up, exec, descriptors, the address space and code that changes."""

import itertools
import resource
import shutil
from pathlib import Path

import pytest

SPIN = 2001  # instructions in spin(1000)


@pytest.mark.parametrize("linking", ["-pie", "-no-pie", "-static", "-static-pie"])
@pytest.mark.parametrize("scenario", ["environment", "auxiliary_vector", "main_stack"])
def test_start_up(plain_engine, scenarios, scenario, linking):
    plain_engine.compare(scenarios("processes", linking), scenario, "", "two words")


def test_proc_describes_the_program(plain_engine, scenarios):
    plain_engine.compare(scenarios("processes", "-pie"), "proc_files")


def test_preload_runs_once(plain_engine, scenarios, library):
    # Set by env, since a preload given to assay itself is loaded into that too.
    run = plain_engine.compare("env", f"LD_PRELOAD={library('first', 1000)}",
                               scenarios("processes", "-pie"), "quiet")
    assert run.output.count(b"loaded") == 1


def test_processes_meet_more_kinds_of_instruction_than_they_can_share(plain_engine,
                                                                      compile_program):
    """Each way to write `lea` into a scratch register; the decoder keeps them apart."""
    forms = [(*narrow, 0x40 | rex | register >> 3 << 2, 0x8d, mod << 6 | register % 8 << 3 | 4,
              sib, *[1] * (1 if mod == 1 else 4))
             for narrow, rex, register, mod, sib in itertools.product(
                 [(), (0x67,)], [0, 1, 2, 3, 8, 9, 10, 11], [0, 1, 2, 6, 7, 8, 9, 10, 11], [1, 2],
                 range(256))]
    body = "".join(f".byte {str(form)[1:-1]}\\n" for form in forms)
    program = compile_program(f"""
        __asm__(".text; .type forms, @function; forms: {body} ret; .size forms, . - forms");
        void forms(void);
        int main(void) {{ forms(); }}""")
    plain_engine.compare("sh", "-c", '"$0" & "$0" & "$0" && wait && "$0"', program,
                         counts={"forms": 4 * (len(forms) + 1)})


def test_origin_libraries_load(plain_engine, compile_program, library, tmp_path):
    needed = library("first", 1000)
    program = compile_program("int first(void); int main(void) { return first() != 1000; }",
                              f"-L{needed.parent}", "-lfirst", "-Wl,-rpath,$ORIGIN/../lib")
    for folder, file in ("bin", program), ("lib", needed):
        (tmp_path / folder).mkdir()
        shutil.copy(file, tmp_path / folder)
    (tmp_path / "link").symlink_to(f"bin/{program.name}")
    plain_engine.compare("./link", counts={"first": 2003})


@pytest.mark.parametrize("scenario, spins", [
    ("posix_spawn", 1), ("vfork", 15), ("exec_script", 2), ("fexecve", 2), ("exec_self", 2),
    ("exec_from_thread_keeps_signals", 2), ("first_descriptor", 0), ("close_everything", 3),
    ("dup2_over_everything", 3),
])
def test_exec_and_descriptors(engine, scenarios, scenario, spins):
    engine.compare(scenarios("processes", "-pie"), scenario, counts={"spin": spins * SPIN})


def test_script_as_the_program(plain_engine, tmp_path):
    script = tmp_path / "script"
    script.write_text('#!/bin/sh -e\necho "$0" "$@"\nexit 3\n')
    script.chmod(0o755)
    plain_engine.compare("./script", "a", "b c", status=3)


@pytest.mark.parametrize("linking", ["-pie", "-no-pie"])
def test_brk(engine, scenarios, linking):
    engine.compare(scenarios("memory", linking), "brk")


def test_mapping_over_the_engine_is_survived_or_reported(engine, scenarios):
    program = scenarios("memory", "-pie")
    engine.native(program, "map_over_generated_code")
    run = engine.measure(program, "map_over_generated_code", status=None)
    if run.status == 0:
        assert run.count("spin") == SPIN
    else:
        assert run.status == 125 and "map" in run.errors.lower()


def test_mapping_over_low_code_names_a_remedy_that_works(count_engine, scenarios):
    command = scenarios("memory", "-pie"), "map_over_low_code"
    assert "ASSAY_ENGINE=high-code" in count_engine.measure(*command, status=125).errors
    count_engine.compare(*command, env={"ASSAY_ENGINE": "high-code"})


def test_low_addresses_stay_free(plain_engine, scenarios):
    plain_engine.compare(scenarios("memory", "-pie"), "use_low_addresses")


@pytest.mark.parametrize("switches, high", [("", b"0 0 0"), ("high-code", b"1 1 1")])
def test_code_lies_low_unless_asked_and_moves_as_natively(count_engine, scenarios, switches, high):
    command = scenarios("memory", "-pie"), "say_where_code_lies"
    native = {count_engine.native(*command).stdout for _ in range(4)}
    measured = {count_engine.measure(*command, env={"ASSAY_ENGINE": switches}).output
                for _ in range(4)}
    assert {output.splitlines()[0] for output in measured} == {high}
    assert (len(measured) > 1) == (len(native) > 1)


def test_program_limits_its_address_space(plain_engine, scenarios):
    plain_engine.compare(scenarios("memory", "-pie"), "limit_address_space",
                         counts={"spin": 2 * SPIN})


@pytest.mark.slow  # ASan cannot start under such a limit
def test_address_space_limited_from_outside(plain_engine, scenarios):
    plain_engine.compare(scenarios("memory", "-pie"), "allocate_and_start_thread",
                         preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31)),
                         counts={"spin": SPIN})


def test_another_library_at_the_same_address(engine, scenarios, library):
    engine.compare(scenarios("memory", "-pie"), "reload", library("first", 1000),
                   library("second", 2000), counts={"first": 5 * 2003, "second": 5 * 4003})


@pytest.mark.parametrize("scenario", [
    "patch_writable_code", "patch_own_block", "patch_return_site", "flip_protection",
    "write_through_alias", "read_into_code", "replace_mapping", "patch_from_another_thread",
])
def test_changing_code(engine, scenarios, scenario):
    engine.compare(scenarios("memory", "-pie"), scenario)


def test_patched_text_keeps_its_name(engine, scenarios):
    engine.compare(scenarios("memory", "-pie"), "patch_own_text", counts={"in_own_text": 400})


def test_perf_map_names_generated_code(plain_engine, scenarios):
    run = plain_engine.measure(scenarios("memory", "-pie"), "name_generated_code")
    Path(run.output.decode().strip()).unlink()
    assert run.count("generated one") == 400
