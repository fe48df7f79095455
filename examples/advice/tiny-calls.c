/* Calls a tiny function that the compiler cannot see into, as if it were in another file. The fix
 * lets it be inlined.
 * Measure: calls */
#include <stdio.h>

enum {
    COUNT = 30000000
};

#ifndef FIXED
__attribute__((noipa))
#endif
static unsigned
scramble(unsigned value)
{
    return value ^ value >> 3; /* here */
}

int main(void)
{
    unsigned sum = 0;
    for (unsigned i = 0; i < COUNT; i++)
        sum += scramble(i);
    printf("%u\n", sum);
}
