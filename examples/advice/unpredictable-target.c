/* Calls a method of shapes that come in any order. The fix keeps them sorted by kind.
 * Measure: branch --exact */
#include "random.h"

#include <stdio.h>

enum {
    COUNT = 1 << 18,
    ROUNDS = 16,
    KINDS = 2
};

static long square(long side)
{
    return side * side;
}

static long triangle(long side)
{
    return side * side / 2;
}

long (*areas[KINDS])(long) = { square, triangle };
static unsigned char kinds[COUNT];

static __attribute__((noipa)) long total_area(long side)
{
    long sum = 0;
    for (int i = 0; i < COUNT; i++)
        sum += areas[kinds[i]](side); /* here */
    return sum;
}

int main(void)
{
    long total = 0, triangles = 0;
    for (int i = 0; i < COUNT; i++)
        triangles += kinds[i] = next_random() % KINDS;
#ifdef FIXED
    for (int i = 0; i < COUNT; i++)
        kinds[i] = i < triangles;
#endif
    for (int round = 0; round < ROUNDS; round++)
        total += total_area(round);
    printf("%ld %ld\n", total, triangles);
}
