/* Looks for a settings file at each step. The fix looks once.
 * Measure: traps */
#include <stdio.h>
#include <unistd.h>

enum {
    STEPS = 100000
};

static __attribute__((noipa)) int is_verbose(void)
{
    return access("/etc/example-verbose", F_OK) == 0; /* here */
}

int main(void)
{
    long sum = 0;
#ifdef FIXED
    int verbose = is_verbose();
    for (int i = 0; i < STEPS; i++)
        sum += verbose ? 0 : i;
#else
    for (int i = 0; i < STEPS; i++)
        sum += is_verbose() ? 0 : i;
#endif
    printf("%ld\n", sum);
}
