#include "cli/abilities.h"

#include "base/text.h"
#include "plan/plan.h"

static unsigned sources_of(const struct definitions *definitions,
                           const struct definition *measurement)
{
    const struct {
        const char *source;
        enum ability ability;
    } sources[] = {
        { hardware_source.name, BY_COUNTERS },
        { profile_source.name, BY_SAMPLES },
        { wait_source.name, BY_THREADS },
        { os_source.name, BY_KERNEL },
        { "engine", BY_ENGINE }, /* also in a build without it, whose plan then says why not */
    };
    unsigned abilities = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++)
        abilities |=
            plan_source_suits(definitions, sources[i].source, measurement) ? sources[i].ability : 0;
    if (plan_counters_will_do(definitions, measurement))
        abilities |= BY_COUNTERS;
    /* The kernel's figures come before these two, as they cost less. */
    return abilities & BY_KERNEL ? abilities & ~(BY_SAMPLES | BY_THREADS) : abilities;
}

unsigned abilities_of(const struct definitions *definitions, const struct definition *measurement)
{
    static struct {
        enum ability ability;
        char *quantities[5];
    } signs[] = {
        { WITH_GEOMETRY, { "l1?.misses*", "l2.*misses*", "llc.misses*", "?tlb.*misses*" } },
        { WITH_FILLS, { "l2.load_misses" } },
        { WITH_SHARING, { "sharing.*" } },
        { WITH_CALLS, { "calls.tail" } },
        { WITH_COVERAGE, { "functions.total" } },
    };
    if (!measurement)
        return ALL_ABILITIES;
    unsigned abilities = sources_of(definitions, measurement);
    SCOPED(names) struct names figures = { 0 };
    measurement_list_figures(definitions, measurement, &figures);
    for (size_t i = 0; abilities & BY_ENGINE && i < G_N_ELEMENTS(signs); i++) {
        FOR_EACH_NAME (name, names_of(figures))
            abilities |= text_matches_any(signs[i].quantities, name) ? signs[i].ability : 0;
    }
    if (abilities & BY_THREADS && g_strv_contains(names_of(figures), "cycles"))
        abilities |= BESIDE_COUNTERS;
    if (g_strcmp0(measurement->by, "interval") == 0) /* --set can add any quantity */
        return abilities | IN_INTERVALS | (abilities & BY_ENGINE ? WITH_GEOMETRY : 0);
    return abilities | AS_A_WHOLE;
}
