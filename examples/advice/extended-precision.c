/* Smooths values in long double. The fix uses double.
 * Measure: fp */
#include <stdio.h>

enum {
    LENGTH = 1024,
    ROUNDS = 10000
};

#ifdef FIXED
static double values[LENGTH];
#else
static long double values[LENGTH];
#endif

static __attribute__((noipa)) void smooth(void)
{
    for (int i = 0; i < LENGTH; i++)
        values[i] = values[i] * 0.5 + 1; /* here */
}

int main(void)
{
    for (int round = 0; round < ROUNDS; round++)
        smooth();
    printf("%.6f\n", (double)values[0]);
}
