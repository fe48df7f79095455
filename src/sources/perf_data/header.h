/* What a perf.data file says about its recording: events, machine, command and build IDs. A file
 * has it in sections around the records, and a pipe in records of perf's own. */
#pragma once

#include "sources/importer.h"
#include "sources/perf_data/bytes.h"

#include <linux/perf_event.h>

enum {
    MAX_PERF_EVENTS = 1024
};

struct perf_event {
    struct perf_event_attr attr;
    unsigned number; /* from 0 */
    char *name;      /* NULL if the file gives none */
};

/* An event is opened many times, on each CPU and thread. */
struct perf_counter {
    uint64_t id;
    struct perf_event *event;
    uint64_t last_value; /* in samples that carry counts */
};

struct perf_header {
    uint64_t data_start, data_end;
    bool is_cut;    /* the file ends early, or perf never completed it */
    bool has_parts; /* perf record --threads: records are also in data.0, data.1 and so on */
    GPtrArray *events;
    GHashTable *counters;  /* by id */
    GHashTable *build_ids; /* hexadecimal, by path */
    GHashTable *old_names; /* by config, from before events had descriptions */
    char *host, *architecture, *processor, *cpuid;
    char **command; /* perf's own, or NULL */
};

/* Clear `ret` afterwards, even after an error. */
MUST_CHECK struct error *perf_header_read(const struct import *import, struct perf_header *ret);
void release_perf_header(struct perf_header *header);

/* Takes what one of perf's own records adds. `body` follows its perf_event_header. */
void perf_header_take_record(struct perf_header *header, uint32_t type, uint16_t misc,
                             struct bytes body);

static inline struct perf_counter *perf_header_counter(const struct perf_header *header,
                                                       uint64_t id)
{
    return g_hash_table_lookup(header->counters, &id);
}

/* The file's name for it, or else the one that perf would make up; for g_free. */
char *perf_event_name(const struct perf_header *header, const struct perf_event *event);
