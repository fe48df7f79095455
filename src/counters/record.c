#include "counters/record.h"

#include <string.h>
#include <sys/mman.h>

enum {
    WORD = sizeof(uint64_t),
    BRANCH_WORDS = 3,
    BRANCH_HAS_COUNTERS = 1 << 19, /* PERF_SAMPLE_BRANCH_COUNTERS, from Linux 6.8 */
    MAX_BUILD_ID = 20,
    SHORTEST_CLOCK_PERIOD_NS = 10000,
    MINOR_NUMBERS = 1 << 20,
    TRAILER_FIELDS = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
                     PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER,
};

/* Reading past the end gives zeros and sets `is_broken`. */
struct cursor {
    const uint8_t *at, *end;
    bool is_broken;
};

static const void *take(struct cursor *cursor, uint64_t count, size_t size)
{
    uint64_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > (size_t)(cursor->end - cursor->at)) {
        cursor->is_broken = true;
        return NULL;
    }
    cursor->at += bytes;
    return cursor->at - bytes;
}

static uint64_t take_word(struct cursor *cursor)
{
    const record_word *word = take(cursor, 1, WORD);
    return word ? *word : 0;
}

static uint64_t take_word_if(struct cursor *cursor, uint64_t is_present)
{
    return is_present ? take_word(cursor) : 0;
}

static uint32_t take_half(struct cursor *cursor)
{
    uint32_t half = 0;
    const void *bytes = take(cursor, 1, sizeof(half));
    if (bytes)
        memcpy(&half, bytes, sizeof(half));
    return half;
}

static const char *take_text(struct cursor *cursor)
{
    cursor->is_broken |= !memchr(cursor->at, '\0', cursor->end - cursor->at);
    return (const char *)cursor->at;
}

static void take_thread(struct cursor *cursor, struct record *record)
{
    record->pid = (int32_t)take_half(cursor);
    record->tid = (int32_t)take_half(cursor);
}

/* The fields that a sample and a trailer both have, in this order. */
static void take_ids_and_cpu(struct cursor *cursor, uint64_t fields, struct record *record)
{
    if (fields & PERF_SAMPLE_ID)
        record->id = take_word(cursor);
    take_word_if(cursor, fields & PERF_SAMPLE_STREAM_ID);
    take_word_if(cursor, fields & PERF_SAMPLE_CPU);
}

static void take_counters(struct cursor *cursor, uint64_t format, struct record_counters *ret)
{
    bool is_group = format & PERF_FORMAT_GROUP, has_id = format & PERF_FORMAT_ID;
    unsigned extras = has_id + !!(format & PERF_FORMAT_LOST);
    const record_word *first = take(cursor, 1, WORD);
    ret->count = is_group && first ? *first : 1;
    take_word_if(cursor, format & PERF_FORMAT_TOTAL_TIME_ENABLED);
    take_word_if(cursor, format & PERF_FORMAT_TOTAL_TIME_RUNNING);
    ret->stride = is_group + extras;
    const record_word *rest = take(cursor, ret->count, (size_t)ret->stride * WORD);
    ret->values = is_group ? rest : first;
    ret->ids = has_id && rest ? rest + is_group : NULL;
}

static void take_registers(struct cursor *cursor, uint64_t mask, struct record_registers *ret)
{
    ret->abi = take_word(cursor);
    if (ret->abi)
        ret->values = take(cursor, __builtin_popcountll(mask), WORD);
}

/* A sample for which the PMU had no branches has their count, and no index. */
static void take_branches(struct cursor *cursor, uint64_t fields, struct record_sample *sample)
{
    sample->branch_count = take_word(cursor);
    if (sample->branch_count || cursor->at < cursor->end)
        take_word_if(cursor, fields & PERF_SAMPLE_BRANCH_HW_INDEX);
    sample->branches = take(cursor, sample->branch_count, (size_t)BRANCH_WORDS * WORD);
    if (fields & BRANCH_HAS_COUNTERS)
        take(cursor, sample->branch_count, WORD);
}

static void take_stack(struct cursor *cursor, struct record_sample *sample)
{
    uint64_t capacity = take_word(cursor);
    sample->stack = take(cursor, capacity, 1);
    sample->stack_size = take_word_if(cursor, capacity);
    cursor->is_broken |= sample->stack_size > capacity;
}

/* The kernel's timer fires no sooner, though a sample has the period that was asked for. */
static uint64_t real_period(const struct perf_event_attr *attr, uint64_t period)
{
    bool is_clock = attr->type == PERF_TYPE_SOFTWARE && attr->config <= PERF_COUNT_SW_TASK_CLOCK;
    return is_clock && period < SHORTEST_CLOCK_PERIOD_NS ? SHORTEST_CLOCK_PERIOD_NS : period;
}

static void take_sample(struct cursor *cursor, const struct perf_event_attr *attr,
                        struct record *record)
{
    uint64_t fields = attr->sample_type;
    struct record_sample *sample = &record->sample;
    /* Clearing all of it would take as long as the rest of this. */
    sample->counters.count = sample->chain_length = sample->branch_count = 0;
    sample->user_registers.abi = sample->stack_size = 0;
    sample->stack = NULL;
    record->id = take_word_if(cursor, fields & PERF_SAMPLE_IDENTIFIER);
    sample->ip = take_word_if(cursor, fields & PERF_SAMPLE_IP);
    if (fields & PERF_SAMPLE_TID)
        take_thread(cursor, record);
    record->time = take_word_if(cursor, fields & PERF_SAMPLE_TIME);
    sample->address = take_word_if(cursor, fields & PERF_SAMPLE_ADDR);
    take_ids_and_cpu(cursor, fields, record);
    if (fields & PERF_SAMPLE_PERIOD)
        sample->period = real_period(attr, take_word(cursor));
    else
        sample->period =
            attr->freq || !attr->sample_period ? 1 : real_period(attr, attr->sample_period);
    if (fields & PERF_SAMPLE_READ)
        take_counters(cursor, attr->read_format, &sample->counters);
    if (fields & PERF_SAMPLE_CALLCHAIN) {
        sample->chain_length = take_word(cursor);
        sample->chain = take(cursor, sample->chain_length, WORD);
    }
    if (fields & PERF_SAMPLE_RAW)
        take(cursor, take_half(cursor), 1);
    if (fields & PERF_SAMPLE_BRANCH_STACK)
        take_branches(cursor, attr->branch_sample_type, sample);
    if (fields & PERF_SAMPLE_REGS_USER)
        take_registers(cursor, attr->sample_regs_user, &sample->user_registers);
    if (fields & PERF_SAMPLE_STACK_USER)
        take_stack(cursor, sample);
    sample->weight = take_word_if(cursor, fields & PERF_SAMPLE_WEIGHT_TYPE);
    if (fields & PERF_SAMPLE_WEIGHT_STRUCT)
        sample->weight &= UINT32_MAX;
}

/* Cuts the trailer off the end of the record. */
static void take_trailer(struct cursor *body, uint64_t fields, struct record *record)
{
    ptrdiff_t size = (ptrdiff_t)__builtin_popcountll(fields & TRAILER_FIELDS) * WORD;
    if (size > body->end - body->at) {
        body->is_broken = true;
        return;
    }
    struct cursor cursor = { body->end - size, body->end };
    body->end -= size;
    if (fields & PERF_SAMPLE_TID)
        take_thread(&cursor, record);
    record->time = take_word_if(&cursor, fields & PERF_SAMPLE_TIME);
    take_ids_and_cpu(&cursor, fields, record);
    if (fields & PERF_SAMPLE_IDENTIFIER)
        record->id = take_word(&cursor);
}

/* Many kernels leave the flag of a build ID on the record of an event that asked for none, if
 * another event did. The small numbers of a device and a generation then give the record away. */
static void take_file_identity(struct cursor *cursor, const struct perf_event_attr *attr,
                               struct record *record)
{
    struct record_mapping *mapping = &record->mapping;
    const uint8_t *start = cursor->at;
    uint64_t device = take_word(cursor), inode = take_word(cursor), generation = take_word(cursor);
    bool may_be_inode = device >> 32 < MINOR_NUMBERS && generation <= UINT32_MAX;
    if (!(record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) || (may_be_inode && !attr->build_id)) {
        mapping->inode = inode;
        mapping->generation = generation;
    } else if ((uint8_t)device <= MAX_BUILD_ID) {
        mapping->build_id_size = (uint8_t)device;
        mapping->build_id = start + sizeof(uint32_t);
    }
}

static void take_mapping(struct cursor *cursor, const struct perf_event_attr *attr,
                         struct record *record)
{
    struct record_mapping *mapping = &record->mapping;
    *mapping = (struct record_mapping){ 0 };
    take_thread(cursor, record);
    mapping->start = take_word(cursor);
    mapping->length = take_word(cursor);
    mapping->offset = take_word(cursor);
    mapping->is_code = !(record->misc & PERF_RECORD_MISC_MMAP_DATA);
    if (record->type == PERF_RECORD_MMAP2) {
        take_file_identity(cursor, attr, record);
        mapping->is_code |= !!(take_half(cursor) & PROT_EXEC);
        take_half(cursor);
    }
    mapping->path = take_text(cursor);
    record->type = PERF_RECORD_MMAP;
}

/* Only the trailer's time counts. A fork has one of its own even where samples and mappings have
 * none, and would then be sorted after them. */
static void take_side_band(struct cursor *cursor, const struct perf_event_attr *attr,
                           struct record *record)
{
    if (attr->sample_id_all)
        take_trailer(cursor, attr->sample_type, record);
    switch (record->type) {
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        take_mapping(cursor, attr, record);
        break;
    case PERF_RECORD_COMM:
        take_thread(cursor, record);
        record->name = take_text(cursor);
        break;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        record->pid = (int32_t)take_half(cursor);
        record->other.pid = (int32_t)take_half(cursor);
        record->tid = (int32_t)take_half(cursor);
        record->other.tid = (int32_t)take_half(cursor);
        break;
    case PERF_RECORD_LOST:
        record->id = take_word(cursor);
        record->lost = take_word(cursor);
        break;
    case PERF_RECORD_LOST_SAMPLES:
        record->lost = take_word(cursor);
        break;
    default:
        break;
    }
}

static bool open_record(const void *bytes, size_t size, struct perf_event_header *header,
                        struct cursor *ret)
{
    if (size < sizeof(*header))
        return false;
    memcpy(header, bytes, sizeof(*header));
    if (header->size < sizeof(*header) || header->size > size)
        return false;
    const uint8_t *start = bytes;
    *ret = (struct cursor){ start + sizeof(*header), start + header->size };
    return true;
}

/* Flat, so that the cursor stays in registers. */
__attribute__((flatten)) bool record_parse(const void *bytes, size_t size,
                                           const struct perf_event_attr *attr, struct record *ret)
{
    struct perf_event_header header;
    struct cursor cursor;
    if (!open_record(bytes, size, &header, &cursor))
        return false;
    ret->type = header.type;
    ret->misc = header.misc;
    ret->pid = ret->tid = -1;
    ret->time = ret->id = 0;
    if (header.type == PERF_RECORD_SAMPLE)
        take_sample(&cursor, attr, ret);
    else if (header.type < 64) /* from there on they are perf's own, with no trailer */
        take_side_band(&cursor, attr, ret);
    return !cursor.is_broken;
}

/* The time or an id: in a sample it follows the fields `before`, and otherwise it is in the
 * trailer. */
static inline uint64_t peek(const void *bytes, size_t size, const struct perf_event_attr *attr,
                            uint64_t field, uint64_t before)
{
    struct perf_event_header header;
    struct cursor cursor;
    if (!open_record(bytes, size, &header, &cursor) || !(attr->sample_type & field))
        return 0;
    if (header.type != PERF_RECORD_SAMPLE) {
        struct record record = { 0 };
        if (attr->sample_id_all)
            take_trailer(&cursor, attr->sample_type, &record);
        return field == PERF_SAMPLE_TIME ? record.time : record.id;
    }
    for (before &= attr->sample_type; before; before &= before - 1)
        take_word(&cursor);
    return cursor.is_broken ? 0 : take_word(&cursor);
}

__attribute__((flatten)) uint64_t record_time(const void *bytes, size_t size,
                                              const struct perf_event_attr *attr)
{
    return peek(bytes, size, attr, PERF_SAMPLE_TIME,
                PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID);
}

uint64_t record_event_id(const void *bytes, size_t size, const struct perf_event_attr *attr)
{
    if (attr->sample_type & PERF_SAMPLE_IDENTIFIER)
        return peek(bytes, size, attr, PERF_SAMPLE_IDENTIFIER, 0);
    return peek(bytes, size, attr, PERF_SAMPLE_ID,
                PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR);
}
