#include "sources/hardware/readouts.h"

#include "base/clock.h"
#include "base/containers.h"
#include "base/text.h"
#include "store/lifecycle.h"

#include <math.h>

static struct estimate unavailable(const char *reason)
{
    return (struct estimate){ NAN, { ORIGIN_UNAVAILABLE, reason } };
}

static const struct tally *tally_at(const GArray *tallies, guint index)
{
    return &g_array_index(tallies, struct tally, index);
}

/* Returns why there is no value, or NULL. Lowers *share to that of the input that ran least. */
static const char *evaluate_part(const struct selection *selection, const struct part *part,
                                 const GArray *tallies, double *share, long double *ret)
{
    g_autofree double *counts = g_new(double, part->inputs->len);
    bool has_run = false;
    for (guint i = 0; i < part->inputs->len; i++) {
        guint index = g_array_index(part->inputs, guint, i);
        const struct tally *tally = tally_at(tallies, index);
        if (tally->failure)
            return tally->failure;
        if (!tally->was_opened)
            return "the run ended before it was counted";
        *ret = counter_scale(tally->value, tally->possible_ns, tally->running_ns);
        if (isnan(*ret))
            return "its group never got the counters: the run was short, or other events hold "
                   "them; --passes gives each group a run";
        if (tally->running_ns < tally->possible_ns)
            *share = fmin(*share, (double)tally->running_ns / (double)tally->possible_ns);
        has_run |= tally->running_ns;
        counts[i] = (double)*ret;
        if (!part->recipe)
            *ret *= selection_wanted(selection, index)->event.scale ?: 1;
    }
    if (part->recipe)
        *ret = has_run ? recipe_evaluate(part->recipe, counts) : 0;
    if (*ret < 0)
        return "its events contradict each other: their difference is negative";
    return isnan(*ret) ? "an event that its formula divides by was 0" : NULL;
}

static bool ran_on(const struct selection *selection, const GArray *tallies, unsigned core)
{
    return selection->anchors[core] < 0 || tally_at(tallies, selection->anchors[core])->running_ns;
}

struct estimate readout_estimate(struct selection *selection, const struct readout *readout,
                                 const GArray *tallies)
{
    if (readout->reason)
        return unavailable(readout->reason);
    const struct processor *processor = selection->processor;
    const char *note = readout->note, *first_reason = NULL;
    int giver = -1, lacker = -1;
    long double sum = 0;
    double share = 1;
    for (unsigned i = 0; i < (readout->is_coreless ? 1 : processor->core_count); i++) {
        const struct part *part = &readout->parts[i];
        long double value = 0;
        const char *reason =
            part->inputs ? evaluate_part(selection, part, tallies, &share, &value) : NULL;
        if (reason)
            return unavailable(reason);
        first_reason = first_reason ?: part->reason;
        giver = part->inputs ? (int)i : giver;
        lacker = part->reason && ran_on(selection, tallies, i) ? (int)i : lacker;
        note = note ?: part->recipe ? part->recipe->note : NULL;
        sum += value;
    }
    if (giver < 0)
        return unavailable(first_reason ?: "this machine does not have its type of core");
    if (lacker >= 0)
        return unavailable(
            text_keep(selection->strings,
                      "part of the run was on %s cores, which cannot count it; add --pin %s",
                      processor->cores[lacker]->title, processor->cores[giver]->cpus ?: "CPUS"));
    const struct part *first = &readout->parts[giver];
    bool is_software =
        selection_wanted(selection, g_array_index(first->inputs, guint, 0))->event.kind ==
        EVENT_SOFTWARE;
    enum origin origin = share < 1 ? ORIGIN_SCALED : is_software ? ORIGIN_OS : ORIGIN_HARDWARE;
    return (struct estimate){ share < 1 || first->recipe ? roundl(sum) : sum,
                              { origin, note, 100 * share } };
}

/* perf's own clocks, and switches where only root may count them. */
static bool find_in_outcome(const struct event *event, const struct outcome *outcome,
                            long double *ret)
{
    const struct rusage *usage = &outcome->usage;
    bool is_tool = event->kind == EVENT_TOOL;
    if (is_tool && g_str_equal(event->name, "duration_time")) {
        *ret = outcome->wall_ns;
        return true;
    }
    if (is_tool) {
        struct timeval time =
            g_str_equal(event->name, "user_time") ? usage->ru_utime : usage->ru_stime;
        *ret = timeval_ns(time);
        return !outcome->lacks_usage;
    }
    *ret = usage->ru_nvcsw + usage->ru_nivcsw;
    return event->type == PERF_TYPE_SOFTWARE && event->config == PERF_COUNT_SW_CONTEXT_SWITCHES &&
           !outcome->is_attached;
}

static void store_event(struct selection *selection, const struct readout *readout,
                        const GArray *tallies, const struct outcome *outcome, const char *caveat,
                        struct store *store)
{
    struct estimate estimate = readout_estimate(selection, readout, tallies);
    const GArray *inputs = readout->is_coreless ? readout->parts[0].inputs : NULL;
    const struct event *event =
        inputs ? &selection_wanted(selection, g_array_index(inputs, guint, 0))->event : NULL;
    long double value;
    if (event && isnan(estimate.value) && find_in_outcome(event, outcome, &value))
        estimate = (struct estimate){ value, { ORIGIN_OS } };
    estimate.provenance.note = estimate.provenance.note ?: caveat;
    store_add_event(store,
                    &(struct event_count){ readout->name, estimate.value, estimate.provenance });
}

/* The user's events may add up to quantities that the measurement does not name. */
static void derive_quantities(struct selection *selection, unsigned core)
{
    const struct core *own = selection->processor->cores[core];
    g_autoptr(GArray) events = g_array_new(false, false, sizeof(struct event));
    g_autoptr(GArray) indexes = g_array_new(false, false, sizeof(guint));
    struct event plain = selection_scoped(selection, (struct event){ 0 });
    for (guint i = 0; i < selection->wanted->len; i++) {
        const struct event *event = &selection_wanted(selection, i)->event;
        if (event->core == own && !event_is_placeholder(event) &&
            event->exclude_user == plain.exclude_user &&
            event->exclude_kernel == plain.exclude_kernel) {
            g_array_append_val(events, *event);
            g_array_append_val(indexes, i);
        }
    }
    g_autoptr(GArray) found = recipes_from_events(own, (const void *)events->data, events->len);
    for (guint i = 0; i < found->len; i++) {
        const struct derivation *derivation = &g_array_index(found, struct derivation, i);
        const char *name = derivation->recipe->quantity;
        if (recipe_find(own, name)->reason)
            continue;
        if (!selection_find_quantity(selection, name)) {
            struct readout added = { name };
            for (unsigned other = 0; other < selection->processor->core_count; other++)
                added.parts[other].reason = "its events were not counted on every type of core";
            g_array_append_val(selection->readouts, added);
        }
        struct readout *readout = selection_find_quantity(selection, name);
        if (readout->parts[core].inputs || readout->reason)
            continue;
        readout->parts[core] =
            (struct part){ NULL, derivation->recipe, g_array_new(false, false, sizeof(guint)) };
        for (unsigned j = 0; j < derivation->recipe->term_count; j++)
            g_array_append_vals(readout->parts[core].inputs,
                                &g_array_index(indexes, guint, derivation->inputs[j]), 1);
    }
}

static void store_parted(const struct selection *selection, struct store *store)
{
    SCOPED(names) struct names parted = { 0 };
    for (guint i = 0; i < selection->readouts->len; i++) {
        const struct readout *readout = selection_readout(selection, i);
        for (const struct part *part = readout->parts; part < readout->parts + MAX_CORE_TYPES;
             part++) {
            if (part->inputs &&
                selection_wanted(selection, g_array_index(part->inputs, guint, 0))->is_parted)
                names_add_once(&parted, readout->name);
        }
    }
    g_autofree char *list = g_strjoinv(", ", (char **)names_of(parted));
    if (*list)
        store_add_finding(store, "group-parted", SEVERITY_WARNING,
                          "The counters cannot hold these at once, so they were counted at "
                          "different times and need not agree: %s.",
                          list);
}

void readouts_store(struct selection *selection, const GArray *tallies,
                    const struct outcome *outcome, const char *caveat, struct store *store)
{
    store_parted(selection, store);
    for (unsigned core = 0; *selection->request->events && !selection->core_refusal &&
                            core < selection->processor->core_count;
         core++)
        derive_quantities(selection, core);
    for (guint i = 0; i < selection->readouts->len; i++) {
        const struct readout *readout = selection_readout(selection, i);
        if (readout->is_event) {
            store_event(selection, readout, tallies, outcome, caveat, store);
            continue;
        }
        struct estimate estimate = readout_estimate(selection, readout, tallies);
        store_set_total(store, store_quantity(store, readout->name, &estimate.provenance),
                        estimate.value, &estimate.provenance);
    }
}

/* An event that got no counter in an interval is taken to have kept the run's mean rate. */
static GArray *difference(const GArray *now, const GArray *before, const GArray *last)
{
    GArray *tallies = g_array_copy((GArray *)now);
    for (guint i = 0; i < tallies->len; i++) {
        struct tally *tally = &g_array_index(tallies, struct tally, i);
        const struct tally *earlier = before ? tally_at(before, i) : &(struct tally){ 0 };
        tally->value -= MIN(tally->value, earlier->value);
        tally->running_ns -= MIN(tally->running_ns, earlier->running_ns);
        tally->possible_ns -= MIN(tally->possible_ns, earlier->possible_ns);
        if (!tally->running_ns && tally->possible_ns && tally_at(last, i)->running_ns) {
            tally->value = (uint64_t)((long double)tally_at(last, i)->value * tally->possible_ns /
                                      tally_at(last, i)->running_ns);
            tally->running_ns = tally->possible_ns;
        }
    }
    return tallies;
}

void readouts_store_intervals(struct selection *selection, const GPtrArray *readings,
                              struct store *store)
{
    const GArray *last = readings->pdata[readings->len - 1];
    for (guint i = 0; i < selection->readouts->len; i++) {
        const struct readout *readout = selection_readout(selection, i);
        struct estimate whole = readout_estimate(selection, readout, last);
        if (isnan(whole.value))
            continue;
        g_autofree char *name =
            g_strconcat(readout->is_event ? EVENT_COLUMN_PREFIX : "", readout->name, NULL);
        uint32_t quantity = store_quantity(store, name, &whole.provenance);
        uint64_t sum = 0;
        for (guint j = 0; j < readings->len; j++) {
            g_autoptr(GArray) tallies =
                difference(readings->pdata[j], j ? readings->pdata[j - 1] : NULL, last);
            uint64_t value =
                (uint64_t)fmaxl(0, readout_estimate(selection, readout, tallies).value);
            store_add_value(store,
                            intervals_scope(selection->request->intervals, j, (struct scope){ 0 }),
                            0, 0, quantity, value);
            sum += value;
        }
        store_set_total(store, quantity, sum, &whole.provenance);
    }
}
