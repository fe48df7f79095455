"""Every family's formulas, their groups, and quantities from counted events."""

import configparser
import itertools
import random
from pathlib import Path

import pytest

DATA = Path(__file__).parents[2] / "data/events"
FAMILIES = [line[8:-1] for line in (DATA / "families.ini").read_text().splitlines()
            if line.startswith("[family ")]
LEVEL_1 = [f"topdown.{part}" for part in ("retiring", "bad_speculation", "frontend", "backend")]


def seats(event):
    fixed = [] if event["fixed_counter"] is None else [("fixed", event["fixed_counter"])]
    return fixed + event["counters"]


def can_seat(choices, taken=()):
    """By trying every way, apart from the catalogue's matching."""
    return not choices or any(can_seat(choices[1:], (*taken, seat))
                              for seat in choices[0] if seat not in taken)


def derive(ask, cpu, counts):
    [answer] = ask(f"{cpu} derive " + " ".join(f"{name}={it}" for name, it in counts.items()))
    return {name: float(value) for name, value in (word.split("=") for word in answer.split())}


@pytest.mark.parametrize("family", FAMILIES)
def test_formulas_name_its_events_in_groups_that_fit(events, family):
    recipes = events("--quantities", "--cpu", family)["quantities"]
    [watchdog] = next(it["events"] for it in recipes if it["quantity"] == "cycles")
    for recipe in recipes:
        assert bool(recipe["events"]) != bool(recipe["reason"]) and not recipe["parted"], recipe
        assert "formula" not in (recipe["reason"] or ""), recipe
        for group in {it["group"] for it in recipe["events"]}:
            members = [it for it in recipe["events"]
                       if it["group"] == group and not it["name"].startswith("topdown-")]
            assert can_seat(sorted(map(seats, [watchdog, *members]), key=len)), recipe["quantity"]
        assert all(it["description"] for it in recipe["events"] + recipe["samples"]
                   if it["listed"]), recipe["quantity"]


def test_every_alternative_names_events_that_the_family_has(ask):
    families = configparser.ConfigParser()
    families.read(DATA / "families.ini")
    formulas = configparser.ConfigParser(delimiters="=", interpolation=None)
    formulas.read(DATA.glob("quantities/*.ini"))
    questions = []
    for family in FAMILIES:
        own, at, shared = {}, family, None
        while at:
            section = families[f"family {at}"]
            extra = [] if shared else [shared := section.get("with")]
            for name in [at, *extra]:
                title = f"quantities {name}"
                given = formulas.items(title) if title in formulas else []
                own |= {key: text for key, text in given if key.split()[0] not in own}
            at = section.get("extends")
        words = {word for key, text in own.items()
                 if not key.endswith(" note") and not text.startswith("none")
                 for word in text.translate(str.maketrans("(),|", "    ")).split()}
        questions += [f"{family} parse {word}" for word in sorted(words)
                      if word[0].isalpha() and word not in ("min", "max")]
    answers = ask(*questions)
    assert len(questions) > 2000
    assert [it for it, answer in zip(questions, answers) if answer.startswith("!")] == []


def test_what_the_families_have_and_lack(events):
    def has(cpu, quantity):
        return not events("--quantities", quantity, "--cpu", cpu)["quantities"][0]["reason"]

    assert [cpu for cpu in ("core2", "sandybridge", "haswell", "broadwell", "gracemont", "znver5",
                            "neoverse-n1", "neoverse-v1") if not has(cpu, "fp.ops")] == [
        "haswell", "gracemont", "neoverse-n1"]
    assert has("haswell", "uops.unfused") and not has("skylake", "uops.unfused")


@pytest.mark.parametrize("cpu, counts, expected", [
    ("cascadelake", {"r1c7": 1, "r4c7": 10, "r10c7": 100, "r40c7": 1000}, {"fp.ops.double": 8421}),
    ("skylake", {"r1c7": 1, "r4c7": 10, "r10c7": 100}, {"fp.ops.double": 421}),
    ("haswell", {"uops_retired.all": 76, "UOPS_ISSUED:ANY": 48, "instructions:k": 1},
     {"uops.unfused": 76, "uops.issued": 48}),
    ("haswell", {"instructions": 9, "INSTR_RETIRED_ANY:u": 7}, {"instructions": 7}),
    ("core2", {"r04cb": 2, "r08cb": 1, "r7024": 3},
     {"l2.load_misses": 2, "l2.load_line_misses": 1, "llc.load_misses": 1, "l2.misses": 3}),
    ("znver3", {"cache-misses": 5, "dTLB-loads": 4}, {"l2.misses": 5, "dtlb.l1_misses": 4}),
    ("skylake", {"cache-misses": 5, "iTLB-loads": 4}, {"llc.misses": 5}),
    ("generic", {"cache-misses": 5, "branch-misses": 4}, {"branches.misses": 4})])
def test_quantities_from_counts(ask, cpu, counts, expected):
    assert derive(ask, cpu, counts) == expected


def test_scalar_and_vector_operations_add_up_with_half_precision(ask):
    full = {f"r{1 << bit:x}c7": 3 ** bit for bit in range(8)}
    half = {f"r{1 << bit:x}cf": 7 ** bit for bit in range(5)}
    for counts in full, full | half:
        found = derive(ask, "sapphirerapids", counts)
        assert found["fp.ops.scalar"] + found["fp.ops.vector"] == found["fp.ops"]


@pytest.mark.parametrize("cpu, counts, expected", [
    ("haswell", {"cycles": 100, "r19c": 40, "r2c2": 200, "r10e": 220, "r100030d": 5},
     [200, 40, 40, 120]),
    ("icelake", {"slots": 500, "topdown-retiring": 200, "topdown-fe-bound": 100, "r100d": 10,
                 "topdown-be-bound": 150, "INT_MISC.CLEARS_COUNT": 2}, [200, 50, 90, 160]),
    ("znver4", {"ex_ret_ops": 300, "r7aa": 330, "r1000001a0": 70, "r100001ea0": 200},
     [300, 30, 70, 200]),
    ("neoverse-v1", {"cycles": 100, "r3f": 400, "r3e": 150, "r3d": 250, "r3a": 90, "r3b": 100,
                     "r10": 1}, [360, 72, 118, 250]),
    ("neoverse-n2-early", {"cycles": 100, "r3f": 400, "r3e": 200, "r3d": 200, "r3a": 90,
                           "r3b": 100, "r10": 1}, [180, 40, 95, 185])])
def test_top_down_from_worked_examples(ask, cpu, counts, expected):
    found = derive(ask, cpu, counts)
    assert [found[part] for part in LEVEL_1] == pytest.approx(expected)


@pytest.mark.parametrize("cpu", ["sandybridge", "haswell", "skylake", "icelake", "graniterapids",
                                 "lioncove", "gracemont", "znver5", "neoverse-v2"])
def test_no_share_is_negative_whatever_the_counts(ask, events, cpu):
    codes = sorted({event["config"] for it in events("--quantities", "topdown", "--cpu", cpu)[
        "quantities"] for event in it["events"]})
    generator = random.Random(cpu)
    for _ in range(5):
        found = derive(ask, cpu, {code: generator.randint(1, 1000) for code in codes})
        assert found.keys() >= set(LEVEL_1)
        assert [name for name in found if name.startswith("topdown") and not found[name] >= 0] == []


def test_quantities_without_a_cpu(ask):
    meanings = {"PAPI_TOT_INS": "instructions", "INSTR_RETIRED_ANY": "instructions",
                "cpu_core/uops_issued.any:u/": "uops.issued", "minor-faults:u": "faults.minor",
                "CPU_CLK_UNHALTED_CORE": "cycles", "uops_retired.all": "none", "r1c2": "none",
                "cache-misses": "none", "PAPI_DP_OPS": "fp.ops.double"}
    assert dict(zip(meanings, ask(*(f"generic quantity {it}" for it in meanings)))) == meanings


PACKINGS = {
    "core2 pack 0 {r04cb,r08cb},r7024": "r04cb r7024|r08cb",
    "sandybridge pack 0 r60006a3,r20002a3": "r60006a3|r20002a3",
    "skylake pack 0 cycles,r10e,r2c2,r19c,r10d": "cycles r10e r2c2 r19c r10d",
    "skylake pack 1 cycles,r10e,r2c2,r19c,r10d": "cycles r10e r2c2 r19c|r10d",
    "skylake pack 0 {r10e,r2c2,r19c},{r10d,r151},{r10e,r2c2}": "r10e r2c2 r19c|r10d r151",
    "skylake pack 0 cycles:u,cycles:k,r3c:u,cs,faults": "cycles:u cycles:k|cs faults",
    "haswell pack 0 r81d0,r82d0,r10e": "r81d0 r82d0|r10e",
    "icelake pack 1 cycles,topdown-retiring": "TOPDOWN.SLOTS cycles topdown-retiring",
    "spr pack 0 MEM_TRANS_RETIRED.LOAD_LATENCY_GT_4":
        "mem-loads-aux MEM_TRANS_RETIRED.LOAD_LATENCY_GT_4",
    "skylake pack 0 LLC-loads,LLC-stores,LLC-load-misses": "LLC-loads LLC-stores|LLC-load-misses",
    "znver4 pack 0 r103,r203,r403": "r103 r203 r403",
    "znver4 pack 1 r103,r203,r403": "r103 r203|r403",
    "skylake pack 0 {cycles,{r1}}": "! -1", "skylake pack 0 {cycles": "! -1",
    "skylake pack 0 {cycles,cpu/event=0xe,umask=1/}:u": "cycles:u cpu/event=0xe,umask=1/:u",
}


def test_packing(ask):
    assert dict(zip(PACKINGS, ask(*PACKINGS))) == PACKINGS


@pytest.mark.parametrize("cpu", ["core2", "westmere", "broadwell", "icelake"])
def test_fitting_is_what_trying_every_way_gives(ask, events, cpu):
    generator = random.Random(cpu)
    listed = [it for it in events("--cpu", cpu)["events"]
              if it["config1"] == "0x0" and not it["alone"] and seats(it)]
    kinds = [list(group) for _, group in itertools.groupby(
        sorted(listed, key=lambda it: str(seats(it))), key=seats)]
    groups = [[generator.choice(generator.choice(kinds)) for _ in range(generator.randint(2, 6))]
              for _ in range(150)]
    answers = ask(*(f"{cpu} fit 0 " + ",".join(it["name"] for it in group) for group in groups))
    assert answers == ["yes" if can_seat(list(map(seats, it))) else "no" for it in groups]
    assert len(set(answers)) == 2
