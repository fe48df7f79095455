"""Each rule fires on its slow example, at the marked line, and is silent on the fixed one."""

import re

import pytest
from catalogue import EXAMPLES
from patience import statistical

pytestmark = pytest.mark.engine

# The same caches on every machine.
MODEL = ["--model", "l1d=32K:8,l2=1M:16,llc=16M:16"]
BY_CHANCE = {"profile", "wait", "--false-sharing", "traps"}


def case(example):
    marks = [statistical] if BY_CHANCE & set(example.measurement) else []
    return pytest.param(example, id=example.rule, marks=marks)


def test_every_rule_has_an_example(root):
    rules = {name for file in (root / "data/advice").iterdir()
             for name in re.findall(r"^\[advice ([\w-]+)", file.read_text(), re.MULTILINE)}
    assert rules == {example.rule for example in EXAMPLES}
    assert all(f"`{rule}`" in (root / "docs/advise.md").read_text() for rule in rules)


@pytest.mark.parametrize("example", map(case, EXAMPLES))
def test_example(assay, advise, example, tmp_path):
    measurement, *options = example.measurement
    options += MODEL * (measurement == "dcache")
    slow, fixed = (assay.record(measurement, example.build(tmp_path, fixed), options=options)
                   for fixed in (False, True))
    assert slow.stdout == fixed.stdout

    found = [it for it in advise(slow.result)["findings"] if it["id"] == example.rule]
    assert found
    place = found[0]["place"]
    assert place["file"] == str(example.source) and place["function"]
    # A loop's time may fall on its head or on its body.
    assert abs(place["line_number"] - example.line) <= (measurement == "profile")
    assert example.data is None or place["data"].split()[0] == example.data
    assert re.search(r"\d", found[0]["evidence"]) and found[0]["change"] and found[0]["expect"]
    assert 0 < found[0]["gain_percent"] <= 100
    assert found[0]["confirm"].endswith(f"-- {tmp_path}/{example.rule}-slow")

    assert example.rule not in [it["id"] for it in advise(fixed.result)["findings"]]


def test_commands_that_confirm_can_be_run(assay, root):
    text = "".join(file.read_text() for file in (root / "data/advice").iterdir())
    commands = set(re.findall(r"^next = assay (.*) -- \{program\}$", text, re.MULTILINE))
    assert len(commands) > 10
    for command in commands:
        assay(*command.split(), "-q", "--", "true")
    assert assay("advise").stdout.startswith("No rule finds a change worth making: true\n")
