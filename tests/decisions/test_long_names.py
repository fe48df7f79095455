"""Where a name does not fit, the function's own part of it stays."""

import re

import pytest

pytestmark = pytest.mark.engine

SCOPES = "20a_namespace_of_tools19and_another_of_them"
ARGUMENTS = "St6vectorIS_IiSaIiEESaIS1_EE"


@pytest.mark.parametrize("symbol, shown", [
    (f"_Z4sort{ARGUMENTS}", "sort"),
    (f"_Z4sortI{ARGUMENTS}Evv.constprop.0", "sort<>"),
    (f"_Z4sortI{ARGUMENTS}13less_operatorEvv", "sort<>"),
    (f"_ZN{SCOPES}4Grid5relaxEv", "...Grid::relax"),
    (f"_ZN12_GLOBAL__N_1{SCOPES}4GridlsEi", "...Grid::operator<<"),
    ("_ZN70_$LT$alloc..vec..Vec$LT$T$C$A$GT$$u20$as$u20$core..ops..drop..Drop$GT$4drop"
     "17h0123456789abcdefE", "alloc::vec::Vec::drop"),
])
def test_diff(assay, count, symbol, shown):
    old, new = (count(n, f'-DWORK="{symbol}"', measurement="calls") for n in (1000, 1001))
    text = assay("diff", old, new).stdout
    assert re.search(rf"\+2 .*  {re.escape(shown)} +rounds$", text, re.M), text
    own = re.escape(shown.split("::")[-1].removesuffix("<>"))
    assert re.search(rf"2,004 .*{own}", assay("report", new).stdout)
    for command in ["diff", old, new], ["report", new]:
        calls = assay(*command, "--by", "call").stdout
        assert re.search(rf" _start > \S*{own}", calls), calls


@pytest.mark.parametrize("start", ["<", "a<b<(", ">>) > (", "::", "operator", "[abi:", "x > y"])
def test_odd_names_are_cut_like_any_text(assay, count, start):
    old, new = (count(n, f'-DWORK="{start}{"w" * 90}"', measurement="calls") for n in (1000, 1001))
    for by in "function", "call":
        text = assay("diff", old, new, "--by", by).stdout
        assert "w...w" in text and max(map(len, text.splitlines())) <= 80
