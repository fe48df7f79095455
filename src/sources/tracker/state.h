/* What the parts of the tracker share. */
#pragma once

#include "base/containers.h"
#include "sources/tracker/tracker.h"
#include "store/address_set.h"

struct mapped_file {
    const char *path, *build_id;
    uint64_t inode, generation;
    int32_t pid; /* that mapped it last */
    bool is_opened;
    struct binary *binary;
    uint32_t module, raw_module; /* the second is for what is outside the binary's segments */
};

/* How much of a process in /proc the tracker has been told. */
struct following {
    struct tracked_process *process;
    unsigned image, generation;
};

struct tracker {
    struct store *store;
    const struct request *request;
    int64_t started_ns;   /* on the real-time clock */
    int64_t recorded_ns;  /* when a recording from this machine was last written, or 0 */
    uint64_t latest_time; /* of a record */
    unsigned losses;      /* how often a live ring has overflowed */
    GStringChunk *strings;

    GPtrArray *processes, *threads;
    GPtrArray *stored_processes, *stored_threads; /* those that have numbers, in that order */
    GHashTable *by_pid, *by_tid;
    struct tracked_thread *recent;
    GHashTable *followed; /* by struct proc_process */

    GHashTable *files;     /* by path and identity */
    GHashTable *build_ids; /* by path */
    GHashTable *data_labels;
    GArray *kernel_space;
    uint32_t kernel_module;
    struct address_set kernel_addresses; /* that were located */
    struct names unnamed_files;
};

static inline const char *tracker_keep(struct tracker *tracker, const char *text)
{
    return g_string_chunk_insert_const(tracker->strings, text);
}

/* NULL for a mapping that has no file. */
struct mapped_file *files_find(struct tracker *tracker, int32_t pid,
                               const struct record_mapping *mapping);
/* The binary, opened on first use, or NULL. */
struct binary *files_open(struct tracker *tracker, struct mapped_file *file);

#define CLOCK_SLACK_NS INT64_C(2000000000)

/* The time of day by which a recording's files had been mapped. */
int64_t files_mapped_before_ns(const struct tracker *tracker);

void files_name_code(struct tracker *tracker);
