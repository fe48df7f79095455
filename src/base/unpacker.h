/* LEB128 and little-endian numbers, and strings that end in a zero byte. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Reads what may be hostile. After a fault, `failed` is set and reads give 0 or "". */
struct unpacker {
    const uint8_t *at, *end;
    bool failed;
};

static inline uint64_t unpack_fail(struct unpacker *in)
{
    in->failed = true;
    in->at = in->end;
    return 0;
}

static inline uint64_t unpack_number(struct unpacker *in)
{
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 64 && in->at != in->end; shift += 7) {
        uint8_t byte = *in->at++;
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
    return unpack_fail(in);
}

static inline int64_t unpack_signed(struct unpacker *in)
{
    const uint8_t *start = in->at;
    uint64_t number = unpack_number(in), bits = 7 * (in->at - start);
    return (int64_t)(bits && bits < 64 && number >> (bits - 1) ? number | UINT64_MAX << bits
                                                               : number);
}

static inline void unpack_skip(struct unpacker *in, uint64_t size)
{
    if (size > (uint64_t)(in->end - in->at))
        unpack_fail(in);
    else
        in->at += size;
}

static inline uint64_t unpack_fixed(struct unpacker *in, uint64_t size)
{
    uint64_t number = 0;
    if (size > sizeof(number) || size > (uint64_t)(in->end - in->at))
        return unpack_fail(in);
    memcpy(&number, in->at, size);
    in->at += size;
    return number;
}

static inline const char *unpack_string(struct unpacker *in)
{
    const char *string = (const char *)in->at;
    const uint8_t *zero = in->at != in->end ? memchr(in->at, 0, in->end - in->at) : NULL;
    if (!zero) {
        unpack_fail(in);
        return "";
    }
    in->at = zero + 1;
    return string;
}
