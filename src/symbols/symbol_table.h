/* The symbols of a binary, from the fullest table that can be found for it. */
#pragma once

#include "symbols/binary_private.h"

struct symbol {
    const char *name; /* may end in @VERSION or @@VERSION */
    uint8_t type, binding;
    bool superseded; /* an old version, kept for old programs */
};

enum symbol_purpose {
    SYMBOLS_OF_CODE,
    SYMBOLS_OF_DATA,
};

/* Both range tables index `symbols`. */
struct symbol_table {
    enum symbol_purpose purpose;
    GArray *symbols; /* struct symbol */
    struct range_table sized;
    struct range_table sizeless; /* assembly labels; each range runs to the end of its section */
    struct elf_file *embedded;
    bool has_exports_only;
};

struct symbol_table *symbol_table_read(struct binary *binary, enum symbol_purpose purpose);
const struct symbol_table *binary_symbols(struct binary *binary); /* of code; read once */
void symbol_table_destroy(struct symbol_table *table);            /* accepts NULL */

static inline const struct symbol *symbol_of(const struct symbol_table *table,
                                             const struct range *range)
{
    return &g_array_index(table->symbols, struct symbol, range->item);
}

/* The name that users know best among the symbols that start where `last` does, which is as
 * range_table_find returned it for `address`. Those of `preferred_type` come first. */
const struct symbol *symbol_best_alias(const struct symbol_table *table, const struct range *last,
                                       uint64_t address, uint8_t preferred_type);

/* `name` without its version and with `suffix`. */
const char *symbol_spell(struct binary *binary, const char *name, const char *suffix);
