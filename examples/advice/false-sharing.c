/* Each thread has a counter, and all lie in one cache line. The fix aligns each.
 * Measure: dcache --false-sharing */
#include "threads.h"

#include <stdio.h>

enum {
    STEPS = 4000000
};

static _Alignas(64) struct {
#ifdef FIXED
    _Alignas(64)
#endif
        _Atomic long count;
} counters[THREADS];

static void work(int index)
{
    for (int i = 0; i < STEPS; i++)
        counters[index].count++; /* here, on counters */
}

int main(void)
{
    run_threads();
    printf("%ld\n", counters[0].count + counters[1].count);
}
