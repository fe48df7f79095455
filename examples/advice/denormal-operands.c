/* A filter's echo decays until it is denormal, and stays so. The fix flushes it to zero.
 * Measure: fp */
#include <stdio.h>
#include <xmmintrin.h>

enum {
    SAMPLES = 1024,
    BLOCKS = 2000
};

static float silence[SAMPLES];

static __attribute__((noipa)) float filter(const float *input, float echo)
{
    for (int i = 0; i < SAMPLES; i++)
        echo = 0.9F * echo + input[i]; /* here */
    return echo;
}

int main(void)
{
#ifdef FIXED
    _mm_setcsr(_mm_getcsr() | 0x8040);
#endif
    float echo = 1;
    for (int block = 0; block < BLOCKS; block++)
        echo = filter(silence, echo);
    printf("%.6f\n", echo);
}
