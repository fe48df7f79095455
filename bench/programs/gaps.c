/* Spins for a second, and prints how many times it lost the CPU for a moment, and the median
 * and the sum of those gaps in microseconds. Longer gaps are other programs' turns. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    MAX_GAPS = 100000,
    SHORTEST_NS = 2000,
    LONGEST_NS = 200000,
    SPIN_NS = 1000000000,
};

static long now_ns(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

static int compare(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

int main(void)
{
    static int gaps[MAX_GAPS];
    long count = 0, sum = 0;
    for (long spun = 0, last = now_ns(), now; spun < SPIN_NS && count < MAX_GAPS; last = now) {
        long gap = (now = now_ns()) - last;
        if (gap < SHORTEST_NS)
            spun += gap;
        else if (gap < LONGEST_NS)
            sum += gaps[count++] = (int)gap;
    }
    qsort(gaps, count, sizeof(*gaps), compare);
    int median = gaps[count / 2];
    printf("%ld %.1f %.0f\n", count, median / 1e3, (double)sum / 1e3);
    return 0;
}
