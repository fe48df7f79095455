/* The values of the facts that only advice has. */
#include "analysis/rules/inquiry.h"

#include "analysis/rules/peers.h"
#include "analysis/rules/roles.h"

#include <math.h>

enum {
    SPOTS_PROFILED = 64,
    LEAST_THREAD_NS = 1000000,
};

/* A rule that asks about one of these is about the instructions that have it. */
struct location inquiry_locate_focus(const struct inquiry *inquiry, const struct focus *focus)
{
    g_autoptr(GArray) spots = g_array_new(false, false, sizeof(struct spot));
    if (strcasestr(inquiry->rule->when, "row.chased_percent"))
        percent_in_role(inquiry->locator, focus, FACT_ROW_CHASED, spots);
    struct location location =
        locator_locate(inquiry->locator, spots->len ? &(struct focus){ .spots = spots } : focus);
    if (strcasestr(inquiry->rule->when, "row.dividing_percent") &&
        percent_in_role(inquiry->locator, focus, FACT_ROW_DIVIDING, g_array_set_size(spots, 0)) > 0)
        locator_move_to_line(inquiry->locator, g_array_index(spots, struct spot, 0).place,
                             &location);
    return location;
}

static double profiled_seconds(const struct inquiry *inquiry, const struct focus *focus)
{
    const struct grouping *by_function = inquiry->locator->by_function;
    struct row_key seen[SPOTS_PROFILED];
    double sum = 0;
    for (guint i = 0; i < MIN(focus->spots->len, SPOTS_PROFILED); i++) {
        struct site site = { by_function, inquiry->summary->result, focus_spot(focus, i)->place,
                             .detail = DEMANGLE_NAME };
        by_function->locate(&site, &site.key);
        seen[i] = site.key;
        guint first = 0;
        while (!row_key_equal(&seen[first], &site.key))
            first++;
        if (first < i || !site.key.owner ||
            focus_spot(focus, i)->weight < focus_spot(focus, 0)->weight / 100)
            continue;
        SCOPED(description) struct description function = { 0 };
        by_function->describe(&site, &function);
        sum += dossier_row(inquiry->dossier, by_function, &function, "time.cpu");
    }
    return sum;
}

static double percent_in_modules(const bool *modules, const struct focus *focus)
{
    uint64_t part = 0;
    for (guint i = 0; i < focus->spots->len; i++) {
        const struct spot *spot = focus_spot(focus, i);
        part += modules[spot->place.module] ? spot->weight : 0;
    }
    return 100.0 * (double)part / (double)focus->weight;
}

/* In all threads and on all data. The spots after FOCUS_SPOTS are no single instructions. */
static double weight_of_instruction(const struct focus *focus, struct place place)
{
    uint64_t weight = 0;
    for (guint i = 0; focus && i < MIN(focus->spots->len, FOCUS_SPOTS); i++) {
        const struct spot *spot = focus_spot(focus, i);
        if (spot->place.module == place.module && spot->place.address == place.address)
            weight += spot->weight;
    }
    return weight ? (double)weight : NAN;
}

static double weight_per_execution(const struct inquiry *inquiry, const struct focus *focus)
{
    struct place heaviest = focus_spot(focus, 0)->place;
    const struct focus *executed =
        inquiry->executions ? foci_find(inquiry->executions, &focus->key) : NULL;
    return weight_of_instruction(focus, heaviest) / weight_of_instruction(executed, heaviest);
}

static double count_working_threads(const struct inquiry *inquiry, const struct focus *focus)
{
    if (!inquiry->cpu_times || !inquiry->cpu_times->all->len)
        return NAN;
    const struct focus *busiest = inquiry->cpu_times->all->pdata[0];
    uint64_t least = MAX(LEAST_THREAD_NS, busiest->weight / 100 * LEAST_THREAD_PERCENT);
    g_autoptr(GHashTable) working = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < focus->spots->len; i++) {
        struct site site = { inquiry->by_thread, inquiry->summary->result,
                             focus_spot(focus, i)->place };
        inquiry->by_thread->locate(&site, &site.key);
        const struct focus *thread = foci_find(inquiry->cpu_times, &site.key);
        if (thread && thread->weight >= least)
            g_hash_table_add(working, (void *)thread);
    }
    return (double)g_hash_table_size(working) / inquiry_runs_in_row(inquiry);
}

static double row_fact(const struct inquiry *inquiry, const struct row *row,
                       const struct focus *focus, enum fact fact)
{
    switch (fact) {
    case FACT_ROW_SECONDS:
        return profiled_seconds(inquiry, focus);
    case FACT_ROW_LOOPED:
    case FACT_ROW_CHASED:
    case FACT_ROW_RECURRENT:
    case FACT_ROW_DIVIDING:
        return percent_in_role(inquiry->locator, focus, fact, NULL);
    case FACT_ROW_PER_EXECUTION:
        return weight_per_execution(inquiry, focus);
    case FACT_ROW_WORKERS:
        return count_working_threads(inquiry, focus);
    case FACT_ROW_SPINNING:
        return percent_in_modules(inquiry->locator->is_spinning, focus);
    case FACT_ROW_KERNEL:
        return percent_in_modules(inquiry->locator->is_kernel, focus);
    case FACT_ROW_IS_OWN: {
        SCOPED(location) struct location location = inquiry_locate(inquiry, row);
        return location.is_own;
    }
    case FACT_ROW_DATA_SIZE: {
        const struct result *result = inquiry->summary->result;
        const struct scope *scope = result_scope(result, focus_spot(focus, 0)->place.scope);
        uint64_t size = result_label(result, scope->labels[LABEL_DATA])->size;
        return size ? (double)size : NAN;
    }
    case FACT_ROW_INCLUSIVE: {
        const struct focus *below =
            inquiry->inclusive ? foci_find(inquiry->inclusive, &row->key) : NULL;
        return below ? (double)below->weight / inquiry_runs_in_row(inquiry) : NAN;
    }
    default:
        return peer_fact(inquiry, focus, fact);
    }
}

double inquiry_number(const struct inquiry *inquiry, const struct row *row, enum fact fact)
{
    if (fact == FACT_RUN_SECONDS)
        return inquiry->dossier->cpu_seconds;
    if (fact == FACT_RUN_CLOCK)
        return inquiry->dossier->clock_rate;
    if (fact == FACT_RUN_THREADS)
        return (inquiry->summary->result->threads->len - 1.0) / inquiry->summary->repeats;
    if (fact == FACT_RUN_PROCESSES)
        return (inquiry->summary->result->processes->len - 1.0) / inquiry->summary->repeats;
    if (fact == FACT_PEERS_EXCESS && inquiry->summary->result->threads->len <= 2)
        return 0; /* which spares a look at the rows of a single thread */
    const struct focus *focus = row && inquiry->foci ? foci_find(inquiry->foci, &row->key) : NULL;
    return focus ? row_fact(inquiry, row, focus, fact) : NAN;
}

char *inquiry_text(const struct inquiry *inquiry, const struct row *row, enum fact fact)
{
    if (fact == FACT_CALLEE) {
        const struct focus *focus =
            row && inquiry->callers ? foci_find(inquiry->foci, &row->key) : NULL;
        return focus ? caller_grouping_callee(inquiry->callers, focus_spot(focus, 0)->place) : NULL;
    }
    SCOPED(location) struct location location = inquiry_locate(inquiry, row);
    return g_strdup(fact == FACT_DATA ? location.data : location.function);
}
