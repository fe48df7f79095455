#include "sources/perf_data/stream.h"

#include "base/progress.h"
#include "base/radix_sort.h"
#include "sources/perf_data/format.h"
#include "store/packing.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <zstd.h>

enum {
    BUFFER_SIZE = 1 << 18,
    MAX_ROUND_SIZE = 1 << 26, /* where rounds are not marked: old files, and several parts */
    MAX_EXPANSION = 1 << 13,  /* perf's stack copies are mostly zeros, but not more so than this */
};

/* Bytes that arrive in pieces. What is left at its start is part of one record. */
struct buffer {
    uint8_t bytes[BUFFER_SIZE];
    size_t size;
    uint64_t to_skip; /* the rest of a payload that follows a record */
};

/* A file of records. */
struct part {
    int descriptor;
    uint64_t offset, end;
    uint64_t latest; /* time */
    ZSTD_DStream *zstd;
    uint64_t expansion_left;
    struct buffer outer, inner; /* as read; decompressed */
};

struct waiting {
    uint64_t time;
    uint32_t offset;
    uint16_t event, round;
};

/* perf empties each CPU's ring in turn and then marks a round. No later round has a record from
 * before the end of the round before this one, so two rounds are all that need be kept. */
struct stream {
    struct perf_header *header;
    perf_visitor *visit;
    void *context;
    struct perf_stream_health health;

    GString *rounds[2];
    unsigned round;
    GString *queue; /* struct waiting */
    uint64_t latest, safe_time;

    const struct perf_counter *recent;
    struct part *part; /* that is being read */
};

static void hand_over(struct stream *stream, const struct perf_event *event, const uint8_t *bytes,
                      size_t size)
{
    struct record record;
    if (event && record_parse(bytes, size, &event->attr, &record))
        stream->visit(stream->context, event, &record);
    else
        stream->health.bad_records++;
}

static void deliver(struct stream *stream, uint64_t until)
{
    struct waiting *queue = (struct waiting *)stream->queue->str;
    size_t length = stream->queue->len / sizeof(*queue), count = 0;
    radix_sort(queue, length, sizeof(*queue));
    for (; count < length && queue[count].time <= until; count++) {
        const GString *round = stream->rounds[queue[count].round];
        hand_over(stream, stream->header->events->pdata[queue[count].event],
                  (const uint8_t *)round->str + queue[count].offset,
                  round->len - queue[count].offset);
    }
    g_string_erase(stream->queue, 0, (gssize)(count * sizeof(*queue)));
}

static void finish_round(struct stream *stream)
{
    deliver(stream, stream->safe_time);
    stream->safe_time = stream->latest;
    stream->round ^= 1;
    g_string_truncate(stream->rounds[stream->round], 0);
}

static const struct perf_event *event_of(struct stream *stream, struct bytes whole, uint32_t type)
{
    const GPtrArray *events = stream->header->events;
    if (events->len < 2)
        return events->len ? events->pdata[0] : NULL;
    const struct perf_event *first = events->pdata[0];
    uint64_t id = record_event_id(whole.at, whole.size, &first->attr);
    if (!stream->recent || stream->recent->id != id)
        stream->recent = perf_header_counter(stream->header, id);
    return stream->recent                      ? stream->recent->event
           : !id || type != PERF_RECORD_SAMPLE ? first
                                               : NULL;
}

/* Inline, unlike GLib's. */
static inline void append(GString *to, const void *bytes, size_t size)
{
    pack_up_to(to, mempcpy(pack_reserve(to, size / MAX_NUMBER_SIZE + 1), bytes, size));
}

static void enqueue(struct stream *stream, struct bytes whole, uint32_t type)
{
    const struct perf_event *event = event_of(stream, whole, type);
    uint64_t time = event ? record_time(whole.at, whole.size, &event->attr) : 0;
    if (!time || time == UINT64_MAX) {
        hand_over(stream, event, whole.at, whole.size);
        return;
    }
    GString *round = stream->rounds[stream->round];
    struct waiting waiting = { time, round->len, event->number, stream->round };
    append(stream->queue, &waiting, sizeof(waiting));
    append(round, whole.at, whole.size);
    stream->part->latest = MAX(stream->part->latest, time);
    stream->latest = MAX(stream->latest, time);
    if (round->len > MAX_ROUND_SIZE)
        finish_round(stream);
}

static void take_records(struct stream *stream, struct buffer *buffer);

/* All compressed records are one zstd stream, whose records may straddle them. */
// NOLINTNEXTLINE(misc-no-recursion)
static void decompress(struct stream *stream, struct bytes packed)
{
    struct buffer *inner = &stream->part->inner;
    stream->part->zstd = stream->part->zstd ?: ZSTD_createDStream();
    ZSTD_inBuffer in = { packed.at, packed.size };
    for (bool is_full = true; !stream->health.is_broken && (is_full || in.pos < in.size);) {
        ZSTD_outBuffer out = { inner->bytes, BUFFER_SIZE, inner->size };
        if (ZSTD_isError(ZSTD_decompressStream(stream->part->zstd, &out, &in)) ||
            __builtin_sub_overflow(stream->part->expansion_left, out.pos - inner->size,
                                   &stream->part->expansion_left))
            stream->health.is_broken = true;
        is_full = out.pos == out.size;
        inner->size = out.pos;
        take_records(stream, inner);
    }
}

// NOLINTNEXTLINE(misc-no-recursion)
static void take_own_record(struct stream *stream, struct buffer *buffer,
                            struct perf_event_header head, struct bytes body)
{
    if (head.type == OWN_RECORD_FINISHED_ROUND) {
        if (!stream->header->has_parts)
            finish_round(stream);
    } else if (head.type == OWN_RECORD_COMPRESSED || head.type == OWN_RECORD_COMPRESSED_PADDED) {
        if (head.type == OWN_RECORD_COMPRESSED_PADDED)
            body = bytes_take(&body, bytes_number(&body, 8));
        if (buffer == &stream->part->outer && !body.failed)
            decompress(stream, body);
        else
            stream->health.is_broken = true;
    } else if (head.type == OWN_RECORD_TRACING_DATA) {
        buffer->to_skip = bytes_number(&body, 4);
    } else if (head.type == OWN_RECORD_AUXTRACE) {
        buffer->to_skip = bytes_number(&body, 8);
        stream->health.has_trace = true;
    } else {
        stream->health.has_counts |= head.type == OWN_RECORD_STAT;
        stream->recent = NULL;
        perf_header_take_record(stream->header, head.type, head.misc, body);
    }
}

// NOLINTNEXTLINE(misc-no-recursion)
static void take_records(struct stream *stream, struct buffer *buffer)
{
    struct bytes in = { buffer->bytes, buffer->size };
    for (struct perf_event_header head; !stream->health.is_broken;) {
        buffer->to_skip -= bytes_take(&in, MIN(buffer->to_skip, in.size)).size;
        if (in.size < sizeof(head))
            break;
        memcpy(&head, in.at, sizeof(head));
        stream->health.is_broken = head.size < sizeof(head) || !head.type || head.type > UINT8_MAX;
        if (head.size > in.size || stream->health.is_broken)
            break;
        struct bytes record = bytes_take(&in, head.size);
        if (head.type < OWN_RECORD_FIRST) {
            enqueue(stream, record, head.type);
        } else {
            bytes_take(&record, sizeof(head));
            take_own_record(stream, buffer, head, record);
        }
    }
    memmove(buffer->bytes, in.at, in.size);
    buffer->size = in.size;
}

static void add_part(GPtrArray *parts, int descriptor, uint64_t start, uint64_t end)
{
    struct part *part = g_new0(struct part, 1);
    part->descriptor = descriptor;
    part->offset = start;
    part->end = MAX(start, end);
    part->expansion_left = end * MAX_EXPANSION;
    g_ptr_array_add(parts, part);
}

static void destroy_part(void *pointer)
{
    struct part *part = pointer;
    release_descriptor(&part->descriptor);
    ZSTD_freeDStream(part->zstd);
    g_free(part);
}

static GPtrArray *open_parts(const struct import *import, const struct perf_header *header)
{
    GPtrArray *parts = g_ptr_array_new_with_free_func(destroy_part);
    add_part(parts, fcntl(import->descriptor, F_DUPFD_CLOEXEC, 0), header->data_start,
             header->data_end);
    for (struct stat status; header->has_parts;) {
        const char *stem = g_file_test(import->name, G_FILE_TEST_IS_DIR) ? "/data" : "";
        g_autofree char *path = g_strdup_printf("%s%s.%u", import->name, stem, parts->len - 1);
        if (stat(path, &status) || !S_ISREG(status.st_mode))
            break;
        add_part(parts, open(path, O_RDONLY | O_CLOEXEC), 0, status.st_size);
    }
    return parts;
}

/* The one that is furthest behind in time, or NULL when all have been read. */
static struct part *next_part(const GPtrArray *parts)
{
    struct part *next = NULL;
    for (guint i = 0; i < parts->len; i++) {
        struct part *part = parts->pdata[i];
        if (part->offset < part->end && (!next || part->latest < next->latest))
            next = part;
    }
    return next;
}

static void read_more(struct stream *stream)
{
    struct part *part = stream->part;
    struct buffer *buffer = &part->outer;
    size_t wanted = MIN(BUFFER_SIZE - buffer->size, part->end - part->offset);
    ssize_t got =
        pread(part->descriptor, buffer->bytes + buffer->size, wanted, (off_t)part->offset);
    stream->health.is_broken = got <= 0;
    buffer->size += MAX(got, 0);
    part->offset += MAX(got, 0);
    stream->health.bytes_read += MAX(got, 0);
    take_records(stream, buffer);
}

struct perf_stream_health perf_stream_read(const struct import *import, struct perf_header *header,
                                           perf_visitor *visit, void *context)
{
    g_autoptr(GString) even = g_string_new(NULL), odd = g_string_new(NULL);
    g_autoptr(GString) queue = g_string_new(NULL);
    g_autoptr(GPtrArray) parts = open_parts(import, header);
    struct stream stream = { header,        visit,         context, { header->data_start },
                             { even, odd }, .queue = queue };
    uint64_t size = 0;
    for (guint i = 0; i < parts->len; i++)
        size += ((const struct part *)parts->pdata[i])->end;

    SCOPED(progress) struct progress progress = progress_begin("reading samples", size);
    while (!stream.health.is_broken && (stream.part = next_part(parts))) {
        read_more(&stream);
        progress_update(&progress, stream.health.bytes_read);
    }
    deliver(&stream, UINT64_MAX);
    stream.health.is_broken |= header->has_parts && parts->len == 1;
    for (guint i = 0; i < parts->len; i++) {
        const struct part *part = parts->pdata[i];
        stream.health.is_broken |= part->outer.size || part->outer.to_skip || part->inner.size;
        stream.health.bytes_read -= part->outer.size;
    }
    return stream.health;
}
