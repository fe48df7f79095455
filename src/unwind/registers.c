#include "unwind/registers.h"

#include <glib.h>
#include <string.h>

/* perf's order is ax bx cx dx si di bp sp ip flags cs ss ds es fs gs r8 ... r15. */
static const int8_t x86_64_from_perf[] = { 0,  3,  2,  1,  4, 5, 6,  7,  16, -1, -1, -1,
                                           -1, -1, -1, -1, 8, 9, 10, 11, 12, 13, 14, 15 };
static const int8_t i386_from_perf[] = { 0, 3, 1, 2, 6, 7, 5, 4, 8 };

const struct machine machine_x86_64 = {
    .word_size = 8,
    .pc = 16,
    .sp = 7,
    .fp = 6,
    .link = 16,
    .preserved = 0xf048,
    .code_mask = UINT64_MAX,
    .perf_mask = 0xff01ff,
    .from_perf = x86_64_from_perf,
    .perf_count = G_N_ELEMENTS(x86_64_from_perf),
};

const struct machine machine_i386 = {
    .word_size = 4,
    .pc = 8,
    .sp = 4,
    .fp = 5,
    .link = 8,
    .preserved = 0xe8,
    .code_mask = UINT32_MAX,
    .perf_mask = 0x1ff,
    .from_perf = i386_from_perf,
    .perf_count = G_N_ELEMENTS(i386_from_perf),
};

const struct machine machine_aarch64 = {
    .word_size = 8,
    .pc = 32,
    .sp = 31,
    .fp = 29,
    .link = 30,
    .preserved = 0x3ff80000,
    .code_mask = (UINT64_C(1) << 48) - 1,
    .perf_mask = (UINT64_C(1) << 33) - 1,
    .perf_count = 33, /* the numbers are the same */
};

void registers_from_perf(const struct machine *machine, uint64_t mask, const void *values,
                         struct registers *ret)
{
    ret->machine = machine;
    ret->known = 0;
    for (size_t i = 0; mask && __builtin_ctzll(mask) < machine->perf_count; mask &= mask - 1, i++) {
        uint64_t value;
        memcpy(&value, (const char *)values + i * sizeof(value), sizeof(value));
        int bit = __builtin_ctzll(mask);
        int number = machine->from_perf ? machine->from_perf[bit] : bit;
        if (number >= 0)
            registers_set(ret, number, machine->word_size == 4 ? (uint32_t)value : value);
    }
}
