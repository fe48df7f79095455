/* Spans say what is known of ranges of code. A module has one list for functions and one for lines.
 * A list is in ascending order, without overlaps, and holds only code that has values.
 * Empty spans before a line are the calls by which it was inlined, outermost first. */
#pragma once

#include "store/packing.h"

struct span {
    uint64_t start, end;
    uint64_t number;     /* a function's entry address, or a line number */
    const char *name;    /* its symbol, which may be NULL, or the source file */
    const char *inlined; /* lines: the symbol of the innermost inlined function, or NULL */
};

struct span_packer {
    GString *bytes;
    GHashTable *strings; /* by pointer */
    struct span previous;
};

void span_packer_init(struct span_packer *packer);
void span_packer_add(struct span_packer *packer, const struct span *span);
GString *span_packer_finish(struct span_packer *packer);

/* Returns struct span, with strings that point into the input. Check in->failed. */
GArray *spans_unpack(struct unpacker *in);

/* Where each of as many equal stretches of addresses as there are spans begins in a list. Values
 * come in the order in which their code first ran, and a search for each took a tenth of a report.
 * All zero until it is first used; free `firsts` with g_free. */
struct span_index {
    guint *firsts;
    unsigned shift;
};

/* The span that holds `address`, or NULL. Accepts a NULL list. */
const struct span *spans_find(const GArray *spans, uint64_t address, struct span_index *index);
