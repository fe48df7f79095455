/* Spins for a second, and prints for how many microseconds it lost the CPU to interrupts. Longer
 * gaps in its clock are other programs' turns. */
#include <stdio.h>
#include <time.h>

enum {
    SHORTEST_NS = 2000,
    LONGEST_NS = 100000,
    SPIN_NS = 1000000000,
};

static long now_ns(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

int main(void)
{
    long stolen = 0;
    for (long spun = 0, last = now_ns(), now; spun < SPIN_NS; last = now) {
        long gap = (now = now_ns()) - last;
        if (gap < SHORTEST_NS)
            spun += gap;
        else if (gap < LONGEST_NS)
            stolen += gap;
    }
    printf("%ld\n", stolen / 1000);
    return 0;
}
