/* Sums the board's nodes over threads, and stores what every native run gives a region. */
#include "sources/regions/state.h"

#include <inttypes.h>

static void init_row(const struct regions *regions, struct region_row *row)
{
    row->values = g_new0(uint64_t, 2 * (size_t)regions->value_count);
    row->costs = row->values + regions->value_count;
}

static void destroy_row(void *row)
{
    g_free(((struct region_row *)row)->values);
    g_free(row);
}

static struct region_row *row_of(struct regions *regions, uint64_t offset)
{
    const struct board_node *node = board_node(regions, offset);
    uint32_t label = board_node_label(regions, offset);
    if (!label)
        return node && node->kind == BOARD_PAUSE ? &regions->readings.paused
                                                 : &regions->readings.outside;
    struct region_row *row = g_hash_table_lookup(regions->rows, GUINT_TO_POINTER(label));
    if (!row) {
        row = g_new(struct region_row, 1);
        *row = (struct region_row){ node->kind == BOARD_MARK ? LABEL_MARK : LABEL_REGION, label };
        init_row(regions, row);
        g_hash_table_insert(regions->rows, GUINT_TO_POINTER(label), row);
        g_ptr_array_add(regions->readings.rows, row);
    }
    return row;
}

/* Each entry costs its region what an empty one has, and its parent the rest of the two calls. */
static void add_costs(struct regions *regions, const struct board_thread *thread,
                      const struct board_node *node, struct region_row *row)
{
    const struct board_node *inner = board_node(regions, thread->empty_region);
    const struct board_node *outer = board_node(regions, thread->empty_parent);
    struct region_row *parent = row_of(regions, node->parent);
    for (unsigned slot = 0; inner && outer && slot < regions->value_count; slot++) {
        uint64_t own = inner->values[slot], whole = MAX(outer->values[slot], own);
        row->costs[slot] += node->entries * own;
        parent->costs[slot] += node->entries * (whole - own);
    }
}

static void add_node(struct regions *regions, const struct board_thread *thread, uint64_t offset,
                     const struct board_node *node)
{
    struct region_row *row = row_of(regions, offset);
    if (node->kind == BOARD_STRAY_END) {
        register_imbalance(regions->labels, IMBALANCE_STRAY_END, row->label, node->entries);
        return;
    }
    register_imbalance(regions->labels, IMBALANCE_UNENDED, row->label, node->unclosed);
    row->entries += node->entries;
    row->retries += node->retries;
    row->marks += node->marks;
    for (unsigned slot = 0; slot < regions->value_count; slot++)
        row->values[slot] += node->values[slot];
    if (node->kind == BOARD_REGION)
        add_costs(regions, thread, node, row);
}

struct ending {
    const struct outcome *outcome;
    uint64_t time_ns;
    uint64_t last_image; /* the record of the last program that the first process ran */
};

/* A thread that was in a region when its process ended has not charged it for the last stretch. */
static void end_open_regions(struct regions *regions, const struct board_thread *thread,
                             struct ending *ending)
{
    const struct board_process *process = board_record(regions, thread->process, sizeof(*process));
    if (!process)
        return;
    regions->saw_other_ids |= process->has_other_ids;
    if (process->pid == ending->outcome->pid && !process->has_other_ids && !ending->last_image)
        ending->last_image = thread->process;
    uint64_t end = thread->has_ended ? 0
                   : process->exited ?: thread->process == ending->last_image ? ending->time_ns : 0;
    struct region_row *row = row_of(regions, thread->innermost);
    if (end > thread->charged_to)
        (thread->is_paused ? &regions->readings.paused : row)->values[BOARD_TIME] +=
            end - thread->charged_to;

    uint64_t at = thread->innermost;
    const struct board_node *node;
    for (int depth = 0; depth < BOARD_MAX_DEPTH && (node = board_node(regions, at)) &&
                        node->parent && !node->is_inherited;
         depth++, at = node->parent) {
        register_imbalance(regions->labels, IMBALANCE_UNENDED, board_node_label(regions, at), 1);
        regions->readings.lacks_ends |= !thread->has_ended;
    }
}

static void add_thread(struct regions *regions, const struct board_thread *thread, void *ending)
{
    const struct board_node *node;
    for (uint64_t at = thread->newest_node; (node = board_node(regions, at)); at = node->older) {
        add_node(regions, thread, at, node);
        if (node->older >= at) {
            regions->is_damaged = true;
            break;
        }
    }
    end_open_regions(regions, thread, ending);
    register_imbalance(regions->labels, IMBALANCE_TOO_DEEP, 0, thread->too_deep);
    register_imbalance(regions->labels, IMBALANCE_REPEATED_PAUSE, 0, thread->repeated_pauses);
    register_imbalance(regions->labels, IMBALANCE_STRAY_RESUME, 0, thread->stray_resumes);
    regions->readings.counter_error = regions->readings.counter_error ?: thread->counter_error;
}

void regions_close(struct regions *regions, const struct outcome *outcome)
{
    if (!regions || regions->is_closed)
        return;
    regions->is_closed = true;
    release_descriptor(&regions->descriptor);
    regions->descriptor = -1;
    if (!regions->board->newest_thread)
        return;
    regions->readings.rows = g_ptr_array_new_with_free_func(destroy_row);
    init_row(regions, &regions->readings.outside);
    init_row(regions, &regions->readings.paused);
    board_visit_threads(regions, 0, add_thread, &(struct ending){ outcome, outcome->ended_ns });
}

const struct region_readings *regions_readings(const struct regions *regions)
{
    return regions && regions->readings.rows ? &regions->readings : NULL;
}

struct region_register *regions_register(const struct regions *regions)
{
    return regions->labels;
}

static void store_row(struct regions *regions, const struct region_row *row)
{
    static const struct provenance exact = { ORIGIN_EXACT };
    static const struct provenance clock = { ORIGIN_OS, "added up over threads" };
    struct region_register *labels = regions->labels;
    uint64_t time = row->values[BOARD_TIME];
    register_add(labels, row->kind, row->label, "calls", &exact, row->entries);
    register_add(labels, row->kind, row->label, "time.wall", &clock, time);
    if (row->kind == LABEL_MARK)
        return;
    register_add(labels, row->kind, row->label, "time.wall" CORRECTED_SUFFIX, &clock,
                 time - MIN(time, row->costs[BOARD_TIME]));
    if (regions->settings.group_count)
        register_add(labels, row->kind, row->label, "region.retries", &exact, row->retries);
    if (row->marks)
        register_add(labels, row->kind, row->label, "region.marks", &exact, row->marks);
}

static void store_findings(struct regions *regions)
{
    struct store *store = regions->store;
    const struct region_row *paused = &regions->readings.paused;
    if (regions->board->saw_other_version)
        store_add_finding(store, "regions-other-version", SEVERITY_WARNING,
                          "The regions of a program that has another release of libassay were not "
                          "recorded. Link it with the one that came with this assay.");
    regions_explain_absence(regions);
    if (regions->saw_other_ids && regions->board->settings.wants_timelines)
        store_add_finding(store, "regions-unsampled", SEVERITY_WARNING,
                          "Threads in another PID namespace have the entries and times of their "
                          "regions, but their samples and waits are unattributed, pauses "
                          "included. Run assay inside that namespace.");
    if (regions->board->is_full)
        store_add_finding(store, "regions-full", SEVERITY_WARNING,
                          "The memory for regions ran out, and later ones count as part of those "
                          "around them. Use fewer distinct names or threads, or raise 'ulimit -v' "
                          "and 'ulimit -f'.");
    if (regions->is_damaged)
        store_add_finding(store, "regions-damaged", SEVERITY_ERROR,
                          "The program wrote over libassay's memory, so its regions cannot be "
                          "trusted. Look for a stray pointer in it.");
    if (regions->forgotten)
        store_add_finding(store, "regions-forgotten", SEVERITY_WARNING,
                          "%" PRIu64 " samples were read too late to tell their region, and are "
                          "unattributed.",
                          regions->forgotten);
    if (paused->values && paused->values[BOARD_TIME])
        store_add_finding(store, "paused", SEVERITY_NOTE,
                          "Threads were paused for %.3g s in all. Regions, counters and samples "
                          "leave that out; the kernel's figures for the whole run do not.",
                          (double)paused->values[BOARD_TIME] / 1e9);
    register_store_findings(regions->labels);
}

void regions_store(struct regions *regions)
{
    if (!regions)
        return;
    const GPtrArray *rows = regions->readings.rows;
    for (guint i = 0; rows && i < rows->len; i++)
        store_row(regions, rows->pdata[i]);
    if (rows && regions->readings.outside.marks)
        register_add(regions->labels, LABEL_REGION, 0, "region.marks",
                     &(struct provenance){ ORIGIN_EXACT }, regions->readings.outside.marks);
    store_findings(regions);
}
