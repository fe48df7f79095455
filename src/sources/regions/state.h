/* What the files that read the board share. */
#pragma once

#include "sources/regions/regions.h"

struct regions {
    struct store *store;
    struct region_register *labels;
    int descriptor;
    struct board *board;
    uint64_t size;
    struct board_settings settings; /* the board's own copy cannot be trusted */
    unsigned counter_count, value_count;
    bool is_damaged, is_closed, saw_other_ids;
    const char *user;     /* a program in the command that has the library, or NULL */
    GPtrArray *users;     /* the name of each process that was seen to start a program with it */
    GHashTable *verdicts; /* by path: whether a file has it */

    GHashTable *node_labels; /* by offset / BOARD_ALIGNMENT */
    GHashTable *threads;     /* by tid: a GSList of struct board_thread, newest first */
    uint64_t newest_known_thread;
    uint64_t forgotten; /* samples that were older than their thread's timeline */

    GHashTable *rows; /* by label */
    struct region_readings readings;
};

/* NULL for 0, and also, with is_damaged set, for a record that is not within the board. */
const void *board_record(struct regions *regions, uint64_t offset, uint64_t size);
const struct board_node *board_node(struct regions *regions, uint64_t offset);

/* Made if it is new; 0 for a node that is no region, mark or stray end. */
uint32_t board_node_label(struct regions *regions, uint64_t offset);

/* Calls `visit` for each thread that is newer than `known`, newest first. Returns the newest. */
uint64_t board_visit_threads(struct regions *regions, uint64_t known,
                             void (*visit)(struct regions *, const struct board_thread *, void *),
                             void *context);

/* Adds a finding if some program has the library, and did not find the board. */
void regions_explain_absence(struct regions *regions);
