/* Later items cost more, and one thread gets all of those. The fix deals them out in turn.
 * Measure: profile */
#include "threads.h"

#include <stdio.h>

enum {
    ITEMS = 800
};

static _Atomic unsigned long total;

static unsigned long compute(unsigned long item)
{
    for (unsigned long steps = item * item; steps; steps--)
        item = (item ^ item >> 7) * 77; /* here */
    return item;
}

static void work(int index)
{
#ifdef FIXED
    for (int item = index; item < ITEMS; item += THREADS)
#else
    for (int item = index * ITEMS / THREADS; item < (index + 1) * ITEMS / THREADS; item++)
#endif
        total += compute(item);
}

int main(void)
{
    run_threads();
    printf("%lu\n", total);
}
