#include "kernels/routines.h"

#include "base/clock.h"

#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* __builtin_cpu_supports would run CPUID at every start, which is slow in a virtual machine. */
#ifdef __x86_64__
#include <sys/platform/x86.h>
#endif

struct listed_routine {
    const char *name;
    routine *code;
    uint64_t needs;
};

extern const struct listed_routine assembled_routines[]; /* loops.S */

static char *kernel_touch(uint64_t rounds, char *cursor, char *start,
                          __attribute__((unused)) char *end)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    for (uint64_t round = 0; round < rounds; round++)
        *(volatile char *)&start[round * page] = 1;
    return cursor;
}

static char *kernel_sleep(uint64_t rounds, char *cursor, __attribute__((unused)) char *start,
                          __attribute__((unused)) char *end)
{
    for (uint64_t round = 0; round < rounds; round++)
        usleep(500);
    return cursor;
}

static uint64_t own_cpu_ns(void)
{
    return clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

static char *kernel_spin(uint64_t rounds, char *cursor, __attribute__((unused)) char *start,
                         __attribute__((unused)) char *end)
{
    for (uint64_t until = own_cpu_ns() + rounds * 100000; own_cpu_ns() < until;)
        continue;
    return cursor;
}

static const struct listed_routine compiled_routines[] = {
    { "touch", kernel_touch }, { "sleep", kernel_sleep }, { "spin", kernel_spin }, { NULL }
};

static bool is_supported(uint64_t needs)
{
#ifdef __x86_64__
    if (needs != NEEDS_NOTHING)
        return needs == NEEDS_AVX   ? CPU_FEATURE_ACTIVE(AVX)
               : needs == NEEDS_FMA ? CPU_FEATURE_ACTIVE(FMA)
                                    : CPU_FEATURE_ACTIVE(AVX512F);
#endif
    return needs == NEEDS_NOTHING;
}

static routine *find_in(const struct listed_routine *list, const char *name)
{
    while (list->name && strcmp(list->name, name) != 0)
        list++;
    return is_supported(list->needs) ? list->code : NULL;
}

routine *routine_find(const char *name)
{
    return find_in(assembled_routines, name) ?: find_in(compiled_routines, name);
}
