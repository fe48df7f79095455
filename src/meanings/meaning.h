/* Which quantities a list of counts gives. Importers ask when they write a result, and checks when
 * they read one. */
#pragma once

#include "meanings/interpreter.h"

/* How to compute a value from the list: a part for each type of core. */
struct meaning {
    const char *quantity;
    enum privilege privilege;
    bool is_mixed; /* its events differ in privilege */
    bool is_core;
    unsigned part_count;
    struct meaning_part {
        const char *core_type;
        const struct recipe *recipe; /* NULL if the value is that of the one input */
        unsigned input_count;
        unsigned *inputs; /* indexes into the list */
    } parts[MAX_CORE_TYPES];
};

void release_meaning(struct meaning *meaning);

/* An array of struct meaning for g_array_unref. NULL elements of `events` are passed over. */
GArray *meanings_find(const struct named_event *const *events, unsigned count);

/* The count of the event that is called `name`, over all types of core. May have no parts. */
struct meaning meaning_of_name(const struct named_event *const *events, unsigned count,
                               const char *name);

/* Where an event was counted in several scopes, only one is used. Sets the others to NULL. */
void choose_privilege(const struct named_event **events, unsigned count);

struct scaled_count {
    long double value; /* NAN if it was not counted */
    double running_percent;
};

/* `counts` follow the list. perf scales the count of each type of core up to the whole run, as if
 * it had merely shared a counter; this undoes that, unless whole CPUs were counted. */
struct scaled_count meaning_evaluate(const struct meaning *meaning,
                                     const struct scaled_count *counts, bool is_system_wide);
