/* The packed form of a result's blobs: LEB128 numbers and strings that end in a zero byte.
 * docs/format.md describes the records. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/unpacker.h"

/* The low bits of a value record's first number; the rest of it is an argument. */
enum record_type {
    RECORD_CONTEXT,
    RECORD_EXECUTIONS,
    RECORD_VALUE,
    RECORD_STACK_VALUE,
};

enum {
    RECORD_TYPE_BITS = 2,
    MAX_RUN_LENGTH = 1024, /* instructions in one record */
};

static inline void pack_number(GString *out, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        g_string_append_c(out, (char)(number | 0x80));
    g_string_append_c(out, (char)number);
}

/* Zigzag, so that a small step in either direction is short. */
static inline void pack_step(GString *out, uint64_t from, uint64_t to)
{
    uint64_t step = to - from;
    pack_number(out, step << 1 ^ -(step >> 63));
}

static inline void pack_string(GString *out, const char *string)
{
    g_string_append_len(out, string, (gssize)strlen(string) + 1);
}

static inline uint32_t unpack_below(struct unpacker *in, uint32_t limit)
{
    uint64_t number = unpack_number(in);
    return number < limit ? number : unpack_fail(in);
}

static inline uint64_t unpack_step(struct unpacker *in, uint64_t from)
{
    uint64_t number = unpack_number(in);
    return from + (number >> 1 ^ -(number & 1));
}
