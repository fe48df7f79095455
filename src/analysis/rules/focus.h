/* Where in each row one quantity lies: the places that advice can point at. */
#pragma once

#include "analysis/grouping.h"

enum {
    FOCUS_SPOTS = 256
};

struct spot {
    struct place place;
    uint64_t weight;
};

struct focus {
    struct row_key key;
    uint64_t weight;
    GArray
        *spots; /* the heaviest first; after FOCUS_SPOTS of them, one for the rest of each module */
    guint rank; /* its index in foci.all */

    /* While they are collected. */
    GArray *rest;
    uint64_t too_light;
};

struct foci {
    GPtrArray *all; /* the heaviest first, without the unattributed row */
    GHashTable *by_key;
};

/* The first of `names`, which spaces or commas separate, that the result has by row; or 0. */
uint32_t weight_find(const struct result *result, const char *names);

struct weighing {
    uint32_t quantity;
    uint32_t minus; /* a part of it to leave out, or 0 */
    guint limit;    /* of rows, the heaviest; 0 for all */
};

/* `grouping` has rows, and they are no paths. */
MUST_CHECK struct error *foci_collect(struct result *result, const struct grouping *grouping,
                                      struct weighing weighing, struct foci **ret);
void foci_destroy(struct foci *foci); /* accepts NULL */
DEFINE_SCOPED(foci, foci_destroy)

const struct focus *foci_find(const struct foci *foci, const struct row_key *key); /* or NULL */

static inline const struct spot *focus_spot(const struct focus *focus, guint index)
{
    return &g_array_index(focus->spots, struct spot, index);
}
