#include "sources/hardware/hardware.h"

#include "counters/host.h"
#include "sources/hardware/region_counts.h"

struct side_counts {
    struct selection *selection;
    struct counting *counting;
    const char *caveat;
    struct region_counts *regions;
    GPtrArray *readings;      /* tallies at the end of each interval */
    struct request *narrowed; /* or NULL */
};

struct error *hardware_check_events(const struct request *request)
{
    SCOPED(selection) struct selection *selection = NULL;
    return *request->events ? selection_create(request, false, NULL, &selection) : NULL;
}

static void start(void *context, struct launch *launch)
{
    counting_start(((struct side_counts *)context)->counting, launch, 0);
}

static void read_interval(void *context, uint32_t interval)
{
    (void)interval;
    struct side_counts *counts = context;
    g_ptr_array_add(counts->readings, counting_read(counts->counting));
}

struct error *side_counts_create(const struct request *request, bool takes_quantities,
                                 const char *caveat, struct side_counts **ret)
{
    const char *refusal = "under the engine it would count the translator's work; add --hardware";
    struct selection *selection;
    TRY(selection_create(request, takes_quantities, caveat ? refusal : NULL, &selection));
    struct region_counts *regions = region_counts_arrange(selection);
    *ret = g_new(struct side_counts, 1);
    **ret = (struct side_counts){ selection, counting_create(selection), caveat, regions,
                                  g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref) };
    if (request->intervals)
        intervals_read_beside(request->intervals, read_interval, *ret);
    launch_notify_next(start, *ret);
    return NULL;
}

struct error *side_counts_create_for(const struct request *request, const char *const *quantities,
                                     struct side_counts **ret)
{
    static const char *const none[] = { NULL };
    g_autofree struct request *narrowed = g_memdup2(request, sizeof(*request));
    narrowed->useful = quantities;
    narrowed->countable = narrowed->tabled = none;
    narrowed->formulas = NULL;
    narrowed->wants_data = false;
    TRY(side_counts_create(narrowed, true, NULL, ret));
    (*ret)->narrowed = g_steal_pointer(&narrowed);
    return NULL;
}

void side_counts_store(struct side_counts *counts, const struct outcome *outcome,
                       struct store *store)
{
    counting_stop(counts->counting);
    GArray *tallies = counting_read(counts->counting);
    g_ptr_array_add(counts->readings, tallies);
    if (!counts->narrowed)
        hardware_store_scope(counts->selection->request, store);
    region_counts_amend(counts->regions, tallies);
    readouts_store(counts->selection, tallies, outcome, counts->caveat, store);
    region_counts_store(counts->regions, tallies, store);
    if (counts->selection->request->intervals)
        readouts_store_intervals(counts->selection, counts->readings, store);
}

void side_counts_destroy(struct side_counts *counts)
{
    if (!counts)
        return;
    launch_notify_next(NULL, NULL);
    region_counts_destroy(counts->regions);
    counting_destroy(counts->counting);
    selection_destroy(counts->selection);
    g_ptr_array_unref(counts->readings);
    g_free(counts->narrowed);
    g_free(counts);
}

void hardware_store_scope(const struct request *request, struct store *store)
{
    static const char *const modes[] = { "user", "user", "kernel", "user and kernel" };
    store_set_setting(store, "mode", modes[request->mode]);
    if (request->whole_system)
        store_set_setting(store, "scope", "whole system");
}

char *hardware_absence(void)
{
    struct obstacle obstacle = obstacle_to_hardware_events();
    return obstacle.kind
               ? obstacle_text(obstacle)
               : g_strdup("needs hardware counters, which this run did not read; add --hardware");
}
