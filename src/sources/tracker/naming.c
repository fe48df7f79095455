/* Names for the code that no ELF file describes: the kernel's, and what a JIT generates. */
#include "base/kernel_file.h"
#include "base/radix_sort.h"
#include "base/text.h"
#include "sources/tracker/state.h"
#include "symbols/binary.h"
#include "symbols/jitdump.h"

#include <fcntl.h>
#include <sys/stat.h>

enum {
    FILES_LISTED = 3
};

/* A recording names one symbol with its address, which changes at each boot. */
static bool is_anchor(const struct tracker *tracker, const char *symbol, uint64_t address)
{
    const struct tracked_mapping *mapping = space_find(tracker->kernel_space, address);
    return mapping && mapping->offset == address &&
           g_str_has_prefix(mapping->path, "[kernel.kallsyms]") &&
           g_str_equal(mapping->path + strlen("[kernel.kallsyms]"), symbol);
}

struct kernel_symbol {
    uint64_t address;
    const char *name; /* NULL unless it is code */
};

/* A symbol ends where the next by address begins; those of modules are listed in no order. Without
 * the right to see them, all addresses read as 0. */
static void name_kernel_code(struct tracker *tracker)
{
    bool is_anchored = tracker->request != NULL;
    g_autofree char *text = kernel_file_read(NULL, "/proc/kallsyms");
    g_autoptr(GArray) symbols = g_array_new(false, false, sizeof(struct kernel_symbol));
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        struct kernel_symbol symbol = { g_ascii_strtoull(line, &line, 16) };
        if (strlen(line) > 3 && strchr("tTwW", line[1]))
            symbol.name = g_strdelimit(line + 3, "\t", '\0');
        is_anchored = is_anchored || is_anchor(tracker, symbol.name ?: "", symbol.address);
        if (symbol.address)
            g_array_append_val(symbols, symbol);
    }
    radix_sort(symbols->data, symbols->len, sizeof(struct kernel_symbol));
    for (guint i = 1; is_anchored && i < symbols->len; i++) {
        const struct kernel_symbol *it = &g_array_index(symbols, struct kernel_symbol, i - 1);
        if (it->name && address_set_has_any(&tracker->kernel_addresses, it->address, it[1].address))
            store_name_code(tracker->store, tracker->kernel_module, it->address, it[1].address,
                            it->name);
    }
}

static void name_entries(struct tracker *tracker, uint32_t module, const GArray *entries)
{
    for (guint i = 0; entries && i < entries->len; i++) {
        const struct perf_map_entry *entry = &g_array_index(entries, struct perf_map_entry, i);
        store_name_code(tracker->store, module, entry->start, entry->end, entry->name);
    }
}

/* What a JIT writes about a recorded process is no use if a later one with its pid wrote it. */
static bool is_from_the_run(const struct tracker *tracker, const char *path)
{
    struct statx status;
    return tracker->request ||
           (!statx(AT_FDCWD, path, 0, STATX_BTIME, &status) && status.stx_mask & STATX_BTIME &&
            status.stx_btime.tv_sec <= files_mapped_before_ns(tracker) / 1000000000 + 1);
}

/* Nor if an earlier one did. */
static int64_t started_after_ns(const struct tracker *tracker,
                                const struct tracked_process *process)
{
    if (tracker->request || !process->started_time)
        return tracker->started_ns;
    uint64_t since =
        MIN(tracker->latest_time - process->started_time, (uint64_t)tracker->recorded_ns);
    return files_mapped_before_ns(tracker) - (int64_t)since - 2 * CLOCK_SLACK_NS;
}

/* A forked child that writes no map runs the code that its parent named. */
static void name_generated_code(struct tracker *tracker, const struct tracked_process *process)
{
    g_autoptr(GArray) map = NULL;
    uint32_t module = process->generated;
    const GArray *space = process->space;
    for (const struct tracked_process *owner = process;
         !map && owner && owner->path == process->path; owner = owner->parent) {
        g_autofree char *path = g_strdup_printf("/tmp/perf-%d.map", owner->pid);
        if (is_from_the_run(tracker, path))
            map = perf_map_read(owner->pid, started_after_ns(tracker, owner));
    }
    name_entries(tracker, module, map);
    for (guint i = 0; i < space->len; i++) {
        const char *path = g_array_index(space, struct tracked_mapping, i).path;
        g_autoptr(GArray) dump =
            jitdump_is_named(path) && is_from_the_run(tracker, path) ? jitdump_read(path) : NULL;
        name_entries(tracker, module, dump);
    }
}

/* The notes hold the running kernel's build ID. */
static bool is_running_kernel(const struct tracker *tracker)
{
    const char *recorded = g_hash_table_lookup(tracker->build_ids, "[kernel.kallsyms]");
    if (!recorded || strlen(recorded) < 16)
        return false;
    size_t size = 0;
    g_autofree char *notes = kernel_file_read(&size, "/sys/kernel/notes");
    g_autofree char *text = text_hex(notes, size);
    return strstr(text, recorded) != NULL;
}

void files_name_code(struct tracker *tracker)
{
    g_autofree char *unnamed = text_list(names_of(tracker->unnamed_files), FILES_LISTED);
    if (*unnamed)
        store_add_finding(tracker->store, "module-unnamed", SEVERITY_NOTE,
                          "Code in %s is shown by offset, since no file here is known to be "
                          "the build that was recorded. ASSAY_DEBUG_PATH can name a directory that "
                          "has them by build ID.",
                          unnamed);
    if (!tracker->request && !tracker->recorded_ns)
        return;
    if (tracker->kernel_module && (tracker->request || is_running_kernel(tracker)))
        name_kernel_code(tracker);
    for (guint i = 0; i < tracker->processes->len; i++) {
        const struct tracked_process *process = tracker->processes->pdata[i];
        if (process->generated)
            name_generated_code(tracker, process);
    }
}
