"""Help, mistakes on the command line, and installation."""

import json
import re
import shutil
import subprocess

import pytest


@pytest.mark.parametrize("name", [None, "count", "fp", "report", "info"])
def test_help_fits_a_terminal_and_has_an_example(assay, name):
    text = assay(*filter(None, [name, "--help"])).stdout
    assert f"Example\n  assay {name or 'count'} " in text
    assert max(map(len, text.splitlines())) <= 80
    assert assay("help", *filter(None, [name])).stdout == text


def test_no_arguments_is_a_wrong_call(assay):
    assert assay(status=2).stderr == assay("help", "help").stdout


@pytest.mark.parametrize("arguments, status, expected", [
    ("cuont -- true", 125, "did you mean 'count'"),
    ("reprot", 2, "did you mean 'report'"),
    ("count --repeatible -- true", 125, "did you mean '--repeatable'"),
    ("count -Z -- true", 125, "unknown option '-Z'"),
    ("count --force=yes -- true", 125, "--force takes no value"),
    ("count -o -- true", 125, "--output needs a value"),
    ("count --only", 125, "--only needs a value"),
    ("count", 125, "no program"),
    ("count --by fuction -- true", 125, "did you mean 'function'"),
    ("count --keep-env HOME -- true", 125, "add --repeatable"),
    ("count --repeatable --keep-env A=1 -- true", 125, "only its name"),
    ("report --format jsno", 2, "did you mean 'json'"),
    ("report --limit many", 2, "--limit cannot be 'many'"),
    ("report --timed", 2, "unknown option '--timed'"),
    ("report", 2, "no result in .assay/"),
    ("report a b", 2, "unexpected argument 'b'"),
    ("info fp.opps", 2, "did you mean 'fp.ops'"),
])
def test_mistakes_name_their_remedy(refused, tmp_path, arguments, status, expected):
    assert expected in refused(*arguments.split(), status=status)
    assert not list(tmp_path.iterdir())


@pytest.mark.engine
def test_calipers_name_is_accepted(assay, known):
    assert assay.measure("ecount", known)["measurement"] == "count"


def test_options_end_at_the_program(assay, native):
    assert assay(native, "-q", "echo", "-o", "--help", "--").stdout == "-o --help --\n"


def test_info_explains_a_metric(assay):
    assert "fp.ops / bytes.moved" in assay("info", "FP.OPS_PER_BYTE").stdout
    explained = json.loads(assay("info", "fp.ops_per_byte", "--format", "json").stdout)
    assert explained["figures"] == ["fp.ops", "bytes.loaded", "bytes.stored"]


def test_everything_built_in_is_explained(assay):
    known = json.loads(assay("info", "--format", "json").stdout)
    for definition in known["measurements"] + known["metrics"] + known["quantities"]:
        assert definition["summary"], definition["name"]
    for measurement in known["measurements"]:
        text = assay("info", measurement["name"]).stdout
        assert max(map(len, text.splitlines())) <= 80


@pytest.mark.engine
@pytest.mark.slow
def test_an_installation_can_be_moved(build_tree, tmp_path, known):
    subprocess.run(["cmake", "--install", build_tree, "--prefix", tmp_path / "first"], check=True)
    moved = shutil.move(tmp_path / "first", tmp_path / "second place")
    (tmp_path / "link").symlink_to(f"{moved}/bin/assay")
    done = subprocess.run([tmp_path / "link", "count", "--exact", known], cwd=tmp_path, env={},
                          capture_output=True, text=True)
    assert "4,510 instructions" in done.stderr


@pytest.mark.engine
def test_the_example_shows_what_its_comment_says(assay, compile_program, root):
    report = assay.measure("fp", compile_program(root / "examples" / "heat.c", "-O3"))
    rows = {re.sub(r"\..*", "", row["function"]): row["values"] for row in report["rows"]}
    assert rows["diffuse"]["fp.ops"] == pytest.approx(4 * 4094 * 5000, rel=0.001)
    assert rows["diffuse"]["fp.vector_percent"] > 99
    assert rows["diffuse"]["fp.denormals"] > 0
    assert rows["energy"]["fp.vector_percent"] == 0
