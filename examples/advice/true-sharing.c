/* All threads add to one atomic counter. The fix adds once, at the end.
 * Measure: dcache --false-sharing */
#include "threads.h"

#include <stdio.h>

enum {
    STEPS = 4000000
};

static _Atomic long total;

static void work(int index)
{
#ifdef FIXED
    long own = 0;
    for (int i = 0; i < STEPS; i++)
        own += i ^ index;
    total += own;
#else
    for (int i = 0; i < STEPS; i++)
        total += i ^ index; /* here, on total */
#endif
}

int main(void)
{
    run_threads();
    printf("%ld\n", total);
}
