/* Mixes 32 channels, whose rows lie 16 KiB apart and so share one set. The fix pads the rows.
 * Measure: dcache --exact
 * Flags: -fno-tree-vectorize */
#include <stdio.h>

enum {
    CHANNELS = 32,
    LENGTH = 4096,
    ROUNDS = 100
};

#ifdef FIXED
static int channels[CHANNELS][LENGTH + 16];
#else
static int channels[CHANNELS][LENGTH];
#endif

static __attribute__((noipa)) long mix(int moment)
{
    long sum = 0;
    for (int channel = 0; channel < CHANNELS; channel++)
        sum += channels[channel][moment]; /* here, on channels */
    return sum;
}

int main(void)
{
    long total = 0;
    for (int i = 0; i < CHANNELS * LENGTH; i++)
        channels[i / LENGTH][i % LENGTH] = i;
    for (int i = 0; i < ROUNDS * LENGTH; i++)
        total += mix(i % LENGTH);
    printf("%ld\n", total);
}
