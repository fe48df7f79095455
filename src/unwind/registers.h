/* A thread's registers, under their DWARF numbers. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    REGISTER_COUNT = 33
};

struct machine {
    uint8_t word_size;
    uint8_t pc, sp, fp; /* DWARF numbers */
    uint8_t link;       /* where a call leaves its return address; `pc` if that is on the stack */
    uint64_t preserved; /* the registers that a call keeps, a bit for each */
    uint64_t code_mask; /* clears a pointer's authentication code */

    uint64_t perf_mask;      /* for perf_event_attr.sample_regs_user */
    const int8_t *from_perf; /* the DWARF number for each of perf's, or -1 */
    uint8_t perf_count;
};

extern const struct machine machine_x86_64, machine_i386, machine_aarch64;
#ifdef __aarch64__
#define NATIVE_MACHINE (&machine_aarch64)
#else
#define NATIVE_MACHINE (&machine_x86_64)
#endif

/* Start with `{ NATIVE_MACHINE }`, and set what is known: at least pc and sp. */
struct registers {
    const struct machine *machine;
    uint64_t known; /* a bit for each */
    uint64_t values[REGISTER_COUNT];
};

static inline void registers_set(struct registers *registers, unsigned number, uint64_t value)
{
    registers->values[number] = value;
    registers->known |= UINT64_C(1) << number;
}

static inline bool registers_have(const struct registers *registers, uint64_t number)
{
    return number < REGISTER_COUNT && registers->known >> number & 1;
}

/* `values` has one for each bit of `mask`, as in a perf sample, and need not be aligned. */
void registers_from_perf(const struct machine *machine, uint64_t mask, const void *values,
                         struct registers *ret);
