/* Which of a result's quantities each run of a sheet fills, and from which of its events. */
#pragma once

#include "meanings/meaning.h"
#include "sources/import/sheet.h"

/* A quantity of the result. */
struct column {
    char *name;
    uint32_t number, gaps; /* in the store; the second is 0 until there is a gap */
    struct sheet_cell sum;
    enum origin origin;
    char *note;
    bool has_values;   /* other than 0 */
    long double value; /* in the slice at hand, or NAN */
};

/* One way to fill a column. */
struct route {
    struct column *column;
    struct meaning meaning;
    long double scale;
};

struct writer {
    struct sheet *sheet;
    struct store *store;
    struct interpreter *interpreter;
    GPtrArray *columns;
    GHashTable *columns_by_name;
    GHashTable *routes;          /* for each set of events that a run counted, an array */
    struct sheet_cell *sums;     /* by event */
    struct scaled_count *counts; /* by event, in the slice at hand */
    bool has_event_columns;
};

/* Adds the columns and adds up the events. `ret` gets, for each slice, its array of struct route.
 */
MUST_CHECK struct error *sheet_find_routes(struct writer *writer, const GArray **ret);

enum origin event_origin(const struct named_event *named);
void note_add_clause(GString *note, const char *clause); /* accepts NULL, and adds none twice */
