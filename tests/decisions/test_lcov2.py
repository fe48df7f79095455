from collections import defaultdict

import pytest

pytestmark = pytest.mark.engine


def test_lcov2_has_the_last_lines_of_functions(assay, compile_program):
    program = compile_program("""template <class T> T twice(T x) {
    return x + x;
}
static inline __attribute__((always_inline)) int later(int);
int main(int count, char **) {
    count = later(count);
    return twice(count) + twice(1.0) - 8;
}
static inline int later(int x) { return 3 * x; }
""", "-O0", suffix=".cc")
    result = assay.record("coverage", program).result
    old, new = (assay("export", result, "--format", it).stdout.splitlines()
                for it in ("lcov", "lcov2"))
    assert {it for it in new if it.startswith("FN:")} == {
        "FN:1,3,_Z5twiceIiET_S0_", "FN:1,3,_Z5twiceIdET_S0_", "FN:5,8,main"}
    assert "FN:5,main" in old and len(set(old) - set(new)) == 3


def records_of(text):
    for record in text.split("end_of_record\n")[:-1]:
        fields = defaultdict(list)
        for line in record.splitlines():
            kind, _, rest = line.partition(":")
            fields[kind].append(rest.split(","))
        yield fields


def test_lcov2_is_what_lcov_takes_as_consistent(assay, compile_program, tmp_path):
    """The rules are those by which lcov 2.3 refuses a file."""
    source = tmp_path / "a.cc"
    source.write_text("""volatile int sink;
int twice(int x) { return 2 * x + sink; }
template <int N> int pick(int x) { if (N && x > 7) sink = 1; return x; }
int main(int count, char **) {
    auto never = [](int x) __attribute__((noinline)) { return sink + x; };
    if (count > 5)
        return never(count) + pick<1>(count);
    return pick<0>(twice(count)) - 2;
}
""")
    runs = [assay.record("coverage", compile_program(source, level)).result
            for level in ("-O0", "-O2")]
    assay("merge", *runs, "-o", "both")
    for result in *runs, "both":
        (old,), (new,) = (records_of(assay("export", result, "--format", it).stdout)
                          for it in ("lcov", "lcov2"))
        assert all(old[it] == new[it] for it in ("FNF", "FNH", "BRF", "BRH", "LF", "LH", "DA"))
        ran = {int(line): int(count) > 0 for line, count in new["DA"]}
        entered = {name: int(count) > 0 for count, name in new["FNDA"]}
        assert len(entered) == len(new["FN"]) and not all(entered.values())
        for first, last, _ in new["FN"]:
            aliases = [(end, name) for start, end, name in new["FN"] if start == first]
            assert int(first) in ran and {end for end, _ in aliases} == {last}
            assert any(entered[name] for _, name in aliases) == any(
                ran.get(line) for line in range(int(first), int(last) + 1))
        for line in {it[0] for it in new["BRDA"]}:
            assert ran[int(line)] == any(it[3] not in "-0" for it in new["BRDA"] if it[0] == line)
