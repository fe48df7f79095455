"""The classifier against Zydis's own tables, over every encoding that Zydis knows."""

import json
import re
import subprocess

import pytest

# Instructions with floating-point operands that only move, select or mask them.
NOT_ARITHMETIC = re.compile(
    r"v?(and|or|xor|blend|broadcast|compress|expand|extract|insert|gather|scatter|maskmov|mov"
    r"|lddqu|perm|shuf|unpck|test).*|f(abs|chs|cmov.*|free.*|ld.*|st|stp|stpnce|xch)")
ABSENT_FROM_LONG_MODE = set(
    "aaa aad aam aas arpl bound daa das into jcxz lds les popa popad popfd pusha pushad pushfd "
    "salc".split())
KNIGHTS_CORNER = re.compile(
    r"clevict.|delay|spflt|tzcnti|jk.*|k(andn?r?|concat.|extract|merge.*|mov|not|or|ortest|xn?or)"
    r"|v(addn|addsets|.*fxpnt|.*233?|fixupnan|.*pf0hint|gm|loadunpack|log2|movnr|packstore|subr).*"
    r"|vp(adcd|.*set.d|cmpltd|ermf32x4|mulhu?d|refetch.*|sbbr?d|subrd)|vscaleps")
ELEMENT_BITS = {"h": 16, "s": 32, "d": 64}
OPERAND_BYTES = dict(byte=1, word=2, dword=4, qword=8, tbyte=10, xmmword=16, ymmword=32, zmmword=64)
FP_LANE_COUNTS = ("fp.lanes.enabled", "fp.compares", "fp.converts", "fp.transcendentals",
                  "fp.other")


@pytest.fixture(scope="module")
def sweep(root, compile_program):
    sources = sorted((root / "src/isa").glob("*.c"))
    return compile_program(root / "tests/isa/sweep.c", f"-I{root}/src", *sources, "-lZydis",
                           "-fsanitize=address,undefined", "-fno-sanitize-recover=all")


@pytest.fixture(scope="module")
def forms(sweep):
    lines = subprocess.check_output([sweep], text=True).splitlines()
    return [json.loads(line) for line in sorted(set(lines))]


def total(form, *quantities):
    """What one execution adds with every lane enabled, or with one round."""
    weights = [form["weights"].get(quantity, (0, 0)) for quantity in quantities]
    return sum(fixed + per_unit * form["lanes"] for fixed, per_unit in weights)


def failures(forms, is_wrong):
    return sorted({form["text"] for form in forms if is_wrong(form)})


def test_sweep_reaches_every_mnemonic(sweep, forms):
    known = set(subprocess.check_output([sweep, "mnemonics"], text=True).split())
    missed = known - {form["mnemonic"] for form in forms} - ABSENT_FROM_LONG_MODE
    assert [name for name in sorted(missed) if not KNIGHTS_CORNER.fullmatch(name)] == []


def test_no_arithmetic_instruction_is_left_out(forms):
    def is_arithmetic(form):
        if form["extension"] == "AMD3DNOW":  # Zydis gives these integer operands
            return form["mnemonic"].startswith(("pf", "pi2f"))
        has_floats = any(form["floats"]) or form["mnemonic"] in ("roundss", "roundsd")
        return has_floats and not NOT_ARITHMETIC.fullmatch(form["mnemonic"])

    assert len({form["mnemonic"] for form in forms if is_arithmetic(form)}) > 450
    assert failures(forms, lambda f: is_arithmetic(f) != (total(f, *FP_LANE_COUNTS) > 0)) == []
    assert failures(forms, lambda f: is_arithmetic(f) != (total(f, "mix.fp") == 1)) == []


@pytest.mark.parametrize("whole, parts", [
    ("instructions", r"mix\..*"),
    ("instructions", r"extension\..*"),
    ("fp.ops", r"fp\.ops\.(half|single|double|extended)"),
    ("fp.ops", r"fp\.ops\.(scalar|vector)"),
    ("fp.ops", r"fp\.ops\.(add|multiply|fused|divide|root|minmax|estimate|dot)"),
    ("fp.ops.vector", r"fp\.ops\.vector\d+"),
    ("fp.unwatched", r"fp\.unwatched\..*"),
    ("fp.lanes.all", r"fp\.lanes\.enabled"),
    ("mix.nop", "nops"),
    ("mix.branch", "branches"),
])
def test_parts_add_up(forms, whole, parts):
    matches = re.compile(parts).fullmatch
    assert failures(forms, lambda f: total(f, whole) != total(f, *filter(matches, f["weights"]))) \
        == []


def test_everything_decoded_is_classified_whatever_its_constants(forms):
    assert failures(forms, lambda f: "unclassified" in f["weights"] or not f["right_length"]
                    or not f["ignores_constants"]) == []


def test_lanes_follow_from_the_name_and_the_width(forms):
    def is_wrong(form):
        name, bits = form["mnemonic"], form["bits"] or 128
        if not total(form, "mix.fp") or re.search("^t|^p|^f|bcst|bf16|pi|(add|mul)cph", name):
            return False
        if converted := re.fullmatch(r"v?cvt(?:t|ne[eo])?(.*)2(.*?)x?", name):
            sizes = dict(ph=16, ps=32, pd=64, w=16, dq=32, qq=64)
            types = [side.lstrip("u") for side in converted.groups()]
            lanes = 1 if types[0][0] == "s" else bits // max(sizes[side] for side in types)
        else:
            lanes = 1 if name[-2] == "s" else bits // ELEMENT_BITS[name[-1]]
        return total(form, *FP_LANE_COUNTS) != lanes

    assert failures(forms, is_wrong) == []


def test_precision_is_that_of_the_operands(forms):
    def is_wrong(form):
        names = {16: "half", 32: "single", 64: "double", 80: "extended"}
        bits = 16 if "bf16" in form["mnemonic"] else max(form["floats"]) or 32
        return total(form, "fp.ops") != total(form, f"fp.ops.{names[bits]}")

    assert failures(forms, is_wrong) == []


def test_a_mask_scales_all_floating_point_work(forms):
    def is_wrong(form):
        fixed = [form["weights"].get(quantity, (0, 0))[0] for quantity in FP_LANE_COUNTS]
        return form["masked"] and any(fixed)

    assert failures(forms, is_wrong) == []


def test_bytes_are_those_of_the_operand(forms):
    def is_wrong(form):
        operand = re.search(r"(\w+) ptr", form["text"])
        if not operand or re.match(r"v.?(gather|scatter)|push|pop|call|movdir64b", form["text"]):
            return False
        size = OPERAND_BYTES.get(operand[1])
        return size and {total(form, "bytes.loaded"), total(form, "bytes.stored")} - {0, size}

    assert failures(forms, is_wrong) == []


def test_only_hints_and_addresses_name_memory_without_touching_it(forms):
    untouched = re.compile(r"lea|nop|bnd.*|ud[01]|cl(flush|flushopt|wb|demote)|prefetch.*"
                           r"|v(gather|scatter)pf.*|tile(load|store).*")
    assert failures(forms, lambda f: "[" in f["text"] and
                    bool(untouched.fullmatch(f["mnemonic"])) != (not total(f, "loads", "stores"))) \
        == []


def test_cryptography_is_that_at_every_width(forms):
    def is_wrong(form):
        is_crypto = re.fullmatch(r"v?(aes(?!.*kl$)|gf2p8|pclmul|sha).*", form["mnemonic"])
        return is_crypto and not (total(form, "mix.crypto") and
                                  total(form, "extension.crypto", "extension.avx512"))

    assert failures(forms, is_wrong) == []
