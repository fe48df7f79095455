#include "models/penalties.h"

#include "base/cache_file.h"
#include "models/latency.h"

#include <math.h>

/* A kernel fills in the nanoseconds of its penalties. */
typedef void kernel(const struct geometry *host, double *times);

static void put_difference(double *times, struct access_time slower, struct access_time faster)
{
    times[0] = slower.irregular - faster.irregular;
    times[1] = slower.streamed - faster.streamed;
}

static void time_caches(const struct geometry *host, double *times)
{
    struct access_time levels[4];
    latency_of_caches(host, levels);
    put_difference(&times[PENALTY_L1_MISS], levels[1], levels[0]);
    put_difference(&times[PENALTY_L2_MISS], levels[2], levels[1]);
    put_difference(&times[PENALTY_LLC_MISS], levels[3], levels[2]);
}

static void time_tlbs(const struct geometry *host, double *times)
{
    struct tlb_times tlbs;
    latency_of_tlbs(host, &tlbs);
    put_difference(&times[PENALTY_TLB_MISS], tlbs.second_level, (struct access_time){ 0 });
    put_difference(&times[PENALTY_WALK], tlbs.walk, tlbs.second_level);
    times[PENALTY_TRAP] = tlbs.fault;
}

static void time_branches(G_GNUC_UNUSED const struct geometry *host, double *times)
{
    times[PENALTY_BRANCH] = latency_of_misprediction();
}

static void time_second(G_GNUC_UNUSED const struct geometry *host, double *times)
{
    times[PENALTY_CLOCK_RATE] = 1e9;
}

static const struct {
    const char *name;
    uint64_t typical;
    kernel *measure;
} penalties[PENALTY_COUNT] = {
    [PENALTY_L1_MISS] = { "penalty.l1_miss", 10, time_caches },
    [PENALTY_L1_STREAMED] = { "penalty.l1_streamed", 1, time_caches },
    [PENALTY_L2_MISS] = { "penalty.l2_miss", 40, time_caches },
    [PENALTY_L2_STREAMED] = { "penalty.l2_streamed", 3, time_caches },
    [PENALTY_LLC_MISS] = { "penalty.llc_miss", 250, time_caches },
    [PENALTY_LLC_STREAMED] = { "penalty.llc_streamed", 10, time_caches },
    [PENALTY_TLB_MISS] = { "penalty.tlb_miss", 7, time_tlbs },
    [PENALTY_TLB_STREAMED] = { "penalty.tlb_streamed", 1, time_tlbs },
    [PENALTY_WALK] = { "penalty.walk", 60, time_tlbs },
    [PENALTY_WALK_STREAMED] = { "penalty.walk_streamed", 15, time_tlbs },
    [PENALTY_TRAP] = { "penalty.trap", 2500, time_tlbs },
    [PENALTY_BRANCH] = { "penalty.branch", 18, time_branches },
    [PENALTY_CLOCK_RATE] = { "clock.rate", 3000000000, time_second },
};

const char *penalty_name(enum penalty penalty)
{
    return penalties[penalty].name;
}

uint64_t penalty_typical(enum penalty penalty)
{
    return penalties[penalty].typical;
}

/* Anything far from the typical figure is damage, and is measured again. */
static uint64_t read_kept(GKeyFile *file, const char *machine, enum penalty penalty)
{
    uint64_t kept = g_key_file_get_uint64(file, machine, penalties[penalty].name, NULL);
    return kept <= 1000 * penalties[penalty].typical ? kept : 0;
}

static void measure(kernel *run, uint64_t *values)
{
    struct geometry host;
    geometry_of_host(&host);
    double times[PENALTY_COUNT] = { 0 }, cycle = latency_of_cycle();
    run(&host, times);
    cycle = fmin(cycle, latency_of_cycle());
    for (enum penalty penalty = 0; penalty < PENALTY_COUNT; penalty++) {
        if (penalties[penalty].measure == run && !isnan(times[penalty]))
            values[penalty] = (uint64_t)fmax(1, round(times[penalty] / cycle));
    }
}

void penalties_find(const char *processor, unsigned wanted, uint64_t ret[PENALTY_COUNT])
{
    static const char file_name[] = "penalties.ini";
    g_autofree char *machine = cache_file_group(processor);
    g_autoptr(GKeyFile) file = cache_file_load(file_name);
    for (enum penalty penalty = 0; penalty < PENALTY_COUNT; penalty++)
        ret[penalty] = read_kept(file, machine, penalty);

    bool is_changed = false;
    for (enum penalty penalty = 0; penalty < PENALTY_COUNT; penalty++) {
        if (wanted >> penalty & 1 && !ret[penalty]) {
            measure(penalties[penalty].measure, ret);
            is_changed = true;
        }
        if (ret[penalty])
            g_key_file_set_uint64(file, machine, penalties[penalty].name, ret[penalty]);
    }
    /* If they cannot be kept, the next run measures again. */
    if (is_changed)
        error_destroy(cache_file_save(file_name, file));
}
