/* Steps round a ring with %. The fix compares and subtracts.
 * Measure: count --exact */
#include <stdio.h>

enum {
    STEPS = 30000000
};

static __attribute__((noipa)) long walk(long size, long step)
{
    long at = 0, sum = 0;
    for (int i = 0; i < STEPS; i++) {
#ifdef FIXED
        at += at + step < size ? step : step - size;
#else
        at = (at + step) % size; /* here */
#endif
        sum += at;
    }
    return sum;
}

int main(void)
{
    printf("%ld\n", walk(100003, 7));
}
