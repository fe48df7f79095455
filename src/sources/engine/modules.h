/* From the mappings in the logs to the store's modules: one for a file, however often mapped. */
#pragma once

#include "sources/engine/census.h"
#include "sources/engine/flow_graph.h"
#include "sources/engine/only.h"
#include "store/store.h"

struct code_module {
    char *path;
    uint32_t number;       /* in the store */
    struct binary *binary; /* the store's; may be NULL */
    bool is_generated;
    struct code_module *raw;   /* for code outside the binary's segments */
    struct hooked_file *hooks; /* or NULL */
};

struct code_place {
    const struct code_module *module;
    uint64_t address; /* as the store wants it */
    uint64_t file_offset;
};

struct modules;

/* `only` may be NULL. `started_ns` is when the run began, on the real-time clock. */
struct modules *modules_create(struct store *store, const struct census *census, struct only *only,
                               int64_t started_ns);
void modules_destroy(struct modules *modules);

/* Where the code is that `image` ran at `address` in `mapping`. */
struct code_place modules_locate(struct modules *modules, uint32_t image, struct mapping *mapping,
                                 uint64_t address);

/* "function in module" or "module+0x10", for g_free. */
char *place_describe(const struct code_place *place);
