#include "analysis/rules/dossier.h"

#include "analysis/repeats.h"

#include <math.h>

#define TYPICAL_CLOCK_RATE 3e9

/* NAN without a figure. */
static double total_of_a_run(const struct summary *summary, const struct figure *figure)
{
    return figure ? (double)summary_per_run(summary, figure->definition, figure->value) : NAN;
}

double dossier_total(const struct dossier *dossier, const char *quantity)
{
    for (guint i = 0; i < dossier->summaries->len; i++) {
        const struct figure *figure = summary_figure(dossier->summaries->pdata[i], quantity);
        if (figure && !isnan(figure->value) && !figure_is_inflated(figure))
            return total_of_a_run(dossier->summaries->pdata[i], figure);
    }
    return NAN;
}

static struct error *estimate_time(struct dossier *dossier)
{
    const struct summary *first = dossier->summaries->pdata[0];
    const struct definition *metric =
        definitions_find(first->definitions, DEFINITION_METRIC, "time.estimated");
    SCOPED(formula) struct formula *formula = NULL;
    if (!metric)
        return NULL;
    TRY(formula_compile(first->calculator, first->definitions, metric, &formula));
    g_autofree double *inputs = g_new(double, names_count(formula->inputs) + 1);
    for (unsigned i = 0; i < names_count(formula->inputs); i++)
        inputs[i] = dossier_total(dossier, names_of(formula->inputs)[i]);
    dossier->estimated_seconds = formula_evaluate(formula, inputs);
    return NULL;
}

struct error *dossier_create(GPtrArray *summaries, struct dossier **ret)
{
    SCOPED(dossier) struct dossier *dossier = g_new(struct dossier, 1);
    *dossier = (struct dossier){ summaries,
                                 g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                                       (GDestroyNotify)g_hash_table_destroy),
                                 .estimated_seconds = NAN, .most_seconds = NAN };
    dossier->cpu_seconds = dossier_total(dossier, "time.cpu");
    dossier->wall_seconds = dossier_total(dossier, "time.wall");
    dossier->is_timed = !isnan(dossier->cpu_seconds);
    double rate = dossier_total(dossier, "clock.rate");
    dossier->clock_rate = rate > 0 ? rate : TYPICAL_CLOCK_RATE;
    for (guint i = 0; i < summaries->len; i++) {
        const struct figure *time = summary_figure(summaries->pdata[i], "time.cpu");
        dossier->most_seconds =
            fmin(dossier->most_seconds, total_of_a_run(summaries->pdata[i], time));
    }
    TRY(estimate_time(dossier));
    if (!dossier->is_timed)
        dossier->cpu_seconds = dossier->wall_seconds =
            fmin(dossier->estimated_seconds, dossier->most_seconds);
    *ret = g_steal_pointer(&dossier);
    return NULL;
}

void dossier_destroy(struct dossier *dossier)
{
    if (!dossier)
        return;
    g_hash_table_destroy(dossier->tables);
    g_free(dossier);
}

/* Other fields, such as process IDs and addresses, differ between runs. */
static char *row_name(const struct grouping *grouping, const struct description *row)
{
    bool has_module = grouping->fields[0] && g_str_equal(grouping->fields[0], "module");
    return g_strconcat(row->fields[0].text, "\n", has_module ? row->fields[1].text : NULL, NULL);
}

/* Empty if the result has no such rows. One that cannot be read fails when its own turn comes. */
static GHashTable *read_table(struct summary *summary, const struct grouping *grouping,
                              const char *quantity)
{
    GHashTable *table = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    SCOPED(breakdown) struct breakdown *rows = NULL;
    error_destroy(breakdown_create(summary, grouping, (const char *[]){ quantity, NULL }, &rows));
    for (guint i = 0; rows && i < rows->rows->len; i++) {
        const struct row *row = rows->rows->pdata[i];
        if (!row->key.owner || !(row->rank > 0))
            continue;
        SCOPED(description) struct description it = breakdown_describe(rows, row, DEMANGLE_NAME);
        char *name = row_name(grouping, &it);
        const double *namesake = g_hash_table_lookup(table, name);
        double sum = (double)row->rank + (namesake ? *namesake : 0);
        g_hash_table_insert(table, name, g_memdup2(&sum, sizeof(sum)));
    }
    return table;
}

double dossier_row(const struct dossier *dossier, const struct grouping *grouping,
                   const struct description *row, const char *quantity)
{
    for (guint i = 0; i < dossier->summaries->len; i++) {
        struct summary *summary = dossier->summaries->pdata[i];
        const struct figure *figure = summary_figure(summary, quantity);
        if (!figure || isnan(figure->value) || figure_is_inflated(figure))
            continue;
        if (figure->definition->traits & TRAIT_CONSTANT)
            return (double)figure->value;
        g_autofree char *key = g_strdup_printf("%u %s %s", i, grouping->name, quantity);
        GHashTable *table = g_hash_table_lookup(dossier->tables, key);
        if (!table)
            g_hash_table_insert(dossier->tables, g_steal_pointer(&key),
                                table = read_table(summary, grouping, quantity));
        g_autofree char *name = row_name(grouping, row);
        const double *value = g_hash_table_lookup(table, name);
        if (g_hash_table_size(table))
            return value ? (double)summary_per_run(summary, figure->definition, *value) : 0;
    }
    return NAN;
}
