#include "analysis/rules/inquiry.h"

#include "analysis/call_graph.h"
#include "analysis/repeats.h"
#include "analysis/rules/peers.h"

#include <math.h>

#define LEAST_SECONDS 0.001
#define MOST_SAVED 0.9 /* of the time that bounds a gain: the work itself remains */

enum {
    ROWS_CONSIDERED = 24
};

static guint rows_considered(const struct rule *rule)
{
    return MAX(ROWS_CONSIDERED, rule->limit);
}

static void forget_rule(struct inquiry *inquiry)
{
    g_clear_pointer(&inquiry->callers, caller_grouping_destroy);
    g_clear_pointer(&inquiry->foci, foci_destroy);
    g_clear_pointer(&inquiry->inclusive, foci_destroy);
    g_clear_pointer(&inquiry->executions, foci_destroy);
    g_clear_pointer(&inquiry->cpu_times, foci_destroy);
    g_clear_pointer(&inquiry->works, g_hash_table_unref);
}

unsigned inquiry_runs_in_row(const struct inquiry *inquiry)
{
    return inquiry->grouping->is_within_run ? 1 : inquiry->summary->repeats;
}

/* How many rows stand for the same thing, each in its own repeat. */
static unsigned copies_of_row(const struct inquiry *inquiry)
{
    return inquiry->summary->repeats / inquiry_runs_in_row(inquiry);
}

void release_inquiry(struct inquiry *inquiry)
{
    forget_rule(inquiry);
    locator_destroy(inquiry->locator);
}

bool inquiry_begin(struct inquiry *inquiry, const struct rule *rule)
{
    forget_rule(inquiry);
    inquiry->rule = rule;
    return !rule->weight || weight_find(inquiry->summary->result, rule->weight);
}

/* A row's gain is only roughly its part of the total's, so the bar is lower here. */
static bool may_be_enough(const struct inquiry *inquiry, double gain)
{
    return isnan(gain) || inquiry_weigh(inquiry, NULL, 2 * gain).is_enough;
}

static struct error *choose_grouping(struct inquiry *inquiry)
{
    const struct rule *rule = inquiry->rule;
    if (rule->callees) {
        inquiry->callers = caller_grouping_create(inquiry->locator, rule->callees);
        inquiry->grouping = &inquiry->callers->grouping;
        return NULL;
    }
    TRY(grouping_find(rule->each, &inquiry->grouping));
    if (rule->weight && (inquiry->grouping->steps || inquiry->grouping->fold))
        return error_create("leave out its weight", "rows by %s cannot be weighed", rule->each);
    return NULL;
}

/* Most rules end here, and rows take less time than foci, or none if a table has had them. */
static struct error *weigh_heaviest_row(const struct inquiry *inquiry, uint32_t weight,
                                        long double *ret)
{
    const char *name = result_quantity(inquiry->summary->result, weight)->name;
    *ret = INFINITY;
    if (!summary_figure(inquiry->summary, name))
        return NULL;
    SCOPED(breakdown) struct breakdown *rows = NULL;
    TRY(breakdown_create_unranked(inquiry->summary, inquiry->grouping,
                                  (const char *const[]){ name, NULL }, NULL, &rows));
    if (rows->columns->len)
        *ret = 0;
    for (guint i = 0; i < rows->rows->len; i++) {
        const struct row *row = rows->rows->pdata[i];
        if (row->key.owner)
            *ret = fmaxl(*ret, row->rank * quantity_divisor(breakdown_column(rows, 0)->definition));
    }
    return NULL;
}

struct error *inquiry_find_rows(struct inquiry *inquiry, double total_gain, bool *ret)
{
    const struct rule *rule = inquiry->rule;
    struct result *result = inquiry->summary->result;
    *ret = may_be_enough(inquiry, total_gain);
    if (!*ret)
        return NULL;
    if (!inquiry->locator)
        TRY(locator_create(result, inquiry->lines, &inquiry->locator));
    TRY(error_at(rule->file, rule->line, choose_grouping(inquiry)));
    if (!rule->weight)
        return NULL;
    uint32_t weight = weight_find(result, rule->weight);
    uint32_t minus = weight_find(result, rule->minus ?: "");
    long double total = result_quantity(result, weight)->total -
                        (minus ? result_quantity(result, minus)->total : 0);
    total /= copies_of_row(inquiry);
    long double heaviest;
    TRY(weigh_heaviest_row(inquiry, weight, &heaviest));
    *ret = may_be_enough(inquiry, total_gain * (double)(heaviest / total));
    if (!*ret)
        return NULL;
    inquiry->works = peers_create_works();
    /* Threads are compared with all their peers. */
    guint limit = inquiry->grouping->is_by_code ? rows_considered(rule) : 0;
    TRY(foci_collect(result, inquiry->grouping, (struct weighing){ weight, minus, limit },
                     &inquiry->foci));
    const GPtrArray *all = inquiry->foci->all;
    *ret = all->len &&
           may_be_enough(inquiry, total_gain * (double)((struct focus *)all->pdata[0])->weight /
                                      (double)total);
    if (*ret && rule->callees && result_has_call_graph(result))
        TRY(foci_collect(
            result, inquiry->grouping,
            (struct weighing){ result_find_quantity(result, "instructions" CALLEE_SUFFIX) },
            &inquiry->inclusive));
    uint32_t instructions = weight_find(result, "instructions");
    if (*ret && instructions && strcasestr(rule->when, "row.per_execution"))
        TRY(foci_collect(result, inquiry->grouping, (struct weighing){ instructions },
                         &inquiry->executions));
    uint32_t cpu_time = weight_find(result, "time.cpu");
    if (*ret && cpu_time && strcasestr(rule->when, "row.working_threads")) {
        TRY(grouping_find("thread", &inquiry->by_thread));
        TRY(foci_collect(result, inquiry->by_thread, (struct weighing){ cpu_time },
                         &inquiry->cpu_times));
    }
    return NULL;
}

bool inquiry_admits(const struct inquiry *inquiry, const struct row *row)
{
    const struct result *result = inquiry->summary->result;
    if (copies_of_row(inquiry) > 1 &&
        !run_is_in_first_repeat(
            result, result_process(result, result_process_in(result, row->place.scope))->run))
        return false;
    if (!inquiry->foci)
        return true;
    const struct focus *focus = foci_find(inquiry->foci, &row->key);
    return focus && focus->rank / copies_of_row(inquiry) < rows_considered(inquiry->rule);
}

struct worth inquiry_weigh(const struct inquiry *inquiry, const struct row *row, double gain)
{
    const struct dossier *dossier = inquiry->dossier;
    const struct rule *rule = inquiry->rule;
    bool has_bar = rule->least > 0 && !inquiry->wants_all;
    struct worth worth = { NAN, NAN, NAN, !has_bar };
    if (isnan(gain))
        return worth;
    double run = rule->bound == BOUND_WALL ? dossier->wall_seconds : dossier->cpu_seconds;
    /* A run cannot be shorter than what it loses, nor longer than it was under the engine. */
    double estimate = fmax(dossier->estimated_seconds, gain / MOST_SAVED);
    run = dossier->is_timed ? run : fmin(estimate, dossier->most_seconds);
    if (rule->bound == BOUND_FUNCTIONS && row)
        worth.profiled_seconds = inquiry_number(inquiry, row, FACT_ROW_SECONDS);
    /* Where the code is slower than the counts explain, so is what it loses. */
    if (rule->bound == BOUND_FUNCTIONS && dossier->is_timed && !isnan(dossier->estimated_seconds))
        gain *=
            fmax(1, fmin(worth.profiled_seconds, dossier_total(dossier, "time.user")) / estimate);
    worth.seconds = fmin(fmax(gain, 0), MOST_SAVED * fmin(run, worth.profiled_seconds));
    worth.percent = run > 0 ? 100 * worth.seconds / run : NAN;
    worth.is_enough |= worth.seconds >= LEAST_SECONDS && !(worth.percent < rule->least);
    return worth;
}

/* Without a weight, a row's only known place is any one of its own. */
struct location inquiry_locate(const struct inquiry *inquiry, const struct row *row)
{
    if (!row || !inquiry->locator)
        return (struct location){ 0 };
    if (inquiry->foci)
        return inquiry_locate_focus(inquiry, foci_find(inquiry->foci, &row->key));
    const struct grouping *grouping = inquiry->grouping;
    bool is_data = grouping->label_kind == LABEL_DATA;
    struct spot spot = { { .scope = is_data ? row->place.scope : 0 }, 1 };
    bool has_line =
        g_str_equal(grouping->name, "line") || g_str_equal(grouping->name, "instruction");
    if (has_line || g_str_equal(grouping->name, "function")) {
        spot.place.module = row->place.module;
        spot.place.address = row->place.address;
    }
    g_autoptr(GArray) spots = g_array_new(false, false, sizeof(spot));
    struct location location = locator_locate(
        inquiry->locator, &(struct focus){ .spots = g_array_append_val(spots, spot) });
    if (!has_line && location.holder) {
        g_free(location.function);
        location.function = g_steal_pointer(&location.holder);
    }
    if (!has_line) {
        g_clear_pointer(&location.file, g_free);
        location.line = 0;
    }
    return location;
}

double inquiry_borrow(const struct inquiry *inquiry, const struct breakdown *rows,
                      const struct row *row, const char *quantity)
{
    if (inquiry->dossier->summaries->len == 1 || (row && inquiry->callers))
        return NAN;
    if (!row)
        return dossier_total(inquiry->dossier, quantity);
    SCOPED(description) struct description it = breakdown_describe(rows, row, DEMANGLE_NAME);
    return dossier_row(inquiry->dossier, rows->grouping, &it, quantity);
}
