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
