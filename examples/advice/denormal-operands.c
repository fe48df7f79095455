/* Echoes decay until they are denormal, and stay so. The fix flushes them to zero.
 * Measure: fp */
#include <stdio.h>
#include <xmmintrin.h>

enum {
    ECHOES = 64,
    STEPS = 200000
};

static float echoes[ECHOES];

static __attribute__((noipa)) void decay(void)
{
    for (int i = 0; i < ECHOES; i++)
        echoes[i] *= 0.9F; /* here */
}

int main(void)
{
#ifdef FIXED
    _mm_setcsr(_mm_getcsr() | 0x8040);
#endif
    for (int i = 0; i < ECHOES; i++)
        echoes[i] = (float)i;
    for (int step = 0; step < STEPS; step++)
        decay();
    printf("%.6f\n", echoes[1]);
}
