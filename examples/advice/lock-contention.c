/* Threads compute while they hold the lock. The fix holds it only to add the result.
 * Measure: wait */
#include "threads.h"

#include <stdio.h>

enum {
    ITEMS = 50,
    STEPS = 2000000
};

static pthread_mutex_t total_lock = PTHREAD_MUTEX_INITIALIZER;
static unsigned long total;

static __attribute__((noipa)) unsigned long compute(unsigned long item)
{
    for (int i = 0; i < STEPS; i++)
        item = item * 6364136223846793005U + (item >> 9);
    return item;
}

static void work(int index)
{
    for (int item = index; item < THREADS * ITEMS; item += THREADS) {
#ifdef FIXED
        unsigned long result = compute(item);
        pthread_mutex_lock(&total_lock);
#else
        pthread_mutex_lock(&total_lock); /* here, on total_lock */
        unsigned long result = compute(item);
#endif
        total += result;
        pthread_mutex_unlock(&total_lock);
    }
}

int main(void)
{
    run_threads();
    printf("%lu\n", total);
}
