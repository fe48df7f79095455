import json

from patience import statistical


@statistical
def test_a_lock_comes_before_longer_idle_waits(assay, compile_program):
    program = compile_program("""#include <pthread.h>
#include <unistd.h>
pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
void *work(void *more) { pthread_mutex_lock(&gate); usleep(more ? 300000 : 1); return 0; }
int main(int count, char **words) {
    pthread_t thread;
    pthread_mutex_lock(&gate);
    pthread_create(&thread, 0, work, words[1]);
    usleep(count > 1 ? 150000 : 1);
    pthread_mutex_unlock(&gate);
    return pthread_join(thread, 0);
}""", "-pthread")
    slow, fast = (assay.record("wait", program, *more).result for more in (["slow"], []))
    for command in (["report", slow], ["diff", slow, fast]):
        first = json.loads(assay(*command, "--by", "wait", "--format", "json").stdout)["rows"][0]
        assert first["wait"] == "gate"
        table = assay(*command, "-n", "1").stdout
        assert "lock" in table.split("By function")[1].splitlines()[2]
    longest = assay("report", slow, "--by", "wait", "--sort", "time.waiting", "-n", "1").stdout
    assert "sleep" in longest and "gate" not in longest
