/* What makes a row of one result the same as a row of another, though the program was rebuilt. */
#pragma once

#include "analysis/breakdown.h"

enum side {
    OLD,
    NEW,
    SIDES
};

#define FOR_EACH_SIDE(side) for (enum side side = OLD; side < SIDES; side++)

/* A module of either result, or of both. */
struct module_pair {
    const struct stored_module *of[SIDES]; /* one may be NULL */
    bool is_library, is_rebuilt;
};

struct matching {
    GPtrArray *modules;         /* struct module_pair */
    GHashTable *by_name[SIDES]; /* the same, by each side's name for the module */
};

struct matching *matching_create(const struct result *old, const struct result *new);
void matching_destroy(struct matching *matching); /* accepts NULL */

const char *module_pair_name(const struct module_pair *pair);

/* Equal for the rows that match. */
struct identity {
    char *name;
    const char *module; /* or NULL */
};

int identity_compare(const struct identity *a, const struct identity *b);
guint identity_hash(const void *identity);
gboolean identity_equal(const void *a, const void *b);

/* The name is for g_free; the module lasts as long as the results. */
struct identity matching_identify(const struct matching *matching, enum side side,
                                  const struct grouping *grouping,
                                  const struct description *description);
