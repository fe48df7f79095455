/* Parses the kernel's records, from a ring or from a perf.data file in the host's byte order.
 * Every length is checked against the record's, nothing need be aligned, and nothing is copied:
 * the pointers last as long as the record's bytes. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef uint64_t record_word __attribute__((aligned(1), may_alias));

struct record_registers {
    uint64_t abi;              /* PERF_SAMPLE_REGS_ABI_NONE if there are none */
    const record_word *values; /* one for each bit of the attr's mask, lowest first */
};

/* PERF_SAMPLE_READ. Use record_counter. */
struct record_counters {
    uint64_t count;
    const record_word *values, *ids; /* `ids` is NULL without PERF_FORMAT_ID */
    unsigned stride;
};

/* A list is set only if its count, or its `abi`, is not 0. */
struct record_sample {
    uint64_t ip, address;
    uint64_t period; /* the attr's, if the sample has none and that is fixed; else 1 */
    struct record_counters counters;
    uint64_t chain_length;
    const record_word *chain; /* innermost first, with PERF_CONTEXT_* marks */
    uint64_t branch_count;
    const record_word *branches; /* from, to and flags for each; newest first */
    struct record_registers user_registers;
    uint64_t stack_size; /* the bytes that are valid */
    const uint8_t *stack;
    uint64_t weight; /* the latency of a load; the low half of PERF_SAMPLE_WEIGHT_STRUCT */
};

struct record_mapping {
    uint64_t start, length, offset;
    const char *path;
    bool is_code;
    uint64_t inode;       /* 0 where not given */
    size_t build_id_size; /* 0 if there is none */
    const uint8_t *build_id;
    uint64_t generation; /* of the inode, or 0 */
};

struct record {
    uint32_t type; /* PERF_RECORD_*; PERF_RECORD_MMAP2 comes as PERF_RECORD_MMAP */
    uint16_t misc;
    /* What the record and its attr do not give is 0, or -1 for the first two. */
    int32_t pid, tid;
    uint64_t time, id;
    union {
        struct record_sample sample;
        struct record_mapping mapping;
        const char *name; /* COMM; `misc` has PERF_RECORD_MISC_COMM_EXEC if it comes of an exec */
        struct {
            int32_t pid, tid;
        } other;       /* FORK and EXIT: the parent */
        uint64_t lost; /* LOST and LOST_SAMPLES */
    };
};

/* `bytes` starts with a perf_event_header, and `size` bytes may be read. `attr` is that of the
 * event that made the record. Returns false if the record is malformed. Of a type that is not
 * listed above, only the common fields are set. */
bool record_parse(const void *bytes, size_t size, const struct perf_event_attr *attr,
                  struct record *ret);

/* The time that record_parse would give, sooner. */
uint64_t record_time(const void *bytes, size_t size, const struct perf_event_attr *attr);

/* The id of the event that made a record, to find its attr by; 0 if the record has none. Any attr
 * of the recording will do, since the id has the same place in all. */
uint64_t record_event_id(const void *bytes, size_t size, const struct perf_event_attr *attr);

static inline uint64_t record_counter(const struct record_counters *counters, size_t index)
{
    return counters->values[index * counters->stride];
}

static inline uint64_t record_counter_id(const struct record_counters *counters, size_t index)
{
    return counters->ids ? counters->ids[index * counters->stride] : 0;
}

/* Its addresses are a guest machine's or a hypervisor's. */
static inline bool record_is_foreign(const struct record *record)
{
    return (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) >= PERF_RECORD_MISC_HYPERVISOR;
}

/* Whether a sample was taken in user mode, of the host or a guest. */
static inline bool record_is_user(const struct record *record)
{
    unsigned mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
    return mode == PERF_RECORD_MISC_USER || mode == PERF_RECORD_MISC_GUEST_USER;
}
