/* Copies the small ones of random values. The fix always stores, and advances by the comparison.
 * Measure: branch --exact */
#include "random.h"

#include <stdio.h>

enum {
    COUNT = 1 << 19,
    ROUNDS = 16
};

static unsigned char values[COUNT], kept[COUNT];

static __attribute__((noipa)) int keep_small(void)
{
    int count = 0;
    for (int i = 0; i < COUNT; i++) {
#ifdef FIXED
        kept[count] = values[i];
        count += values[i] < 128;
#else
        if (values[i] < 128) /* here */
            kept[count++] = values[i];
#endif
    }
    return count;
}

int main(void)
{
    long total = 0;
    for (int i = 0; i < COUNT; i++)
        values[i] = next_random();
    for (int round = 0; round < ROUNDS; round++)
        total += keep_small();
    printf("%ld %d\n", total, kept[0]);
}
