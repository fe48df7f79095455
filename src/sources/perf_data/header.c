#include "sources/perf_data/header.h"

#include "base/text.h"
#include "sources/perf_data/format.h"

enum {
    MAX_SECTION_SIZE = 1 << 28,
    MAX_COUNTERS = 1 << 22,
};

static void free_event(void *event)
{
    g_free(((struct perf_event *)event)->name);
    g_free(event);
}

void release_perf_header(struct perf_header *header)
{
    g_clear_pointer(&header->events, g_ptr_array_unref);
    g_clear_pointer(&header->counters, g_hash_table_destroy);
    g_clear_pointer(&header->build_ids, g_hash_table_destroy);
    g_clear_pointer(&header->old_names, g_hash_table_destroy);
    g_free(header->host);
    g_free(header->architecture);
    g_free(header->processor);
    g_free(header->cpuid);
    g_strfreev(header->command);
}

static void replace(char **field, char *text)
{
    g_free(*field);
    *field = *text ? text : NULL;
    if (!*field)
        g_free(text);
}

static void add_event(struct perf_header *header, struct bytes attr, struct bytes ids)
{
    if (attr.size < PERF_ATTR_SIZE_VER0 || header->events->len > MAX_PERF_EVENTS)
        return;
    struct perf_event *event = g_new0(struct perf_event, 1);
    memcpy(&event->attr, attr.at, MIN(attr.size, sizeof(event->attr)));
    event->number = header->events->len;
    g_ptr_array_add(header->events, event);
    while (ids.size >= 8 && g_hash_table_size(header->counters) < MAX_COUNTERS) {
        struct perf_counter counter = { bytes_number(&ids, 8), event };
        g_hash_table_add(header->counters, g_memdup2(&counter, sizeof(counter)));
    }
}

static void take_build_id(struct perf_header *header, uint16_t misc, struct bytes body)
{
    bytes_take(&body, 4); /* the pid of a guest machine */
    struct bytes id = bytes_take(&body, MAX_BUILD_ID_SIZE);
    size_t size = bytes_number(&body, 4) & UINT8_MAX;
    /* A guest has other files at the same paths. */
    if (body.failed || (misc & PERF_RECORD_MISC_CPUMODE_MASK) >= PERF_RECORD_MISC_GUEST_KERNEL)
        return;
    /* Old perf pads a shorter ID with zeros. */
    if (!(misc & MISC_HAS_BUILD_ID_SIZE)) {
        for (size = id.size; size > 8 && !memcmp(id.at + size - 4, "\0\0\0", 4);)
            size -= 4;
    }
    g_autofree char *text = text_hex(id.at, MIN(size, id.size));
    char *path = bytes_text(body);
    /* If a file was rebuilt during the recording, its path does not tell which build is meant. */
    const char *earlier = g_hash_table_lookup(header->build_ids, path);
    bool is_ambiguous = earlier && !g_str_equal(earlier, text);
    g_hash_table_insert(header->build_ids, path, g_strdup(is_ambiguous ? "00" : text));
}

static void take_build_ids(struct perf_header *header, struct bytes in)
{
    while (in.size) {
        bytes_take(&in, 4);
        uint16_t misc = bytes_number(&in, 2);
        uint64_t size = bytes_number(&in, 2);
        take_build_id(header, misc, bytes_take(&in, size - sizeof(struct perf_event_header)));
    }
}

static void take_event_names(struct perf_header *header, struct bytes in)
{
    uint64_t count = bytes_number(&in, 4), attr_size = bytes_number(&in, 4);
    for (uint64_t i = 0; i < count && !in.failed; i++) {
        bytes_take(&in, attr_size);
        uint64_t id_count = bytes_number(&in, 4);
        g_autofree char *name = bytes_string(&in);
        struct bytes ids = bytes_take(&in, id_count * 8);
        struct perf_counter *counter = perf_header_counter(header, bytes_number(&ids, 8));
        struct perf_event *event = counter                   ? counter->event
                                   : i < header->events->len ? header->events->pdata[i]
                                                             : NULL;
        if (event && !in.failed)
            replace(&event->name, g_steal_pointer(&name));
    }
}

static void take_command(struct perf_header *header, struct bytes in)
{
    GPtrArray *words = g_ptr_array_new();
    for (uint64_t count = bytes_number(&in, 4); count && in.size; count--)
        g_ptr_array_add(words, bytes_string(&in));
    g_ptr_array_add(words, NULL);
    g_strfreev(header->command);
    header->command = (char **)g_ptr_array_free(words, false);
}

static void take_feature(struct perf_header *header, uint64_t feature, struct bytes in)
{
    char **text = feature == FEATURE_HOSTNAME  ? &header->host
                  : feature == FEATURE_ARCH    ? &header->architecture
                  : feature == FEATURE_CPUDESC ? &header->processor
                  : feature == FEATURE_CPUID   ? &header->cpuid
                                               : NULL;
    if (text)
        replace(text, bytes_string(&in));
    else if (feature == FEATURE_BUILD_ID)
        take_build_ids(header, in);
    else if (feature == FEATURE_CMDLINE)
        take_command(header, in);
    else if (feature == FEATURE_EVENT_DESC)
        take_event_names(header, in);
}

void perf_header_take_record(struct perf_header *header, uint32_t type, uint16_t misc,
                             struct bytes body)
{
    struct bytes rest = body;
    uint64_t first = bytes_number(&rest, 8);
    if (type == OWN_RECORD_ATTR) {
        struct bytes attr = bytes_take(&body, first >> 32 ?: PERF_ATTR_SIZE_VER0);
        add_event(header, attr, body);
    } else if (type == OWN_RECORD_BUILD_ID) {
        take_build_id(header, misc, body);
    } else if (type == OWN_RECORD_FEATURE) {
        take_feature(header, first, rest);
    } else if (type == OWN_RECORD_EVENT_TYPE) {
        g_hash_table_insert(header->old_names, g_memdup2(&first, sizeof(first)), bytes_text(rest));
    } else if (type == OWN_RECORD_EVENT_UPDATE && first == UPDATE_NAME) {
        struct perf_counter *counter = perf_header_counter(header, bytes_number(&rest, 8));
        if (counter)
            replace(&counter->event->name, bytes_text(rest));
    }
}

/* ---- Sections of a file. ---- */

static struct bytes read_part(const struct import *import, uint64_t offset, uint64_t size,
                              void **buffer)
{
    if (offset > import->size || size > import->size - offset || size > MAX_SECTION_SIZE)
        return (struct bytes){ .failed = true };
    *buffer = g_realloc(*buffer, size + 1);
    if (pread(import->descriptor, *buffer, size, (off_t)offset) != (ssize_t)size)
        return (struct bytes){ .failed = true };
    return (struct bytes){ *buffer, size };
}

/* Takes an offset and a size from `in`. The result is in `buffer`, which is for g_free. */
static struct bytes read_section(const struct import *import, struct bytes *in, void **buffer)
{
    uint64_t offset = bytes_number(in, 8), size = bytes_number(in, 8);
    return in->failed ? *in : read_part(import, offset, size, buffer);
}

static bool read_events(const struct import *import, struct bytes *in, struct perf_header *header)
{
    g_autofree void *buffer = NULL, *id_buffer = NULL;
    uint64_t entry_size = bytes_number(in, 8), id_bytes = 0;
    struct bytes entries = read_section(import, in, &buffer);
    while (entries.size && entry_size > SECTION_SIZE && id_bytes <= import->size) {
        struct bytes attr = bytes_take(&entries, entry_size - SECTION_SIZE);
        struct bytes ids = read_section(import, &entries, &id_buffer);
        if (ids.failed)
            return false;
        id_bytes += ids.size;
        add_event(header, attr, ids);
    }
    return !entries.failed && header->events->len;
}

static void read_event_types(const struct import *import, struct bytes *in,
                             struct perf_header *header)
{
    g_autofree void *buffer = NULL;
    struct bytes types = read_section(import, in, &buffer);
    for (int i = 0; i < MAX_PERF_EVENTS && types.size >= EVENT_TYPE_SIZE; i++)
        perf_header_take_record(header, OWN_RECORD_EVENT_TYPE, 0,
                                bytes_take(&types, EVENT_TYPE_SIZE));
}

static bool has_feature(struct bytes features, unsigned feature)
{
    return feature / 8 < features.size && features.at[feature / 8] >> feature % 8 & 1;
}

static void read_features(const struct import *import, struct bytes features,
                          struct perf_header *header)
{
    g_autofree void *entry_buffer = NULL, *buffer = NULL;
    uint64_t offset = header->data_end;
    for (unsigned feature = 0; feature < FEATURE_COUNT; feature++) {
        if (!has_feature(features, feature))
            continue;
        struct bytes entry = read_part(import, offset, SECTION_SIZE, &entry_buffer);
        offset += SECTION_SIZE;
        if (feature <= FEATURE_EVENT_DESC) {
            struct bytes section = read_section(import, &entry, &buffer);
            header->is_cut |= section.failed;
            take_feature(header, feature, section);
        } else {
            uint64_t end = bytes_number(&entry, 8);
            end += bytes_number(&entry, 8);
            header->is_cut |= entry.failed || end > import->size;
        }
    }
}

struct error *perf_header_read(const struct import *import, struct perf_header *ret)
{
    *ret = (struct perf_header){
        .data_start = PIPE_HEADER_SIZE,
        .data_end = import->size,
        .events = g_ptr_array_new_with_free_func(free_event),
        .counters = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
        .build_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .old_names = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free),
    };
    g_autofree void *buffer = NULL;
    struct bytes in = read_part(import, 0, MIN(import->size, FILE_HEADER_SIZE), &buffer);
    struct bytes magic = bytes_take(&in, strlen(PERF_MAGIC));
    if (!magic.failed && memcmp(magic.at, PERF_MAGIC_SWAPPED, magic.size) == 0)
        return error_create("assay reads recordings of little-endian machines; use perf report",
                            "%s was recorded on a big-endian machine", import->name);
    if (!magic.failed && memcmp(magic.at, PERF_MAGIC_FIRST, magic.size) == 0)
        return error_create("record it again with perf 3.4 or later, or use perf report",
                            "%s has perf's first format", import->name);
    uint64_t header_size = bytes_number(&in, 8);
    if (header_size == PIPE_HEADER_SIZE)
        return NULL;
    if (!read_events(import, &in, ret))
        return error_create("copy it again, or repeat the recording",
                            "%s is cut or damaged: its list of events cannot be read",
                            import->name);
    ret->data_start = bytes_number(&in, 8);
    uint64_t size = bytes_number(&in, 8);
    read_event_types(import, &in, ret);
    struct bytes features = header_size >= FILE_HEADER_SIZE ? in : (struct bytes){ 0 };
    ret->has_parts = has_feature(features, FEATURE_DIR_FORMAT);
    /* perf writes the size last, so it is 0 if perf was killed. */
    ret->is_cut = !size || ret->data_start > import->size || size > import->size - ret->data_start;
    if (!ret->is_cut) {
        ret->data_end = ret->data_start + size;
        read_features(import, features, ret);
    }
    return NULL;
}
