/* x86-64 instructions as text, in Intel's syntax. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct disassembly {
    unsigned length;
    uint64_t target; /* of a direct jump or call, or else 0 */
    uint64_t datum;  /* an address that is relative to the instruction, or else 0 */
    uint64_t number; /* a displacement or else a constant, which may be an address; or 0 */
    char text[160];
};

/* False if the bytes begin no instruction. */
bool disassemble(const uint8_t *bytes, size_t size, uint64_t address, struct disassembly *ret);
