/* The table of functions that Go's runtime needs, and that therefore outlasts `strip`. Only the
 * format of Go 1.18 and later is read, for 64-bit little-endian machines. */
#pragma once

#include "symbols/binary.h"

struct go_function {
    uint64_t start, end;
    const char *name;
    uint32_t frame_sizes; /* where they are in the table */
};

/* Both are false beyond the last function, or if there is no such table. */
bool go_function_at(struct binary *binary, uint32_t index, struct go_function *ret);
bool go_function_find(struct binary *binary, uint64_t address, struct go_function *ret);

/* How far the stack pointer is at `address` below its value on entry, on x86-64. */
bool go_frame_size(struct binary *binary, const struct go_function *function, uint64_t address,
                   int32_t *ret);
