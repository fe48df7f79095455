/* The values of the facts that only advice has. */
#include "analysis/rules/inquiry.h"

#include "isa/loops.h"
#include "symbols/binary.h"
#include "symbols/frame_rules.h"

#include <math.h>

enum {
    INSTRUCTIONS_STUDIED = 16,
    SPOTS_PROFILED = 64
};

/* False without the binary. */
static bool find_role(struct locator *locator, struct place place, struct loop_role *ret)
{
    struct binary *binary =
        place.module ? originals_program(&locator->originals, place.module)->binary : NULL;
    struct function_range range;
    if (!binary || !binary_find_function(binary, place.address, &range) ||
        range.start > place.address)
        return false;
    const uint8_t *code = binary_bytes(binary, range.start, range.end - range.start);
    if (code)
        *ret = loop_role_of(code, range.end - range.start, place.address - range.start);
    return code != NULL;
}

/* The percentage of the weight, among the heaviest instructions. `spots`, unless it is NULL, gets
 * those that have the role. */
static double percent_in_role(struct locator *locator, const struct focus *focus, enum fact fact,
                              GArray *spots)
{
    double all = 0, part = 0;
    for (guint i = 0; i < MIN(focus->spots->len, INSTRUCTIONS_STUDIED); i++) {
        const struct spot *spot = focus_spot(focus, i);
        struct loop_role role;
        if (!find_role(locator, spot->place, &role))
            continue;
        all += (double)spot->weight;
        if (!(fact == FACT_ROW_CHASED      ? role.is_chased
              : fact == FACT_ROW_RECURRENT ? role.is_recurrent
                                           : role.is_in_loop))
            continue;
        part += (double)spot->weight;
        if (spots)
            g_array_append_vals(spots, spot, 1);
    }
    return all ? 100 * part / all : NAN;
}

struct location inquiry_locate_focus(const struct inquiry *inquiry, const struct focus *focus)
{
    g_autoptr(GArray) chased = g_array_new(false, false, sizeof(struct spot));
    if (strcasestr(inquiry->rule->when, "row.chased_percent"))
        percent_in_role(inquiry->locator, focus, FACT_ROW_CHASED, chased);
    return locator_locate(inquiry->locator,
                          chased->len ? &(struct focus){ .spots = chased } : focus);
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

static double percent_in_runtimes(const struct locator *locator, const struct focus *focus)
{
    uint64_t part = 0;
    for (guint i = 0; i < focus->spots->len; i++) {
        const struct spot *spot = focus_spot(focus, i);
        part += locator->is_spinning[spot->place.module] ? spot->weight : 0;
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

/* ---- Peers: rows that run the same function as this one does most. ---- */

static bool are_of_one_job(const struct result *result, struct place a, struct place b)
{
    uint32_t own = result_process_in(result, a.scope);
    uint32_t other = result_process_in(result, b.scope);
    return own == other || (result_run(result, result_process(result, own)->run)->rank >= 0 &&
                            result_run(result, result_process(result, other)->run)->rank >= 0);
}

/* The weight outside runtimes that spin; 0 unless some of it is in `function`. */
static double work_of(const struct locator *locator, const struct focus *focus, uint32_t module,
                      const struct span *function)
{
    uint64_t work = 0;
    bool is_peer = false;
    for (guint i = 0; i < focus->spots->len; i++) {
        const struct spot *spot = focus_spot(focus, i);
        work += locator->is_spinning[spot->place.module] ? 0 : spot->weight;
        is_peer |= spot->place.module == module && spot->place.address >= function->start &&
                   spot->place.address < function->end;
    }
    return is_peer ? (double)work : 0;
}

static double peer_fact(const struct inquiry *inquiry, const struct focus *focus, enum fact fact)
{
    const struct locator *locator = inquiry->locator;
    guint first = 0;
    while (first < focus->spots->len &&
           (locator->is_spinning[focus_spot(focus, first)->place.module] ||
            locator->is_kernel[focus_spot(focus, first)->place.module]))
        first++;
    if (first == focus->spots->len)
        return NAN;
    struct place place = focus_spot(focus, first)->place;
    struct span function;
    if (!result_find_function(locator->result, place.module, place.address, &function))
        return NAN;
    double own = work_of(locator, focus, place.module, &function), sum = 0, count = 0;
    for (guint i = 0; i < inquiry->foci->all->len; i++) {
        const struct focus *other = inquiry->foci->all->pdata[i];
        double work = are_of_one_job(locator->result, place, focus_spot(other, 0)->place)
                          ? work_of(locator, other, place.module, &function)
                          : 0;
        sum += work;
        count += work > 0;
    }
    return fact == FACT_PEERS_COUNT ? count : own ? 100 * (1 - sum / count / own) : NAN;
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
        return percent_in_role(inquiry->locator, focus, fact, NULL);
    case FACT_ROW_PER_EXECUTION:
        return weight_per_execution(inquiry, focus);
    case FACT_ROW_SPINNING:
        return percent_in_runtimes(inquiry->locator, focus);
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
        return below ? (double)below->weight : NAN;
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
        return inquiry->summary->result->threads->len - 1;
    if (fact == FACT_RUN_PROCESSES)
        return inquiry->summary->result->processes->len - 1;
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
