#include "report/naming_hint.h"

#include <math.h>

enum {
    TOP_ROWS = 3
};

static long double nameless_sum(const GPtrArray *shown, uint64_t module)
{
    long double sum = 0;
    for (guint i = 0; i < shown->len; i++) {
        const struct row *row = shown->pdata[i];
        const char *symbol = row->key.tag;
        if (row->key.owner == module && !(symbol && *symbol) && isfinite(row->rank))
            sum += row->rank;
    }
    return sum;
}

/* How to get names for the code of `module`, which is 0 for what is unattributed; or NULL. */
static char *hint_for(const struct breakdown *rows, uint64_t module)
{
    const struct result *result = rows->summary->result;
    if (!module) {
        bool is_of_children = result->processes->len > result->runs->len &&
                              g_str_equal(breakdown_column(rows, 0)->definition->name, "time.cpu");
        return is_of_children && !result_has_finding(result, "threads-not-sampled") &&
                       !result_has_finding(result, "no-running-stacks")
                   ? g_strdup("With brief processes, much time gets no sample: try assay profile "
                              "-F 10000, or assay count.")
                   : NULL;
    }
    const char *name = result_module(result, module)->name;
    if (g_str_equal(name, "[generated]"))
        return g_strdup("For names, run node with --perf-basic-prof, or java with "
                        "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit.");
    if (*name == '[' || result_has_finding(result, "module-unnamed"))
        return NULL;
    return g_strdup_printf("For names in %s, install its debug package or do not strip it.", name);
}

char *naming_hint(const struct breakdown *rows, const GPtrArray *shown, long double total)
{
    if (!g_str_equal(rows->grouping->name, "function") || !(total > 0) ||
        !breakdown_column(rows, 0)->is_additive)
        return NULL;
    char *hint = NULL;
    for (guint i = 0; !hint && i < MIN(shown->len, TOP_ROWS); i++) {
        uint64_t module = ((const struct row *)shown->pdata[i])->key.owner;
        hint = nameless_sum(shown, module) > total / 2 ? hint_for(rows, module) : NULL;
    }
    return hint;
}
