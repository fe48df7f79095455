#include "sources/hardware/hardware.h"

#include "counters/host.h"
#include "sources/hardware/region_counts.h"

struct side_counts {
    struct selection *selection;
    struct counting *counting;
    const char *caveat;
    struct region_counts *regions;
};

struct error *hardware_check_events(const struct request *request)
{
    SCOPED(selection) struct selection *selection = NULL;
    return *request->events ? selection_create(request, false, NULL, &selection) : NULL;
}

static void start(void *context, const struct launch *launch)
{
    counting_start(((struct side_counts *)context)->counting, launch, 0);
}

struct error *side_counts_create(const struct request *request, bool takes_quantities,
                                 const char *caveat, struct side_counts **ret)
{
    const char *refusal = "under the engine it would count the translator's work; add --hardware";
    struct selection *selection;
    TRY(selection_create(request, takes_quantities, caveat ? refusal : NULL, &selection));
    struct region_counts *regions = region_counts_arrange(selection);
    *ret = g_new(struct side_counts, 1);
    **ret = (struct side_counts){ selection, counting_create(selection), caveat, regions };
    launch_notify_next(start, *ret);
    return NULL;
}

void side_counts_store(struct side_counts *counts, const struct outcome *outcome,
                       struct store *store)
{
    counting_stop(counts->counting);
    g_autoptr(GArray) tallies = counting_read(counts->counting);
    hardware_store_scope(counts->selection->request, store);
    region_counts_amend(counts->regions, tallies);
    readouts_store(counts->selection, tallies, outcome, counts->caveat, store);
    region_counts_store(counts->regions, tallies, store);
}

void side_counts_destroy(struct side_counts *counts)
{
    if (!counts)
        return;
    launch_notify_next(NULL, NULL);
    region_counts_destroy(counts->regions);
    counting_destroy(counts->counting);
    selection_destroy(counts->selection);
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
