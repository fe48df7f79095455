"""An option that a measurement's help does not list is refused before anything runs."""

import pytest


@pytest.mark.parametrize("arguments, owner", [
    ("count -F 100", "profile"), ("overview -F 100", "profile"), ("trace -F 100", "profile"),
    ("wait --passes", "count"), ("profile -I 1s", "trace"), ("wait --mode user", "profile"),
    pytest.param("profile --timed", "fp", marks=pytest.mark.engine),
    pytest.param("profile --only main", "calls", marks=pytest.mark.engine),
    pytest.param("count --model l1d=32K:8", "dcache", marks=pytest.mark.engine),
])
def test_it_is_refused_and_its_measurements_are_named(assay, tmp_path, arguments, owner):
    name, option, *_ = arguments.split()
    done = assay(*arguments.split(), "--", "touch", tmp_path / "ran", status=125)
    cause, remedy = done.stderr.splitlines()
    assert option in cause and f"has no meaning for '{name}'" in cause
    owners = remedy.split("with assay ")[1].split(", ")
    assert owner in owners and name not in owners
    assert not (tmp_path / "ran").exists()


@pytest.mark.engine
@pytest.mark.parametrize("options", ["-m l2.load_misses --in-flight", "--process true -F 100"])
def test_other_options_can_give_it_a_meaning(assay, options):
    assay("trace", "-q", *options.split(), "--", "true")
