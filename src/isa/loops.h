/* What the code around an x86-64 instruction says about it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct loop_role {
    bool is_in_loop;
    /* Its address comes from a load whose own address that load gave in an earlier round of the
     * innermost loop, or of a recursion: p = p->next, i = next[i]. */
    bool is_chased;
    /* The innermost loop multiplies or divides, in floating point, what that gave in an earlier
     * round, as a filter does. Unlike a sum, that cannot be spread over lanes. */
    bool is_recurrent;
    /* Its function is small, calls none, and returns what it loads through an argument. */
    bool is_in_accessor;
};

/* A whole function. */
struct routine {
    const uint8_t *code;
    size_t size;
    uint64_t address;
};

struct program_code {
    /* False unless a function holds the address. */
    bool (*find)(void *context, uint64_t address, struct routine *ret);
    void *context;
};

/* False if the code is not there. A call of an accessor counts as a load. */
bool loop_role_of(const struct program_code *program, uint64_t address, struct loop_role *ret);

/* The address of the division that a sample at `address` has probably waited for, or 0. */
uint64_t division_before(struct routine function, uint64_t address);
