#include "analysis/merge/merge.h"

#include "analysis/merge/transfer.h"
#include "analysis/summary.h"
#include "store/lifecycle.h"

#include <math.h>

struct quantity {
    const char *name;
    uint32_t number; /* in the store */
    struct provenance of_values;
    bool is_flag;
    bool is_defined;   /* else it serves another, and a result that lacks it has 0 */
    bool is_partial;   /* some results lack it */
    uint32_t in_input; /* its number in the result at hand, or 0 */
};

struct merge {
    struct store *store;
    const struct summary *first;
    struct transfer *transfer;
    GArray *quantities;
    GHashTable *indexes; /* into those, plus 1 */
    GHashTable *ranks;
    GHashTable *holders; /* from a run's identity to the path of the result that has it */
    GStringChunk *strings;
    unsigned result_count;
};

/* ---- What cannot be mixed. ---- */

static struct error *require_equal(const struct result *first, const struct result *other,
                                   const char *what, const char *a, const char *b)
{
    if (g_strcmp0(a, b) == 0)
        return NULL;
    return error_create("merge only results that were measured alike",
                        "%s and %s differ in their %s: %s and %s", first->path, other->path, what,
                        a ?: "none", b ?: "none");
}

static const char *event_name(const struct result *result, guint index)
{
    return index < result->events->len
               ? g_array_index(result->events, struct event_count, index).name
               : NULL;
}

static struct error *require_alike(const struct result *first, const struct result *other)
{
    static const char *const settings[] = {
        "model", "cpu",   "in_flight",  "false_sharing", NARROWING_SETTINGS, "mode",
        "paths", "timed", "repeatable", "scope",         "module",           NULL
    };
    const struct run *a = result_run(first, 1), *b = result_run(other, 1);
    TRY(require_equal(first, other, "measurement", a->measurement, b->measurement));
    TRY(require_equal(first, other, "source", a->source, b->source));
    FOR_EACH_NAME (name, settings) {
        g_autofree char *what = g_strconcat(name, " setting", NULL);
        TRY(require_equal(first, other, what, result_find_setting(first, name),
                          result_find_setting(other, name)));
    }
    for (guint i = 0; i < MAX(first->events->len, other->events->len); i++)
        TRY(require_equal(first, other, "events", event_name(first, i), event_name(other, i)));
    return NULL;
}

/* ---- Quantities and totals. ---- */

static const char *keep(struct merge *merge, const char *text)
{
    return text ? g_string_chunk_insert_const(merge->strings, text) : NULL;
}

static struct quantity *find_quantity(struct merge *merge, const struct stored_quantity *stored)
{
    guint index = GPOINTER_TO_UINT(g_hash_table_lookup(merge->indexes, stored->name));
    if (!index) {
        const struct definition *definition =
            definitions_find(merge->first->definitions, DEFINITION_QUANTITY, stored->name);
        struct quantity quantity = {
            .name = keep(merge, stored->name),
            .number = store_quantity(merge->store, stored->name, &stored->value_provenance),
            .of_values = stored->value_provenance,
            .is_flag = definition && definition->traits & TRAIT_FLAG,
            .is_defined = definition,
            .is_partial = definition && merge->result_count,
        };
        index = g_array_append_val(merge->quantities, quantity)->len;
        g_hash_table_insert(merge->indexes, (void *)quantity.name, GUINT_TO_POINTER(index));
    }
    return &g_array_index(merge->quantities, struct quantity, index - 1);
}

static void declare_quantities(struct merge *merge, const struct result *result,
                               struct target_quantity *targets)
{
    for (guint i = 0; i < merge->quantities->len; i++)
        g_array_index(merge->quantities, struct quantity, i).in_input = 0;
    for (guint number = 1; number < result->quantities->len; number++) {
        const struct stored_quantity *stored = result_quantity(result, number);
        struct quantity *quantity = find_quantity(merge, stored);
        quantity->in_input = number;
        quantity->of_values = provenance_weakest(quantity->of_values, stored->value_provenance);
        quantity->of_values.note = keep(merge, quantity->of_values.note);
        targets[number] = (struct target_quantity){ quantity->number, quantity->is_flag };
        if (stored->has_values)
            store_add_value(merge->store, 0, 0, 0, quantity->number, 0);
    }
}

/* The totals of one run, which follow each other in the result. */
struct run_totals {
    const struct run_total *first, *end;
    bool is_last;
};

/* Whatever a result does not divide among its runs goes to the last. */
static long double share_of(const struct result *result, struct run_totals run,
                            enum total_kind kind, const char *name, long double whole)
{
    if (isnan(whole))
        return NAN;
    if (!result->run_totals->len)
        return run.is_last ? whole : 0;
    for (const struct run_total *total = run.first; total < run.end; total++) {
        if (total->kind == kind && g_str_equal(total->name, name))
            return total->value;
    }
    return 0;
}

static struct provenance samples_if_last(struct provenance provenance, uint64_t samples,
                                         bool is_last)
{
    provenance.samples = is_last ? samples : 0;
    return provenance;
}

static void store_totals(struct merge *merge, const struct result *result, struct run_totals run)
{
    static const struct provenance partial = { ORIGIN_UNAVAILABLE,
                                               "not all the merged results have it" };
    for (guint i = 0; i < merge->quantities->len; i++) {
        struct quantity *it = &g_array_index(merge->quantities, struct quantity, i);
        const struct stored_quantity *stored = result_quantity(result, it->in_input);
        it->is_partial |= !it->in_input && it->is_defined;
        struct provenance values =
            samples_if_last(it->of_values, stored->value_provenance.samples, run.is_last);
        struct provenance total = samples_if_last(it->in_input ? stored->provenance : it->of_values,
                                                  stored->provenance.samples, run.is_last);
        store_quantity(merge->store, it->name, it->is_partial ? &partial : &values);
        store_set_total(merge->store, it->number,
                        share_of(result, run, TOTAL_OF_QUANTITY, it->name, stored->total),
                        it->is_partial ? &partial : &total);
    }
    for (guint i = 0; i < result->events->len; i++) {
        struct event_count event = g_array_index(result->events, struct event_count, i);
        event.value = share_of(result, run, TOTAL_OF_EVENT, event.name, event.value);
        event.provenance = samples_if_last(event.provenance, event.provenance.samples, run.is_last);
        store_add_event(merge->store, &event);
    }
}

/* ---- Runs. ---- */

static void store_remarks(struct merge *merge, const struct result *result)
{
    const struct result *first = merge->first->result;
    for (guint i = 0; i < result->settings->len; i++) {
        const struct stored_text *setting = &g_array_index(result->settings, struct stored_text, i);
        if (result == first)
            store_set_setting(merge->store, setting->name, setting->text);
        else if (g_strcmp0(result_find_setting(first, setting->name), setting->text) != 0)
            store_set_setting(merge->store, setting->name, "differs between the merged results");
    }
    for (guint i = 0; result == first && i < result->definitions->len; i++) {
        const struct stored_text *file = &g_array_index(result->definitions, struct stored_text, i);
        store_add_definitions(merge->store, file->name, file->text);
    }
    for (guint i = 0; i < result->findings->len; i++) {
        const struct finding *finding = &g_array_index(result->findings, struct finding, i);
        store_add_finding(merge->store, finding->id, finding->severity, "%s", finding->text);
    }
}

static void end_run(struct merge *merge, const struct result *result, const struct run *run)
{
    const struct result *first = merge->first->result;
    if (run->exit_status != result_run(first, 1)->exit_status)
        store_add_finding(merge->store, "repeats-differ", SEVERITY_WARNING,
                          "A run in %s ended with status %d, and one in %s with %d, so they may "
                          "have done different work.",
                          result->path, run->exit_status, first->path,
                          result_run(first, 1)->exit_status);
    if (run->rank >= 0 && !g_hash_table_add(merge->ranks, GINT_TO_POINTER(run->rank)))
        store_add_finding(merge->store, "rank-repeated", SEVERITY_NOTE,
                          "Rank %d ran more than once. Each rank's row has the sum of its runs.",
                          run->rank);
    store_end_run(merge->store, run);
}

/* A merge or a copy holds its runs under another name. Runs have no ID, so they are known by when
 * and where they began, and by figures that every merge keeps. */
static struct error *require_new(struct merge *merge, const struct result *result,
                                 const struct run *run, int pid, struct run_totals totals)
{
    g_autofree char *command = g_strjoinv(" ", (char **)run->command);
    g_autoptr(GString) identity = g_string_new(command);
    const struct stored_quantity *wall =
        result_quantity(result, result_find_quantity(result, "time.wall"));
    g_string_append_printf(identity, " %s %jd %d %d %.0Lf", run->host ?: "", (intmax_t)run->started,
                           run->rank, pid,
                           share_of(result, totals, TOTAL_OF_QUANTITY, "time.wall", wall->total));
    for (guint i = 0; i < result->events->len; i++) {
        const struct event_count *event = &g_array_index(result->events, struct event_count, i);
        g_string_append_printf(identity, " %.0Lf",
                               share_of(result, totals, TOTAL_OF_EVENT, event->name, event->value));
    }
    const char *holder = g_hash_table_lookup(merge->holders, identity->str);
    if (holder && !g_str_equal(holder, result->path))
        return error_create("leave one of them out, such as an earlier merge or a copy",
                            "%s and %s hold the same run, which would count twice", holder,
                            result->path);
    g_hash_table_insert(merge->holders, (void *)keep(merge, identity->str),
                        (void *)keep(merge, result->path));
    return NULL;
}

static struct error *add_result(struct merge *merge, struct result *result)
{
    TRY(require_alike(merge->first->result, result));
    g_autofree struct target_quantity *targets =
        g_new0(struct target_quantity, result->quantities->len);
    g_autofree uint32_t *processes = g_new0(uint32_t, result->processes->len);
    declare_quantities(merge, result, targets);
    store_remarks(merge, result);
    const struct run_total *all = (const struct run_total *)result->run_totals->data;
    for (guint run = 1, process = 1, total = 0; run < result->runs->len; run++) {
        struct run_totals totals = { .is_last = run + 1 == result->runs->len };
        int pid = 0;
        for (; process < result->processes->len &&
               (totals.is_last || result_process(result, process)->run <= run);
             process++) {
            struct process copy = *result_process(result, process);
            pid = pid ?: copy.pid;
            copy.parent = processes[copy.parent];
            processes[process] = store_add_process(merge->store, &copy);
        }
        if (totals.is_last)
            TRY(transfer_values(merge->transfer, result, processes, targets));
        for (; total < result->run_totals->len && all[total].run <= run; totals.end = &all[++total])
            totals.first = totals.first ?: &all[total];
        TRY(require_new(merge, result, result_run(result, run), pid, totals));
        store_totals(merge, result, totals);
        end_run(merge, result, result_run(result, run));
    }
    merge->result_count++;
    return NULL;
}

struct error *merge_results(const char *const *paths, struct store *store)
{
    SCOPED(summary) struct summary *first = NULL;
    TRY(summary_open(*paths, (const char *const[]){ NULL }, &first));
    SCOPED(transfer) struct transfer *transfer = transfer_create(store);
    g_autoptr(GArray) quantities = g_array_new(false, false, sizeof(struct quantity));
    g_autoptr(GHashTable) indexes = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) ranks = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) holders = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GStringChunk) strings = g_string_chunk_new(4096);
    struct merge merge = { store, first, transfer, quantities, indexes, ranks, holders, strings };
    store_begin_repeats(store, quantity_is_level, first->definitions);
    TRY(add_result(&merge, first->result));
    FOR_EACH_NAME (path, paths + 1) {
        SCOPED(result) struct result *result = NULL;
        TRY(result_open(path, &result));
        TRY(add_result(&merge, result));
    }
    return NULL;
}
