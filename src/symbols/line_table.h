/* A unit's line table, of DWARF 2 to 5. libdw's reader takes ten times the time and memory, since
 * it keeps and sorts every field of every row. */
#pragma once

#include "base/unpacker.h"
#include "symbols/elf_file.h"

struct line_sections {
    struct unpacker lines, line_strings, strings;
};

/* Call once libdw has opened `file`, and so inflated what was still compressed. */
struct line_sections line_sections_of(const struct elf_file *file);

struct line_file {
    const char *directory; /* NULL for that of the unit */
    const char *name;      /* or NULL */
};

struct line_row {
    uint64_t key;                    /* twice the address, plus 1 unless the row ends a sequence */
    uint32_t line;                   /* 0 for none */
    uint32_t file : 20, column : 12; /* a column that does not fit is 0 */
};

struct line_table {
    GArray *files; /* struct line_file, by the number that rows and entries use */
    struct line_row *rows;
    size_t count, capacity;
};

/* A table that is damaged has the sequences before the damage. */
struct line_table *line_table_read(const struct line_sections *sections, uint64_t offset);
void line_table_destroy(struct line_table *table); /* accepts NULL */

/* NULL if `address` has no line. Lowers *limit to where the next row starts. */
const struct line_row *line_table_find(const struct line_table *table, uint64_t address,
                                       uint64_t *limit);
