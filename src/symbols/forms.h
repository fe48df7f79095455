/* How much room each form of DWARF value takes, for the readers that pass over most of them. */
#pragma once

#include "base/unpacker.h"

struct form_widths {
    uint8_t address, offset;
    uint8_t reference; /* to another unit: that of an address in DWARF 2, and then of an offset */
};

/* Negative if each value has its own, or the form is unknown. */
int form_size(uint64_t form, struct form_widths widths);

/* Passes over a value, and returns it if it is a plain number or an offset. */
uint64_t form_read(struct unpacker *in, uint64_t form, struct form_widths widths);
