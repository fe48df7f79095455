"""data/cpus against the compilers, and --cpu against what libgcc then detects."""

import configparser
import glob
import re
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.engine

DATA = Path(__file__).parents[2] / "data/cpus"
MODELS, FEATURES = configparser.ConfigParser(), configparser.ConfigParser()
MODELS.read(DATA / "x86-models.ini")
FEATURES.read(DATA / "x86-features.ini")
BITS = {name: bit for group in FEATURES.values() for name, bit in group.items()}
WITHOUT_MACRO = set("fpu tsc cx8 cmov clflush syscall nx lm rdtscp osxsave ospke erms fsrm".split())
ODD_MACROS = {"cx16": "__GCC_HAVE_SYNC_COMPARE_AND_SWAP_16", "sahf": "__LAHF_SAHF__",
              "3dnow": "__3dNOW__", "3dnowa": "__3dNOW_A__"}
# What libgcc can detect since GCC 11.
DETECTED = """sse3 ssse3 sse4.1 sse4.2 popcnt pclmul aes avx avx2 fma f16c bmi bmi2 lzcnt movbe adx
    rdrnd sha gfni vaes vpclmulqdq sse4a xsave xsavec xsaveopt clflushopt clwb rdpid prfchw avxvnni
    avx512f avx512vl avx512bw avx512dq avx512cd avx512vbmi avx512vbmi2 avx512ifma avx512vnni
    avx512bitalg avx512vpopcntdq avx512bf16 avx512vp2intersect""".split()


def features_of(name, keys):
    model = MODELS[name]
    inherited = features_of(model["extends"], keys) if "extends" in model else set()
    own = {feature for key in keys for feature in model.get(key, "").split()}
    return (inherited | own) - set(model.get("drops", "").split())


def assumed_by(compiler, name):
    done = subprocess.run([compiler, f"-march={name}", "-dM", "-E", "-xc", "/dev/null"],
                          capture_output=True, text=True)
    macros = set(re.findall(r"#define (\w+)", done.stdout))
    return {feature for feature in BITS.keys() - WITHOUT_MACRO
            if ODD_MACROS.get(feature, f"__{re.sub('[-.]', '_', feature).upper()}__") in macros}


@pytest.mark.parametrize("name", MODELS.sections())
def test_features_are_the_compilers(name):
    listed = features_of(name, ["adds"])
    assert features_of(name, ["adds", "unassumed"]) <= BITS.keys()
    compilers = ["gcc", *sorted(glob.glob("/usr/bin/clang-[0-9]*"), reverse=True)]
    assumed = next(filter(None, (assumed_by(compiler, name) for compiler in compilers)), None)
    if not assumed:
        pytest.skip("no compiler here knows this CPU")
    if "sapphirerapids" in (name, MODELS[name].get("extends")):
        assumed.discard("avx512vp2intersect")  # early GCC 12 assumes it; Clang does not
    # Compilers and their releases disagree over the features that are often disabled.
    assert {feature for feature in listed ^ assumed if not BITS[feature].endswith("?")} == set()


@pytest.fixture(scope="module")
def detector(with_work):
    return with_work("int main(void) {%s}" % "".join(
        f'if (__builtin_cpu_supports("{feature}")) puts("{feature}");' for feature in DETECTED))


@pytest.mark.parametrize("name", MODELS.sections())
def test_what_a_cpu_lacks_is_hidden(assay, detector, name):
    native = set(subprocess.check_output([detector], text=True).split())
    shown = set(assay.record("count", detector, options=["--cpu", name]).stdout.split())
    assert shown == native & features_of(name, ["adds", "unassumed"])


@pytest.mark.parametrize("typed, name", [
    ("GenuineIntel-6-3F", "haswell"), ("genuineintel-6-55", "skylake-avx512"),
    ("GenuineIntel-6-55-7", "cascadelake"), ("AuthenticAMD-25-61", "znver4"),
    ("AuthenticAMD-25-30", "znver3"), ("AuthenticAMD-26-D0", "znver5"),
    ("AuthenticAMD-25-1", "znver3"), ("Zen5", "znver5"), ("x86_64_v2", "x86-64-v2")])
def test_spellings(measure, typed, name):
    assert measure("true", options=["--cpu", typed])["settings"]["cpu"] == name


@pytest.mark.parametrize("typed, hint", [
    ("haswel", "haswell"), ("GenuineIntel-6-1", "unknown CPU"), ("", "")])
def test_unknown_cpus_are_refused(refusal, typed, hint):
    done = refusal("echo", "ran", options=["--cpu", typed])
    assert hint in done.stderr and done.stdout == ""
