/* regions COUNT ROUNDS: enters that many different regions, in that many rounds. */
#include <assay.h>

#include <stdio.h>
#include <stdlib.h>

int main(int count, char **arguments)
{
    if (count != 3)
        return 2;
    long regions = strtol(arguments[1], NULL, 10), rounds = strtol(arguments[2], NULL, 10);
    for (long i = 0; i < regions * rounds; i++) {
        char name[32];
        snprintf(name, sizeof(name), "step %ld", i % regions);
        assay_region_begin(name);
        assay_region_end(name);
    }
    return 0;
}
