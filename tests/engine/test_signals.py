"""Faults, signals and the floating-point environment."""

import signal

import pytest

KILLED_BY_SEGV = 128 + signal.SIGSEGV
FAULTS = {
    "repair_and_retry": {"copy_word": 1100},
    "fault_in_indirect_call": {"call_through": 400, "add_rcx_to_rax": 300},
    "fault_in_relative_store": {"store_to_guarded": 400},
    "fault_in_rep": {"fill_bytes": 300},
    "skip_ud2": {"trap_and_skip": 300},
    "int3": {"breakpoint": 300},
    "divide_by_zero": {"divide_hundred": 400},
    "edit_vector_and_mask": {"trap_with_double": 1},
}
# scenario: (fp.denormals, fp.flushes) in `multiply`, where they are known
FP_ENVIRONMENT = {
    "flags_around_denormals": None,
    "in_handler": (2, 0),
    "lazy_binding": (2, 0),
    "saved_images": (2, 0),
    "own_traps": None,
    "in_thread_and_child_with_signals_blocked": (200, 400),
}


@pytest.mark.parametrize("scenario", FAULTS)
@pytest.mark.inside_engine
def test_precise_faults(engine, scenarios, scenario):
    engine.compare(scenarios("faults"), scenario, counts=FAULTS[scenario])


def test_rounds_of_an_interrupted_rep_count_once(count_engine, scenarios):
    run = count_engine.compare(scenarios("faults"), "fault_in_rep")
    assert run.count("fill_bytes", "stores") == 100 * 3 * 4096


@pytest.mark.parametrize("scenario", ["crash", "fault_while_blocked", "fault_while_ignored"])
def test_fatal_fault_keeps_exact_counts(engine, scenarios, scenario):
    run = engine.compare(scenarios("faults"), scenario, status=KILLED_BY_SEGV,
                         counts={"spin": 2001, "copy_word": 5})
    assert run.report()["exit_status"] == KILLED_BY_SEGV


@pytest.mark.parametrize("scenario, calls", [("storm", 1), ("storm_over_threads", 4)])
@pytest.mark.inside_engine
def test_signal_storm_leaves_counts_unchanged(engine, scenarios, scenario, calls):
    engine.compare(scenarios("signals"), scenario,
                   counts={"call_heavy": 75_000_000 + 3 * calls, "leaf": 40_000_000})


@pytest.mark.parametrize("scenario", [
    "bare_loop", "read_restarts", "read_is_interrupted", "sigsuspend_ping_pong", "ppoll_ping_pong",
    "stack_overflow", "nested_handlers", "autodisarm", "queued_in_order", "blocked_stays_pending",
    "wait_statuses",
])
@pytest.mark.inside_engine
def test_delivery(engine, scenarios, scenario):
    engine.compare(scenarios("signals"), scenario)


def test_overflow_without_an_alternate_stack_kills(engine, scenarios):
    engine.compare(scenarios("signals"), "stack_overflow_without_alternate", status=KILLED_BY_SEGV)


@pytest.mark.parametrize("scenario", FP_ENVIRONMENT)
def test_fp_environment(engine, scenarios, require_cpu, scenario):
    require_cpu("xsave")
    run = engine.compare(scenarios("fp_environment"), scenario)
    if engine.measurement == "fp" and FP_ENVIRONMENT[scenario]:
        assert (run.count("multiply", "fp.denormals"),
                run.count("multiply", "fp.flushes")) == FP_ENVIRONMENT[scenario]


def test_denormals_are_zero_mode_does_not_read_as_clean(fp_engine, scenarios):
    def warns(run):
        return any("denormals-are-zero" in f"{finding['id']} {finding['text']}".lower()
                   for finding in run.report()["findings"])

    run = fp_engine.compare(scenarios("fp_environment"), "denormals_are_zero")
    assert run.total("fp.denormals") == 100 or warns(run)
    assert not warns(fp_engine.compare("true"))
