#include "analysis/gaps.h"

#include <math.h>

uint32_t gaps_of(const struct result *result, const char *name)
{
    g_autofree char *marker = g_strconcat(name, GAPS_SUFFIX, NULL);
    return result_find_quantity(result, marker);
}

struct alignment {
    const struct result *result;
    bool *is_marker; /* by quantity */
    bool *has_gap;   /* by scope */
    int64_t *sums;   /* by quantity */
};

static void note_gap(void *context, struct place place, uint32_t quantity, uint64_t value)
{
    struct alignment *alignment = context;
    alignment->has_gap[place.scope] |= alignment->is_marker[quantity] && value;
}

/* What has no thread is a nested region, and is in another scope as well. */
static bool is_common(const struct alignment *alignment, uint32_t scope)
{
    return !alignment->has_gap[scope] && result_scope(alignment->result, scope)->thread;
}

static void add_common(void *context, struct place place, uint32_t quantity, uint64_t value)
{
    struct alignment *alignment = context;
    if (is_common(alignment, place.scope))
        alignment->sums[quantity] = (int64_t)((uint64_t)alignment->sums[quantity] + value);
}

struct error *gaps_align(struct result *result, const char *const *names, unsigned count,
                         double *values)
{
    g_autofree bool *is_marker = g_new0(bool, result->quantities->len);
    bool has_gaps = false;
    for (unsigned i = 0; count > 1 && i < count; i++) {
        uint32_t marker = isnan(values[i]) ? 0 : gaps_of(result, names[i]);
        is_marker[marker] = marker;
        has_gaps |= marker != 0;
    }
    if (!has_gaps)
        return NULL;
    g_autofree bool *has_gap = g_new0(bool, result->scopes->len);
    g_autofree int64_t *sums = g_new0(int64_t, result->quantities->len);
    struct alignment alignment = { result, is_marker, has_gap, sums };
    TRY(result_scan(result, &(struct value_visitor){ .value = note_gap }, &alignment));
    TRY(result_scan(result, &(struct value_visitor){ .value = add_common }, &alignment));
    bool has_common = false;
    for (guint scope = 1; scope < result->scopes->len; scope++)
        has_common |= is_common(&alignment, scope);
    for (unsigned i = 0; i < count; i++) {
        uint32_t number = result_find_quantity(result, names[i]);
        const struct stored_quantity *stored = result_quantity(result, number);
        if (!has_common)
            values[i] = NAN;
        else if (number && stored->has_values && stored->total != 0)
            values[i] = (double)(sums[number] * (values[i] / stored->total));
    }
    return NULL;
}
