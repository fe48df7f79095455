"""Advice is about one run, however often a measurement repeated it."""

import pytest
from catalogue import EXAMPLES
from patience import statistical

pytestmark = pytest.mark.engine


@pytest.fixture
def slow(tmp_path):
    return lambda rule: next(it for it in EXAMPLES if it.rule == rule).build(tmp_path, False)


def test_repeats_change_no_evidence_and_go_with_a_single_run(assay, advise, slow):
    program = slow("tiny-calls")
    once, thrice = (assay.record("calls", program, options=["--repeatable", *more]).result
                    for more in ([], ["--repeat", 3]))
    alone, repeated = (advise(it)["findings"][0] for it in (once, thrice))
    for key in "id", "evidence", "expect":
        assert repeated[key] == alone[key]

    profile = assay.record("profile", program, options=["--repeat", 2]).result
    mean = assay.report(profile)["totals"]["time.cpu"]["mean"]
    for calls in once, thrice:
        both = advise(calls, profile)
        assert both["seconds"] == pytest.approx(mean)
        assert both["findings"][0]["evidence"] == alone["evidence"]
        assert both["findings"][0]["gain_seconds"] < mean


@statistical
def test_a_lock_is_named_once(assay, advise, slow):
    result = assay.record("wait", slow("lock-contention"), options=["--repeat", 3]).result
    assert [it["id"] for it in advise(result)["findings"]].count("lock-contention") == 1


def test_a_thread_is_of_one_run(assay, advise, slow):
    program = slow("imbalance")
    counts = [advise(assay.record("count", program, options=["--exact", "--repeat", n]).result)
              ["findings"][0]["evidence"].split()[-2] for n in (1, 2)]
    once, twice = (int(it.replace(",", "")) for it in counts)
    assert twice == pytest.approx(once, rel=0.01)
