/* The counts of a text file, as its reader finds them: runs, which are divided into slices, which
 * hold a cell for each event. CPUs and threads are added up. Memory is bounded: past the limits,
 * neighbouring intervals are joined, and anything else is refused. */
#pragma once

#include "sources/import/import.h"

enum {
    MAX_SHEET_EVENTS = 1800,
    MAX_SHEET_SLICES = 1 << 17,
    MAX_SHEET_CELLS = 1 << 20,
    MAX_EVENT_NAME = 400,
};

/* In order: a later state prevails in a sum. */
enum reading_state {
    READING_UNSUPPORTED,
    READING_UNCOUNTED,
    READING_COUNTED,
};

struct reading {
    const char *event;
    const char *unit; /* or NULL */
    enum reading_state state;
    long double value;
    double running_percent;
    /* Stands for the CPU, thread or cgroup. An event that comes twice for one place was counted
     * twice, and gets the mean. With 0, readings always add up. */
    uint32_t place;
};

struct sheet_event {
    const char *name, *unit;
    bool is_quantity; /* not a counter, but one of our quantities: time.wall */
    bool has_copies;
    guint cell; /* its latest */
};

struct sheet_cell {
    long double value;
    double running_percent;
    uint32_t first_place;
    uint16_t event;
    uint8_t copies, state;
};

enum slice_kind {
    SLICE_RUN,
    SLICE_INTERVAL,
    SLICE_REGION,
    SLICE_NESTED_REGION, /* its counts are also in another slice */
};

struct sheet_slice {
    enum slice_kind kind;
    const char *region;
    uint64_t start, end; /* of an interval, in nanoseconds */
    guint run, first_cell, cell_count;
    guint joined; /* how many of the file's intervals it holds */
};

struct sheet_run {
    const char *command; /* or NULL */
    bool is_system_wide;
};

/* A word in a line that was skipped. If it is an event's name, that line may be a damaged row. */
struct sheet_suspect {
    const char *word;
    int line;
    bool is_in_table; /* where nothing but rows is expected */
};

struct sheet {
    GArray *events, *cells, *slices, *runs;
    /* Set by readers. */
    const char *tool;
    const char *processor_names[2]; /* what the file calls it, the most telling first; or NULL */
    bool includes_kernel;           /* unless an event's name says otherwise */
    const char *caveat;             /* of every total, or NULL */
    bool may_be_cut;                /* the file ends within a count or the name of its event */
    unsigned repeats;               /* values are means of this many runs, or 0 */
    GArray *suspects;               /* struct sheet_suspect */

    guint stride; /* how many intervals are joined into a slice */
    bool is_open;
    GHashTable *event_numbers[2];
    GStringChunk *strings;
};

struct sheet *sheet_create(void);
void sheet_destroy(struct sheet *sheet); /* accepts NULL */
DEFINE_SCOPED(sheet, sheet_destroy)

#define SHEET_AT(sheet, kind, index) (&g_array_index((sheet)->kind##s, struct sheet_##kind, index))
#define SHEET_LAST(sheet, kind) SHEET_AT(sheet, kind, (sheet)->kind##s->len - 1)

const char *sheet_keep(struct sheet *sheet, const char *text);

/* A run that gets no slice is left out of the result. */
void sheet_begin_run(struct sheet *sheet, const char *command);
/* Takes the kind, the region and the times from `slice`. */
MUST_CHECK struct error *sheet_begin_slice(struct sheet *sheet, struct sheet_slice slice);
void sheet_end_slice(struct sheet *sheet);
void sheet_drop_slice(struct sheet *sheet);

/* These add to the slice that was begun last. */
MUST_CHECK struct error *sheet_add(struct sheet *sheet, const struct reading *reading);
MUST_CHECK struct error *sheet_add_quantity(struct sheet *sheet, const char *quantity,
                                            long double value);

const struct sheet_event *sheet_find(const struct sheet *sheet, const char *event); /* or NULL */
bool sheet_has_events(const struct sheet *sheet);

/* Adds `other` to `cell`, which may be all zero. */
void sheet_cell_add(struct sheet_cell *cell, const struct sheet_cell *other);

/* Writes the events, and the quantities that they give. */
MUST_CHECK struct error *sheet_store(struct sheet *sheet, const struct import *import,
                                     struct store *store);
