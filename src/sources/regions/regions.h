/* Regions in a native run: offers libassay a board (board/board.h), and reads what it leaves.
 * Every function accepts NULL for `regions`, and then does nothing. */
#pragma once

#include "board/board.h"
#include "sources/launch/launch.h"
#include "sources/regions/register.h"

struct regions;

/* Before the program starts. */
struct regions *regions_create(struct store *store);
void regions_destroy(struct regions *regions);
DEFINE_SCOPED(regions, regions_destroy)

/* Also before it starts. If `program` is to start a user of libassay that `command` names, it will
 * inherit the board. Both must last. */
void regions_expect(struct regions *regions, const char *program, const char *const *command);

/* Whether a program or library is linked with libassay. */
bool regions_file_is_user(const char *path);

/* In place of all this for a process that runs already: says so if its regions will be missing. */
void regions_explain_attaching(struct store *store, pid_t pid);

/* When the run has ended: takes the last reading, and leaves no board for any further run. The
 * first call counts. */
void regions_close(struct regions *regions, const struct outcome *outcome);

/* After that: stores entries, times and findings. */
void regions_store(struct regions *regions);

/* ---- For a source that samples. ---- */

/* Before the program starts. */
void regions_want_timelines(struct regions *regions);

/* Sets *ret to the label of the region that a thread was in, or 0. Returns false if the thread was
 * paused. `time_ns` is CLOCK_MONOTONIC, and no more than two seconds ago. */
bool regions_locate(struct regions *regions, int32_t tid, uint64_t time_ns, uint32_t *ret);

/* Whether any program has found the board. If so, tell it of each that was started, with the files
 * of its code, so that those which did not can be missed. */
bool regions_are_used(const struct regions *regions);
void regions_note_program(struct regions *regions, const char *name, const char *const *paths);

/* ---- For a source that counts. ---- */

/* Before the program starts: a group for each thread that has regions to open and read. Returns
 * where its values start in a row (BOARD_GROUP_*), or 0 if the board cannot take it. */
unsigned regions_offer_group(struct regions *regions, const struct perf_event_attr *attrs,
                             unsigned count);

/* The nodes of all threads that have one label. */
struct region_row {
    enum label_kind kind;
    uint32_t label;
    uint64_t entries, retries, marks;
    uint64_t *values, *costs; /* a node's values; and how much of each the library itself caused */
};

struct region_readings {
    GPtrArray *rows;           /* struct region_row; none unless the program had regions or marks */
    struct region_row outside; /* in no region, in the threads that called the library */
    struct region_row paused;
    int counter_error; /* errno, if some thread could not count; else 0 */
    bool lacks_ends;   /* some thread was in a region when it was last heard of */
};

/* After regions_close. NULL if the program did not call the library. */
const struct region_readings *regions_readings(const struct regions *regions);
struct region_register *regions_register(const struct regions *regions);
