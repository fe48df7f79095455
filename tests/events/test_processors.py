"""Which CPU is meant, on the host and by name; sysfs events; and CPUs that a user adds."""

import json

import pytest

NAMES = {
    "Haswell": "haswell", "GenuineIntel-6-3F": "haswell-server", "core-avx2": "haswell-server",
    "GenuineIntel,6,85,4": "skylake-server", "genuineintel-6-55-7": "cascadelake",
    "GenuineIntel-6-1": "intel", "raptorlake": "alderlake", "AuthenticAMD,25,17,0": "znver4",
    "AuthenticAMD-25-50": "znver3", "zen5": "znver5", "0x00000000413fd0c1": "neoverse-n1",
    "AuthenticAMD-25-30": "znver3", "AuthenticAMD-23-50": "znver1", "AuthenticAMD-26-50": "amd",
    "AuthenticAMD-26-44": "znver5", "AuthenticAMD-26-D0": "znver5", "AuthenticAMD-26-D8": "amd",
    "0x410fd490": "neoverse-n2-early", "0x410fd493": "neoverse-n2", "0x610f0230": "armv8",
    "Intel(R) Core(TM)2 Duo CPU     E6750  @ 2.66GHz": "core2",
    "Intel(R) Core(TM)2 Quad CPU    Q9550  @ 2.83GHz": "penryn",
    "Intel(R) Xeon(R) CPU X7550 @ 2.00GHz": "nehalem-ex",
    "Intel(R) Xeon(R) CPU           X5650  @ 2.67GHz": "westmere",
    "Intel(R) Core(TM) i5-2467M CPU @ 1.60GHz": "sandybridge",
    "Intel(R) Xeon(R) CPU E5-2680 0 @ 2.70GHz": "sandybridge-server",
    "Intel(R) Core(TM) i3-3220T CPU @ 2.80GHz": "ivybridge",
    "Intel(R) Xeon(R) CPU E5-2680 v2 @ 2.80GHz": "ivybridge-server",
    "Intel(R) Core(TM) i7-4770K CPU @ 3.50GHz": "haswell",
    "Intel(R) Xeon(R) CPU E5-2650 v3 @ 2.30GHz": "haswell-server",
    "Intel Xeon Haswell EN/EP/EX processor": "haswell-server",
    "Intel(R) Core(TM) i7-7500U CPU @ 2.70GHz": "skylake", "Intel Kabylake processor": "skylake",
    "Intel(R) Core(TM) m7-6Y75 CPU @ 1.20GHz": "skylake",
    "Intel(R) Xeon(R) Platinum 8173M CPU @ 2.00GHz": "skylake-server",
    "Intel(R) Xeon(R) Gold 6248 CPU @ 2.50GHz": "cascadelake",
    "Intel(R) Core(TM) i7-1065G7 CPU @ 1.30GHz": "icelake",
    "Intel(R) Xeon(R) Platinum 8375C CPU @ 2.90GHz": "icelake-server",
    "11th Gen Intel(R) Core(TM) i7-1165G7 @ 2.80GHz": "tigerlake",
    "13th Gen Intel(R) Core(TM) i7-1365U": "alderlake",
    "Intel(R) Xeon(R) Platinum 8480+": "sapphirerapids",
    "INTEL(R) XEON(R) GOLD 6548Y+": "emeraldrapids", "Intel(R) Core(TM) Ultra 7 258V": "lunarlake",
    "AMD Ryzen 7 2700X Eight-Core Processor": "znver1", "AMD EPYC 7742 64-Core Processor": "znver2",
    "AMD Ryzen 7 5700U with Radeon Graphics": "znver2", "AMD EPYC 7R13 Processor": "znver3",
    "AMD Ryzen 9 7950X 16-Core Processor": "znver4", "AMD EPYC 9655 96-Core Processor": "znver5",
}


def intel(model):
    return f"vendor_id\t: GenuineIntel\ncpu family\t: 6\nmodel\t\t: {model}\nstepping\t: 2"


def test_names_ids_and_brands(events):
    assert {name: events("--cpu", name, "cs:u")["cpu"] for name in NAMES} == NAMES


@pytest.mark.parametrize("name, hint", [("haswel", "did you mean 'haswell'"),
                                        ("Intel(R) Xeon(R) CPU @ 2.20GHz", "--cpus")])
def test_unknown_cpus_are_refused(assay, name, hint):
    assert hint in assay("events", "--cpu", name, status=2).stderr


@pytest.mark.parametrize("smt, counters", [(1, 4), (0, 8)])
def test_smt_halves_the_counters(events, machine, smt, counters):
    root = machine(intel(0x3f), {"cpu": {"type": 4}}, {"sys/devices/system/cpu/smt/active": smt})
    host = events("--quantities", "topdown.slots", ASSAY_HOST_ROOT=root)
    assert (host["id"], host["cores"][0]["counters"]) == ("GenuineIntel-6-3F-2", counters)
    assert ("ONE_THREAD_ACTIVE" in host["quantities"][0]["formula"]) == bool(smt)


def test_a_hybrid_host(events, ask, machine):
    root = machine(intel(0x97), {"cpu_core": {"type": 4, "cpus": "0-15"},
                                 "cpu_atom": {"type": 10, "cpus": "16-23"}})
    assert [(it["name"], it["cpus"]) for it in events("cs", ASSAY_HOST_ROOT=root)["cores"]] == [
        ("goldencove", "0-15"), ("gracemont", "16-23")]
    assert ask("native parse cpu_atom/instructions/", "native parse cpu_atom/r1c2/",
               "native pack 0 {cycles,cpu_atom/cycles/,instructions}", ASSAY_HOST_ROOT=root) == [
        "INST_RETIRED.ANY a00000001 0 0 ?uk 0", "UOPS_RETIRED.MS 1c2 0 10 ?uk 0",
        "cycles instructions|cpu_atom/cycles/"]


def test_an_arm_host_has_only_the_events_that_it_implements(events, machine):
    pmu = {"type": 8, "cpus": "0-3", "events/cpu_cycles": "event=0x0011",
           "events/inst_retired": "event=0x0008", "format/event": "config:0-15"}
    root = machine("", {"armv8_pmuv3_0": pmu}, {
        "sys/devices/system/cpu/cpu0/regs/identification/midr_el1": "0x00000000414fd0c1"})
    host = events("--quantities", ASSAY_HOST_ROOT=root)
    recipes = {it["quantity"]: it for it in host["quantities"]}
    assert (host["cpu"], recipes["instructions"]["events"][0]["type"]) == ("neoverse-n1", 8)
    assert "lacks L1D_CACHE_REFILL" in recipes["l1d.misses"]["reason"]


def test_events_in_sysfs(events, ask, machine):
    root = machine(intel(0x01), {
        "cpu": {"type": 4, "events/mem-loads": "event=0xcd,umask=0x1,ldlat=3",
                "events/open": "event=?"},
        "power": {"type": 9, "format/event": "config:0-7", "events/energy-pkg": "event=0x02",
                  "events/energy-pkg.scale": "0.25", "events/energy-pkg.unit": "Joules"}})
    [energy] = events("energy", ASSAY_HOST_ROOT=root)["events"]
    assert [energy[key] for key in ("name", "type", "config", "scale", "unit")] == [
        "power/energy-pkg/", 9, "0x2", 0.25, "Joules"]
    assert ask(*(f"native parse {name}" for name in (
        "mem-loads:p", "cpu/mem-loads,ldlat=30/", "ENERGY-PKG", "power/energy-pgk/", "cpu/open/")),
        ASSAY_HOST_ROOT=root) == ["cpu/mem-loads/ 1cd 3 4 ?uk 1", "r1cd 1cd 1e 4 ?uk 0",
                                  "power/energy-pkg/ 2 0 9 ?uk 0", "! -2", "! -1"]


def test_a_field_in_a_later_word_does_not_change_the_event(ask, machine):
    root = machine(intel(0x01), {"far": {"type": 9, "format/event": "config:0-7",
                                         "format/filter": "config3:0-63"}})
    assert ask("native parse far/event=2,filter=1/", ASSAY_HOST_ROOT=root) == ["! -1"]


def test_a_user_adds_a_cpu(events, tmp_path):
    folder = tmp_path / "assay/events"
    folder.mkdir(parents=True)
    (folder / "new.json").write_text(json.dumps({"Events": [
        {"EventName": "FILLS.L1", "EventCode": "0x51", "UMask": "0x08", "Counter": "0,1",
         "BriefDescription": "their words"},
        {"EventName": "B", "EventCode": "1", "Counter": "2"}]}))
    (folder / "new.ini").write_bytes(
        b"\xef\xbb\xbf[Family newlake]\r\nExtends = intel\r\nids = GenuineIntel-19-01\r\n"
        b"file = new.json\r\n\r\n[events newlake]\r\nFILLS.L2 = 0x1f25 precise\r\n"
        b"[quantities newlake]\r\nl1d.misses = 2 * fills.l1 + FILLS.L2 / 4\r\n")
    found = events("--cpu", "GenuineIntel-19-1", "--quantities", XDG_CONFIG_HOME=tmp_path)
    recipes = {it["quantity"]: it["events"] for it in found["quantities"]}
    assert [(it["config"], it["weight"], it["counters"], it["description"])
            for it in recipes["l1d.misses"]] == [("0x851", 2, [0, 1], "their words"),
                                                 ("0x1f25", 0.25, [0, 1, 2, 3], None)]
    assert recipes["instructions"]


@pytest.mark.parametrize("base, listed, codes", [
    ("armv8", [{"ArchStdEvent": "STALL_BACKEND_MEM"}, {"EventName": "OWN", "EventCode": "0x10A"}],
     {"STALL_BACKEND_MEM": "0x4005", "OWN": "0x10a"}),
    ("intel", [{"EventName": "OWN", "EventCode": "0x12", "UMask": "0x320"}],
     {"OWN": "0x30000002012"})])
def test_a_users_cpu_can_have_a_list_from_perfs_sources(events, tmp_path, base, listed, codes):
    (tmp_path / "new.json").write_text(json.dumps(listed))
    (tmp_path / "new.ini").write_text(f"[family new]\nextends = {base}\nfile = new.json")
    found = events("--cpu", "new", "*", ASSAY_EVENTS=tmp_path / "new.ini")["events"]
    assert {it["name"]: it["config"] for it in found if it["name"] in codes} == codes


@pytest.mark.parametrize("text, said", [
    ("[family a]\nextends = haswel", "line 1: unknown family 'haswel'"),
    ("[family a]\nextends = b\n[family b]\nextends = a", "extends itself"),
    ("[family a]\ncounter = 4", "line 2: unknown key"), ("[family a]\ncounters = 99", "up to 32"),
    ("[familly a]\nwidth = 4", "did you mean 'family'"), ("[events haswell]\nA = zz", "code of A"),
    ("[quantities haswell]\nloads = (A +", "cannot read the formula"),
    ("[family a]\nvendor = intle", "did you mean 'intel'"), ("[family a]\nbrands = (", "regular"),
    ("[hybrid a]\ncores = goldencove", "PMU:FAMILY"), ("[family a]\nfile = no.json", "no.json")])
def test_faults_in_a_users_file_are_named(assay, tmp_path, text, said):
    (tmp_path / "mine.ini").write_text(text)
    done = assay("events", status=2, env={"ASSAY_EVENTS": "mine.ini"})
    assert said in done.stderr and "mine.ini" in done.stderr


def test_a_formula_that_leads_back_to_itself_is_unavailable(events, tmp_path):
    (tmp_path / "mine.ini").write_text("[quantities haswell]\nloads = {loads} + {loads}")
    found = events("--cpu", "haswell", "--quantities", "loads", ASSAY_EVENTS=tmp_path / "mine.ini")
    assert "refers to itself" in found["quantities"][0]["reason"]


@pytest.mark.engine
def test_an_arm_cpu_sets_the_engines_models(assay):
    report = assay.measure("dcache", "true", options=["--cpu", "neoverse-n1"])
    assert "64K" in report["totals"]["l1d.misses"]["model"]
