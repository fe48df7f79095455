/* Updates a large table at random. The fix asks for huge pages.
 * Measure: dtlb --exact --model pages=madvise */
#include "random.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
    BYTES = 64 << 20,
    UPDATES = 8000000
};

static __attribute__((noipa)) void update(unsigned char *table)
{
    for (int i = 0; i < UPDATES; i++)
        table[next_random() % BYTES] = i; /* here, on main */
}

int main(void)
{
    unsigned char *table = aligned_alloc(2 << 20, BYTES);
#ifdef FIXED
    madvise(table, BYTES, MADV_HUGEPAGE);
#endif
    table[0] = 0;
    update(table);
    printf("%d\n", table[0]);
    free(table);
}
