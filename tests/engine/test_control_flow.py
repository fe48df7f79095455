"""Returns, unwinding, unusual encodings, and registers that the engine must leave alone."""

import pytest

pytestmark = pytest.mark.inside_engine


@pytest.mark.parametrize("scenario, counts", [
    ("backtrace", {"own_address": 4}),
    ("backtrace_in_handler", {}),
    ("longjmp", {"spin": 21_000}),
    ("carry_from_moved_slot", {"return_carry_from_moved_slot": 13_000}),
    ("fibre_across_threads", {"spin": 21_000}),
    ("unpaired", {"push_and_return": 5000, "retpoline": 3000, "rewrite_return_slot": 5000,
                  "skip_two_bytes": 2000, "skip_through_pointer": 5000,
                  "return_past_caller": 4000}),
], ids=lambda value: value if isinstance(value, str) else "")
def test_returns(engine, scenarios, scenario, counts):
    engine.compare(scenarios("returns"), scenario, counts=counts)


def test_exception_through_two_libraries(engine, exceptions):
    run = engine.compare(exceptions, counts={"after_catch": 200_100})
    assert sum(row["values"]["instructions"] for row in run.report()["rows"]) == run.total()
    assert run.count("first_frame") == run.count("second_frame") > 0


def test_calls_and_returns_around_exceptions(count_engine, exceptions):
    run = count_engine.compare(exceptions)
    assert run.count("first_frame", "branches.indirect") == 2500
    assert run.count("first_frame", "branches.returns") == 0
    assert run.count("descend", "branches.returns") == 0


@pytest.mark.parametrize("scenario, flags", [
    ("red_zone", ""), ("flags", ""), ("flags_across_missed_return", ""), ("flags_under_timer", ""),
    ("ymm", "avx"), ("zmm_and_masks", "avx512bw"), ("x87", ""),
    ("fs_base", "fsgsbase"), ("gs_base", "fsgsbase"),
])
def test_state(engine, scenarios, require_cpu, scenario, flags):
    require_cpu(*flags.split())
    engine.compare(scenarios("state"), scenario)


@pytest.mark.parametrize("linking", ["-pie", "-no-pie"])
@pytest.mark.parametrize("scenario, flags", [
    ("relative_integer", "cx16"), ("relative_vex", "avx2 bmi2"), ("relative_evex", "avx512f"),
])
def test_rip_relative_operands(engine, scenarios, require_cpu, scenario, flags, linking):
    require_cpu(*flags.split())
    engine.compare(scenarios("encodings", linking), scenario)


def test_odd_branches(engine, scenarios):
    run = engine.compare(scenarios("encodings", "-pie"), "odd_branches", counts={
        "counted_loops": 21_100, "pop_two_arguments": 300, "return_seven": 1000,
        "maybe_locked": 400})
    if engine.measurement == "count":
        assert run.count("counted_loops", "branches.conditional") == 10_500
        assert run.count("counted_loops", "branches.taken") == 10_200
        assert run.count("maybe_locked", "mix.atomic") == 50


@pytest.mark.parametrize("scenario", [
    "code_ends_at_hole", "garbage", "data_does_not_run", "code_ends_with_its_file",
    "unknown_system_call",
])
def test_reading_ahead(engine, scenarios, scenario):
    engine.compare(scenarios("encodings", "-pie"), scenario)


def test_instruction_newer_than_the_decoder(engine, scenarios):
    run = engine.compare(scenarios("encodings", "-pie"), "recent_instruction")
    assert run.count("recent_instruction") == (2 if run.output == b"signal 0\n" else 0)
