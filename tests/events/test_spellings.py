"""Names, modifiers and raw codes, and what is said of wrong ones."""

import random

import pytest

MALFORMED, UNKNOWN, ELSEWHERE, DERIVED, NEEDS_CPU = (f"! -{number}" for number in range(1, 6))

SPELLINGS = {
    "haswell": {
        "uops_retired.all": "UOPS_RETIRED.ALL 1c2 0 4 ?uk 0",
        "UOPS_RETIRED:ANY": "UOPS_RETIRED.ALL 1c2 0 4 ?uk 0",
        "hsw::UOPS_RETIRED:ALL:u=1:k=0": "UOPS_RETIRED.ALL 1c2 0 4 u 0",
        "UOPS_RETIRED_ALL:PMC0": "UOPS_RETIRED.ALL 1c2 0 4 ?uk 0",
        "r01c2:kpp": "UOPS_RETIRED.ALL 1c2 0 4 k 2",
        "0x5301C2": "UOPS_RETIRED.ALL 1c2 0 4 ?uk 0",
        "CPU/EVENT=0xC2,UMASK=1/U": "UOPS_RETIRED.ALL 1c2 0 4 u 0",
        "cpu/config=0x1c2,name=mine/": "UOPS_RETIRED.ALL 1c2 0 4 ?uk 0",
        "cpu/r1c2/": "UOPS_RETIRED.ALL 1c2 0 4 ?uk 0",
        "uops_issued.any:c1:i1": "UOPS_ISSUED.STALL_CYCLES 180010e 0 4 ?uk 0",
        "UOPS_ISSUED:ANY:C=1:I": "UOPS_ISSUED.STALL_CYCLES 180010e 0 4 ?uk 0",
        "UOPS_ISSUED_ANY:PMC1:THRESHOLD=0x1:INVERT": "UOPS_ISSUED.STALL_CYCLES 180010e 0 4 ?uk 0",
        "cpu/uops_issued.any,cmask=1,inv/": "UOPS_ISSUED.STALL_CYCLES 180010e 0 4 ?uk 0",
        "uops_issued.any:c3:e": "r304010e 304010e 0 4 ?uk 0",
        "INSTR_RETIRED_ANY:FIXC0": "INST_RETIRED.ANY c0 0 4 ?uk 0",
        "UOPS_ISSUED_USED_CYCLES": "r100010e 100010e 0 4 ?uk 0",
        "papi_tot_cyc": "CPU_CLK_UNHALTED.THREAD 3c 0 4 ?uk 0",
        "PAPI_L1_DCM:u": "L1D.REPLACEMENT 151 0 4 u 0",
        "cycles:P": "CPU_CLK_UNHALTED.THREAD 0 0 0 ?uk 3",
        "perf::PERF_COUNT_HW_INSTRUCTIONS": "INST_RETIRED.ANY 1 0 0 ?uk 0",
        "l1-dcache-load-misses:uk": "L1D.REPLACEMENT 10000 0 3 uk 0",
        "perf::PERF_COUNT_HW_CACHE_LL:READ:MISS": "LLC-load-misses 10002 0 3 ?uk 0",
        "LLC_MISSES": "LONGEST_LAT_CACHE.MISS 412e 0 4 ?uk 0",
        "cs": "context-switches 3 0 1 ?uk 0",
        "MEM_TRANS_RETIRED.LOAD_LATENCY_GT_4:ldlat=64:precise=2:mh:mg:pinned":
            "MEM_TRANS_RETIRED.LOAD_LATENCY_GT_64 1cd 40 4 ?uk 2",
        "cycles:x": MALFORMED, "cycles:pppp": MALFORMED, "cpu/event=0x100/": MALFORMED,
        "cpu/evnt=1/": MALFORMED, "cpu//": MALFORMED, "cpu/event=1": MALFORMED, "": MALFORMED,
        "r1c2:c=256": MALFORMED, "r10000000000000000": UNKNOWN, "uops_retierd.all": UNKNOWN,
        "ex_ret_instr": ELSEWHERE, "cpu_atom/cycles/": ELSEWHERE, "PAPI_DP_OPS": ELSEWHERE,
        "MEM_LOAD_RETIRED.L2_LINE_MISS": ELSEWHERE, "PAPI_LST_INS": DERIVED,
    },
    "skylake": {
        "FP_ARITH_INST_RETIRED:SCALAR_DOUBLE:SCALAR_SINGLE":
            "FP_ARITH_INST_RETIRED.SCALAR 3c7 0 4 ?uk 0",
        "CYCLE_ACTIVITY_STALLS_LDM_PENDING": "CYCLE_ACTIVITY.STALLS_MEM_ANY 140014a3 0 4 ?uk 0",
        # libpfm4 would encode both: one is withdrawn, and the other's code has a new meaning.
        "UOPS_RETIRED:ALL": ELSEWHERE, "CYCLE_ACTIVITY:CYCLES_LDM_PENDING": ELSEWHERE,
    },
    "alderlake": {
        "cpu_atom/uops_issued.any/": "UOPS_ISSUED.ANY e 0 4 ?uk 0",
        "cpu_core/uops_issued.any:u/": "UOPS_ISSUED.ANY 1ae 0 4 u 0",
        "slots": "TOPDOWN.SLOTS 400 0 4 ?uk 0",
    },
    "lunarlake": {"cpu_core/event=0x12,umask=0x320/":
                  "DTLB_LOAD_MISSES.STLB_HIT 30000002012 0 4 ?uk 0"},
    "znver4": {
        "cpu/event=0x1a0,umask=0x1e/": "de_no_dispatch_per_slot.backend_stalls 100001ea0 0 4 ?uk 0",
        "RETIRED_INSTRUCTIONS:PMC0": "ex_ret_instr c0 0 4 ?uk 0",
    },
    "neoverse-v1": {
        "armv8_pmuv3_0/event=0x4005/u": "STALL_BACKEND_MEM 4005 0 4 u 0",
        "cpu_cycles": "CPU_CYCLES 11 0 4 ?uk 0", "cpu-cycles": "CPU_CYCLES 0 0 0 ?uk 0",
        "inst_retired:c1": MALFORMED,
    },
    "generic": {"uops_issued.any": NEEDS_CPU, "INSTR_RETIRED_ANY": NEEDS_CPU,
                "cpu_atom/cycles/": "cycles 0 0 0 ?uk 0", "r1c2": "r1c2 1c2 0 4 ?uk 0"},
}


@pytest.mark.parametrize("cpu", SPELLINGS)
def test_spellings(ask, cpu):
    answers = ask(*(f"{cpu} parse {spelling}" for spelling in SPELLINGS[cpu]))
    assert dict(zip(SPELLINGS[cpu], answers)) == SPELLINGS[cpu]


def test_damaged_spellings_are_refused_or_read(ask):
    generator = random.Random(5)
    questions = []
    for cpu, spellings in SPELLINGS.items():
        for spelling in generator.choices(list(spellings), k=25):
            letters = list(spelling)
            for _ in range(generator.randint(1, 3)):
                at = generator.randint(0, len(letters))
                letters[at:at + generator.randint(0, 3)] = generator.choice(":/,={}.-x0é ")
            questions.append(f"{cpu} {generator.choice(['parse', 'pack 1'])} {''.join(letters)}")
    assert "! 0" not in ask(*questions)


@pytest.mark.parametrize("cpu, terms", [
    ("haswell", "event=0x3c,in_tx=1,in_tx_cp=1"), ("haswell", "event=0xe,cmask=1,edge=1,inv=1"),
    ("lioncove", "event=0x12,umask=0x320,cmask=2,eq=1"), ("znver4", "event=0x1a0,umask=0x1e"),
    ("generic", "event=0x1a0,umask=0x1e"), ("znver4", "config=0x100000000c0")])
def test_the_spelling_for_perf_has_every_field(assay, cpu, terms):
    shown = assay("events", f"cpu/{terms}/", "--cpu", cpu).stdout
    assert f"for perf    cpu/{terms}/\n" in shown


def test_a_transaction_filter_keeps_an_events_counters(events):
    [event] = events("l1d_pend_miss.pending:in_tx", "--cpu", "haswell")["events"]
    assert event["counters"] == [2]


def test_one_code_has_three_meanings(events):
    found = {it["cpu"]: it["name"] for it in events("0x060006a3", "--all")["events"]}
    assert [found[cpu].split(".")[1] for cpu in ("sandybridge", "haswell", "skylake")] == [
        "STALLS_L1D_PENDING", "STALLS_LDM_PENDING", "STALLS_L3_MISS"]
    [event] = events("0x060006a3", "--cpu", "sandybridge")["events"]
    assert (event["name"], event["config"], event["counters"]) == (
        "CYCLE_ACTIVITY.STALLS_L1D_PENDING", "0x60006a3", [2])


def test_a_name_from_another_cpu_says_where_it_is_and_what_its_code_counts(assay):
    said = assay("events", "cycle_activity.stalls_ldm_pending", "--cpu", "sandybridge", status=2)
    for part in ("not on this CPU", "ivybridge", "haswell", "counts CYCLE_ACTIVITY.STALLS_L1D_PEN"):
        assert part in said.stderr


@pytest.mark.parametrize("typed, meant", [("uops_retierd.all", "UOPS_RETIRED.ALL"),
                                          ("cycels:u", "cycles"), ("PAPI_TOT_INST", "PAPI_TOT_INS"),
                                          ("ex_ret_instrs", "ex_ret_instr, which other CPUs have"),
                                          ("uops_issued.everything", "UOPS_ISSUED.ANY")])
def test_a_wrong_name_gets_the_nearest(assay, typed, meant):
    assert f"did you mean {meant}" in assay("events", typed, "--cpu", "haswell", status=2).stderr


def test_patterns(assay, events):
    def names(pattern):
        return [it["name"] for it in events(pattern, "--cpu", "sandybridge")["events"]]

    assert names("cycle_activity*l2*") == ["CYCLE_ACTIVITY.CYCLES_L2_PENDING",
                                           "CYCLE_ACTIVITY.STALLS_L2_PENDING"]
    assert names("uops_retired_all")[:2] == ["UOPS_RETIRED.ALL", "MEM_UOPS_RETIRED.ALL_LOADS"]
    text = assay("events", "inst_retired.any", "--cpu", "haswell").stdout
    assert "HSD140 (unconfirmed)" in text and "HSD143 (confirmed)" in text
