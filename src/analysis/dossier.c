#include "analysis/dossier.h"

#include "analysis/invocation.h"
#include "store/saved.h"

#include <math.h>
#include <sys/stat.h>

#define TYPICAL_CLOCK_RATE 3e9

enum {
    MAX_RESULTS_SEARCHED = 200
};

double dossier_total(const struct dossier *dossier, const char *quantity)
{
    for (guint i = 0; i < dossier->summaries->len; i++) {
        const struct figure *figure = summary_figure(dossier->summaries->pdata[i], quantity);
        if (figure && !isnan(figure->value) && !figure_is_inflated(figure))
            return (double)figure->value;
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
        dossier->most_seconds = fmin(dossier->most_seconds, time ? (double)time->value : NAN);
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
            return value ? *value : 0;
    }
    return NAN;
}

/* ---- Which results belong together. ---- */

static bool builds_differ(const struct result *a, const struct result *b)
{
    for (guint i = 1; i < a->modules->len; i++) {
        const struct module *own = &result_module(a, i)->module;
        for (guint j = 1; j < b->modules->len; j++) {
            const struct module *other = &result_module(b, j)->module;
            if (*own->path == '/' && g_str_equal(own->path, other->path) &&
                g_strcmp0(own->build_id, other->build_id) != 0)
                return true;
        }
    }
    for (guint i = 0; i < a->fingerprints->len; i++) {
        const struct fingerprint *own = &g_array_index(a->fingerprints, struct fingerprint, i);
        bool is_binary = false;
        for (guint number = 1; number < a->modules->len; number++)
            is_binary |= g_str_equal(own->path, result_module(a, number)->module.path);
        for (guint j = 0; is_binary && j < b->fingerprints->len; j++) {
            const struct fingerprint *other =
                &g_array_index(b->fingerprints, struct fingerprint, j);
            if (g_str_equal(own->path, other->path) && own->checksum != other->checksum)
                return true;
        }
    }
    return false;
}

static bool commands_differ(const struct result *a, const struct result *b)
{
    g_autofree char *own = invocation_text(a), *other = invocation_text(b);
    return !g_str_equal(own, other);
}

const char *results_differ(const struct result *a, const struct result *b)
{
    const struct run *own = result_run(a, 1), *other = result_run(b, 1);
    if (commands_differ(a, b))
        return "command";
    if (builds_differ(a, b))
        return "build";
    if (g_strcmp0(own->processor, other->processor) != 0)
        return "processor";
    if (a->runs->len != b->runs->len)
        return "number of runs";
    FOR_EACH_NAME (name, ((const char *const[]){ NARROWING_SETTINGS, NULL })) {
        if (g_strcmp0(result_find_setting(a, name), result_find_setting(b, name)) != 0)
            return "--only, --process or --skip-process";
    }
    return NULL;
}

static char *way_of_measuring(const struct result *result)
{
    const struct run *run = result_run(result, 1);
    return g_strjoin(" ", run->measurement, run->source,
                     result_find_setting(result, "false_sharing"), NULL);
}

static bool are_one_file(const char *first, const char *second)
{
    struct stat a, b;
    return stat(first, &a) == 0 && stat(second, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

struct error *results_find_counterpart(const char *directory, const char *path, char **ret)
{
    g_autoptr(GPtrArray) paths = NULL;
    SCOPED(result) struct result *given = NULL;
    TRY(result_open(path, &given));
    TRY(saved_results_list(directory, &paths));
    g_autofree char *way = way_of_measuring(given);
    for (guint i = 0; i < MIN(paths->len, MAX_RESULTS_SEARCHED); i++) {
        SCOPED(result) struct result *result = NULL;
        if (!are_one_file(path, paths->pdata[i]))
            error_destroy(result_open(paths->pdata[i], &result));
        g_autofree char *other_way = result ? way_of_measuring(result) : NULL;
        if (result && g_str_equal(way, other_way) && !commands_differ(given, result)) {
            *ret = g_strdup(paths->pdata[i]);
            return NULL;
        }
    }
    return error_create("measure it again, or name two results: assay diff OLD NEW",
                        "%s/ has no other '%s' of the command in %s", directory,
                        result_run(given, 1)->measurement, path);
}

struct error *results_find_latest(const char *directory, GPtrArray **ret)
{
    g_autoptr(GPtrArray) paths = NULL, chosen = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) ways = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    SCOPED(result) struct result *newest = NULL;
    TRY(saved_results_list(directory, &paths));
    TRY(result_open(paths->pdata[0], &newest));
    for (guint i = 0; i < MIN(paths->len, MAX_RESULTS_SEARCHED); i++) {
        SCOPED(result) struct result *result = NULL;
        error_destroy(result_open(paths->pdata[i], &result)); /* nobody asked for a damaged one */
        if (result && !results_differ(newest, result) &&
            g_hash_table_add(ways, way_of_measuring(result)))
            g_ptr_array_add(chosen, g_strdup(paths->pdata[i]));
    }
    *ret = g_steal_pointer(&chosen);
    return NULL;
}
