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
};

/* `code` is a whole function, and the instruction is at `offset` in it. */
struct loop_role loop_role_of(const uint8_t *code, size_t size, size_t offset);
