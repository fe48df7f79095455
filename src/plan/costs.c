#include "plan/costs.h"

#include "models/penalties.h"
#include "models/roofs.h"
#include "sources/os/os.h"

static const struct provenance measured = {
    ORIGIN_MODELLED, "timed on this machine with short latency kernels, and kept between runs"
};
static const struct provenance typical = {
    ORIGIN_MODELLED, "typical figures, which --repeatable fixes; --timed uses this machine's"
};
static const struct provenance no_memory = { ORIGIN_UNAVAILABLE,
                                             "there was not enough memory to time it" };
static const struct provenance from_time = { ORIGIN_MODELLED, "CPU time times clock.rate" };
static const struct provenance untimed = { ORIGIN_UNAVAILABLE,
                                           "needs the program's true time: add --timed" };

static void store_total(struct store *store, const char *name, uint64_t value,
                        const struct provenance *provenance)
{
    store_set_total(store, store_quantity(store, name, provenance), value, provenance);
}

static void store_roofs(const struct request *request, bool is_fixed, struct store *store)
{
    static const struct provenance timed = {
        ORIGIN_MODELLED,
        "timed on one core of this machine with short kernels, and kept between runs"
    };
    static const struct provenance left_out = {
        ORIGIN_UNAVAILABLE, "--repeatable leaves out what depends on the machine: add --timed"
    };
    bool is_wanted = false;
    for (enum roof roof = 0; roof < ROOF_COUNT; roof++)
        is_wanted |= request_wants(request, roof_name(roof));
    if (!is_wanted)
        return;
    uint64_t values[ROOF_COUNT] = { 0 };
    g_autofree char *processor = os_processor_name();
    if (!is_fixed)
        roofs_find(processor, values);
    for (enum roof roof = 0; roof < ROOF_COUNT; roof++)
        store_total(store, roof_name(roof), values[roof],
                    is_fixed       ? &left_out
                    : values[roof] ? &timed
                                   : &no_memory);
}

void costs_store(const struct request *request, const struct outcome *native, struct store *store)
{
    bool wants_cycles = request_wants(request, "cycles.timed");
    unsigned wanted = wants_cycles << PENALTY_CLOCK_RATE;
    uint64_t values[PENALTY_COUNT];
    for (enum penalty penalty = 0; penalty < PENALTY_COUNT; penalty++) {
        wanted |= request_wants(request, penalty_name(penalty)) << penalty;
        values[penalty] = penalty_typical(penalty);
    }
    bool is_fixed = request->repeatable && !native;
    if (wanted && !is_fixed) {
        g_autofree char *processor = os_processor_name();
        penalties_find(processor, wanted, values);
    }
    for (enum penalty penalty = 0; penalty < PENALTY_COUNT; penalty++) {
        if (wanted >> penalty & 1)
            store_total(store, penalty_name(penalty), values[penalty],
                        is_fixed          ? &typical
                        : values[penalty] ? &measured
                                          : &no_memory);
    }
    store_roofs(request, is_fixed, store);
    if (wants_cycles) {
        double seconds = native ? (double)os_cpu_nanoseconds(native) / 1e9 : 0;
        store_total(store, "cycles.timed", seconds * values[PENALTY_CLOCK_RATE],
                    native ? &from_time : &untimed);
    }
}
