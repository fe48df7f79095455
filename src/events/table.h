/* Lists of events: a name and its facts in each row. docs/events.md has the text form. */
#pragma once

#include "events/core.h"

enum row_flag {
    ROW_PRECISE = 1 << 0,
    ROW_PRECISE_ONLY = 1 << 1,
    ROW_ADDRESS = 1 << 2,
    ROW_ALONE = 1 << 3,
    ROW_DEPRECATED = 1 << 4,
};

struct row {
    const char *name;
    uint64_t code, config1;
    uint32_t counters; /* 0 for any */
    unsigned flags;
    const char *errata;      /* ids between commas, or NULL */
    const char *description; /* only from libpfm4 and vendors' files */
};

struct table {
    unsigned count;
    struct row rows[];
};

#define FOR_EACH_ROW(row, table)                                                   \
    for (const struct row *row = (table)->rows, *row##_end = row + (table)->count; \
         row < row##_end; row++)

/* `facts` is cut up, and must outlive the row. */
MUST_CHECK struct error *row_parse(const char *name, char *facts, struct row *ret);
void row_format(const struct row *row, GString *text);

/* From an array of struct row. */
const struct table *table_create(struct catalogue *catalogue, const GArray *rows);
const struct row *table_find(const struct table *table, const char *name);

/* A table of data/events/tables. */
const struct table *built_in_table(struct catalogue *catalogue, const char *family);

/* The events that the core's family lists, which are not those that only libpfm4 knows. */
const struct table *core_table(const struct core *core);
