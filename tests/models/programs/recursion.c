/* Allocates at the end of each of 4^11 call paths. */
#include <stdlib.h>

static char *volatile kept[1 << 16];
static volatile unsigned count;

__attribute__((noinline)) static void branch(int depth)
{
    if (depth == 0) {
        unsigned place = count++ * 40503 % (1 << 16);
        free(kept[place]);
        kept[place] = malloc(40);
        *kept[place] = 1;
        return;
    }
    branch(depth - 1);
    branch(depth - 1);
    branch(depth - 1);
    branch(depth - 1);
    count += 0;
}

int main(void)
{
    branch(11);
    return 0;
}
