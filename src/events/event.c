/* Events as a whole: to and from perf_event_attr, comparing, describing and listing. */
#include "events/facts.h"

#include "events/libpfm.h"
#include "events/vendor_file.h"

#include <inttypes.h>
#include <linux/perf_event.h>

static bool is_generic_type(uint32_t type)
{
    return type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE;
}

struct event event_from_attr(const struct core *core, const struct perf_event_attr *attr)
{
    struct catalogue *catalogue = catalogue_of(core);
    struct generic_event generic;
    struct event event;
    uint64_t config = attr->config & (is_generic_type(attr->type) ? UINT32_MAX : UINT64_MAX);
    if (generic_decode(catalogue, attr->type, config, &generic)) {
        event = event_of_generic(core, &generic);
    } else if (attr->type == PERF_TYPE_RAW || attr->type == core->pmu_type) {
        event = event_decode(core, config, attr->config1);
    } else {
        event =
            event_blank(attr->type == PERF_TYPE_TRACEPOINT ? EVENT_SOFTWARE : EVENT_OTHER, core);
        event.spelling = event.name =
            catalogue_format(catalogue, "type%u/config=0x%" PRIx64 "/", attr->type, config);
        event.type = attr->type;
        event.config = config;
        event.config1 = attr->config1;
    }
    event.config2 = attr->config2;
    event.has_scope = true;
    event.exclude_user = attr->exclude_user;
    event.exclude_kernel = attr->exclude_kernel;
    event.exclude_hv = attr->exclude_hv;
    event.exclude_host = attr->exclude_host;
    event.exclude_guest = attr->exclude_guest;
    event.exclude_idle = attr->exclude_idle;
    event.pinned = attr->pinned;
    event.precise_ip = attr->precise_ip;
    return event;
}

void event_fill_attr(const struct event *event, struct perf_event_attr *attr)
{
    attr->type = event->type;
    attr->config = event->config;
    attr->config1 = event->config1;
    attr->config2 = event->config2;
    attr->exclude_user = event->exclude_user;
    attr->exclude_kernel = event->exclude_kernel;
    attr->exclude_hv = event->exclude_hv;
    attr->exclude_host = event->exclude_host;
    attr->exclude_guest = event->exclude_guest;
    attr->exclude_idle = event->exclude_idle;
    attr->pinned = event->pinned;
    attr->precise_ip = event->precise_ip;
}

bool event_happens_in_kernel(const struct event *event)
{
    return event->type == PERF_TYPE_TRACEPOINT ||
           (event->type == PERF_TYPE_SOFTWARE && (event->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
                                                  event->config == PERF_COUNT_SW_CPU_MIGRATIONS ||
                                                  event->config == PERF_COUNT_SW_CGROUP_SWITCHES));
}

struct event event_scoped(struct event event, bool in_user, bool in_kernel)
{
    if (event_happens_in_kernel(&event) || (event.kind == EVENT_OTHER && !event.has_scope))
        in_user = in_kernel = true;
    else if (event.has_scope)
        return event;
    event.has_scope = true;
    event.exclude_user = !in_user;
    event.exclude_kernel = !in_kernel;
    event.exclude_hv = !in_user || !in_kernel;
    return event;
}

bool event_same(const struct event *a, const struct event *b)
{
    if (a->kind != b->kind || a->core != b->core || a->config1 != b->config1 ||
        a->config2 != b->config2)
        return false;
    if (a->has_code && b->has_code)
        return a->code == b->code;
    if (a->is_absent || b->is_absent)
        return same_name(a->name, b->name);
    return a->type == b->type && a->config == b->config;
}

/* The vendor's own list for the core, if the user has pointed to it. */
static const struct table *vendor_list(const struct core *core)
{
    struct catalogue *catalogue = catalogue_of(core);
    const char *source = core_setting(core, "source");
    if (!source || !catalogue->vendor_path)
        return NULL;
    const char *path = catalogue_recall(catalogue, catalogue->vendor_path, source);
    if (!path) {
        g_autofree char *found = vendor_file_find(catalogue->vendor_path, source);
        path = catalogue_remember(catalogue, catalogue->vendor_path, source,
                                  catalogue_text(catalogue, found ?: ""));
    }
    const struct table *table = NULL;
    if (*path)
        error_destroy(vendor_file_read(catalogue, path, core->vendor, &table));
    return table;
}

struct error *processor_use_vendor_files(const struct processor *processor, const char *path)
{
    struct catalogue *catalogue = catalogue_of(processor->cores[0]);
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return error_create("give the vendor's JSON file, or a folder above it", "there is no %s",
                            path);
    catalogue->vendor_path = catalogue_text(catalogue, path);
    for (unsigned i = 0; i < processor->core_count; i++) {
        const char *source = core_setting(processor->cores[i], "source");
        g_autofree char *found = source ? vendor_file_find(path, source) : NULL;
        const struct table *table;
        if (found)
            return vendor_file_read(catalogue, found, processor->cores[i]->vendor, &table);
    }
    return error_create("to add a CPU from its vendor's file, see docs/events.md",
                        "%s does not hold %s, the list for %s", path,
                        core_setting(processor->cores[0], "source") ?: "a file", processor->name);
}

const char *event_describe(const struct event *event)
{
    if (event->description || !event->is_listed)
        return event->description;
    const struct table *tables[] = { core_setting(event->core, "file") ? core_table(event->core)
                                                                       : NULL,
                                     vendor_list(event->core) };
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        const struct row *row = tables[i] ? table_find(tables[i], event->name) : NULL;
        if (row && row->description)
            return row->description;
    }
    /* By code, since libpfm4 has names of its own, and gives a few of ours to other codes. */
    const char *description = NULL;
    FOR_EACH_ROW (row, libpfm_table(event->core)) {
        if (row->code == event->code && row->config1 == event->config1 &&
            (!description || same_name(row->name, event->name)))
            description = row->description;
    }
    return description;
}

static void append_row(GArray *events, const struct core *core, const struct row *row)
{
    struct event event = event_of_row(core, row);
    g_array_append_val(events, event);
}

GArray *events_matching(const struct core *core, const char *pattern)
{
    GArray *events = g_array_new(false, false, sizeof(struct event));
    FOR_EACH_ROW (row, core_table(core)) {
        if (name_matches(row->name, pattern))
            append_row(events, core, row);
    }
    if (state_of(core)->has_list)
        return events;
    FOR_EACH_ROW (row, libpfm_table(core)) {
        if (name_matches(row->name, pattern) && !table_find(core_table(core), row->name))
            append_row(events, core, row);
    }
    return events;
}

GArray *events_with_code(struct catalogue *catalogue, enum core_vendor vendor, uint64_t code)
{
    GArray *events = g_array_new(false, false, sizeof(struct event));
    for (const struct core *const *core = catalogue_cores(catalogue); *core; core++) {
        if (vendor != VENDOR_UNKNOWN && (*core)->vendor != vendor)
            continue;
        uint64_t plain = (*core)->vendor == VENDOR_ARM ? code : code & ~(uint64_t)X86_KERNEL_BITS;
        FOR_EACH_ROW (row, core_table(*core)) {
            if (row->code == plain && !row->config1) {
                struct event event = event_decode(*core, plain, 0);
                g_array_append_val(events, event);
                break;
            }
        }
    }
    return events;
}

GArray *events_with_name(struct catalogue *catalogue, const char *name)
{
    GArray *events = g_array_new(false, false, sizeof(struct event));
    for (const struct core *const *core = catalogue_cores(catalogue); *core; core++) {
        const struct row *row = table_find(core_table(*core), name);
        if (row)
            append_row(events, *core, row);
    }
    return events;
}
