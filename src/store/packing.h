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
    MAX_NUMBER_SIZE = 10,
    MAX_RUN_LENGTH = 1024, /* instructions in one record */
};

/* Needs MAX_NUMBER_SIZE bytes of room, and returns the end. Most numbers take one byte or two in no
 * order, so those are told apart without a branch. */
static inline uint8_t *pack_number_at(uint8_t *at, uint64_t number)
{
    for (; number >> 14; number >>= 7)
        *at++ = number | 0x80;
    unsigned is_long = number >= 0x80;
    at[0] = number | is_long << 7;
    at[1] = number >> 7;
    return at + 1 + is_long;
}

/* Room for `count` calls of pack_number_at, which pack_up_to then ends. */
static inline uint8_t *pack_reserve(GString *out, size_t count)
{
    size_t length = out->len;
    if (length + count * MAX_NUMBER_SIZE >= out->allocated_len)
        g_string_set_size(out, length + count * MAX_NUMBER_SIZE);
    return (uint8_t *)out->str + length;
}

static inline void pack_up_to(GString *out, uint8_t *end)
{
    *end = 0;
    out->len = (char *)end - out->str;
}

static inline void pack_number(GString *out, uint64_t number)
{
    pack_up_to(out, pack_number_at(pack_reserve(out, 1), number));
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
