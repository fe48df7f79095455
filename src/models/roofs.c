#include "models/roofs.h"

#include "base/cache_file.h"
#include "models/throughput.h"

static const char *const names[ROOF_COUNT] = {
    [ROOF_SCALAR] = "roof.scalar",
    [ROOF_VECTOR_DOUBLE] = "roof.vector_double",
    [ROOF_VECTOR_SINGLE] = "roof.vector_single",
    [ROOF_L1] = "roof.l1",
    [ROOF_L2] = "roof.l2",
    [ROOF_LLC] = "roof.llc",
    [ROOF_MEMORY] = "roof.memory",
};

const char *roof_name(enum roof roof)
{
    return names[roof];
}

void roofs_find(const char *processor, uint64_t ret[ROOF_COUNT])
{
    static const char file_name[] = "roofs.ini";
    g_autofree char *machine = cache_file_group(processor);
    g_autoptr(GKeyFile) file = cache_file_load(file_name);
    bool is_whole = true;
    for (enum roof roof = 0; roof < ROOF_COUNT; roof++) {
        ret[roof] = g_key_file_get_uint64(file, machine, names[roof], NULL);
        is_whole &= ret[roof] > 1000000 && ret[roof] < UINT64_C(1) << 46; /* or else damaged */
    }
    if (is_whole)
        return;
    struct geometry host;
    geometry_of_host(&host);
    double rates[ROOF_COUNT];
    throughput_of_arithmetic(&rates[ROOF_SCALAR]);
    throughput_of_caches(&host, &rates[ROOF_L1]);
    for (enum roof roof = 0; roof < ROOF_COUNT; roof++) {
        ret[roof] = (uint64_t)(rates[roof] * 1e9);
        g_key_file_set_uint64(file, machine, names[roof], ret[roof]);
    }
    /* If they cannot be kept, the next run measures again. */
    error_destroy(cache_file_save(file_name, file));
}
