/* The members of a report's data that have files of their own. Each begins with a comma. */
#pragma once

#include "report/html/cells.h"
#include "report/report.h"

enum {
    DEFAULT_PAGE_ROWS = 50000 /* of a table */
};

struct page_source {
    const struct report *report;
    const struct breakdown *functions; /* the rows by function, largest first */
    guint function_count;              /* how many of them the page has */
    GHashTable *function_numbers;      /* from 1, by struct row_key */
};

/* Where the function is in the page's table of them, or -1. */
static inline int page_function(const struct page_source *source, const struct row_key *key)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(source->function_numbers, key)) - 1;
}

/* Cut-offs apply to the report's own grouping alone, and the page does the sorting. */
MUST_CHECK struct error *page_rows(const struct report *report, const char *by,
                                   struct breakdown **ret);

MUST_CHECK struct error *page_write_tables(const struct page_source *source, FILE *out);
MUST_CHECK struct error *page_write_calls(const struct page_source *source, FILE *out);
MUST_CHECK struct error *page_write_stacks(const struct page_source *source, FILE *out);
MUST_CHECK struct error *page_write_listings(const struct page_source *source, FILE *out);
MUST_CHECK struct error *page_write_timeline(const struct page_source *source, FILE *out);
