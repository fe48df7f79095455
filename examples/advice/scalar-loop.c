/* The compiler may not reorder a sum, so it stays scalar. The fix gives it leave.
 * Measure: fp
 * Flags: -O3 -fopenmp-simd */
#include <stdio.h>

enum {
    LENGTH = 2048,
    ROUNDS = 50000
};

static float left[LENGTH], right[LENGTH];

static __attribute__((noipa)) float dot(void)
{
    float sum = 0;
#ifdef FIXED
#pragma omp simd reduction(+ : sum)
#endif
    for (int i = 0; i < LENGTH; i++)
        sum += left[i] * right[i]; /* here */
    return sum;
}

int main(void)
{
    double total = 0;
    for (int i = 0; i < LENGTH; i++)
        left[i] = right[i] = (float)(i % 8);
    for (int round = 0; round < ROUNDS; round++)
        total += dot();
    printf("%.0f\n", total);
}
