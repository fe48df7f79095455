#include "analysis/related.h"

#include "analysis/invocation.h"
#include "analysis/repeats.h"
#include "base/containers.h"
#include "store/saved.h"

#include <sys/stat.h>

enum {
    MAX_RESULTS_SEARCHED = 200
};

static void add_build(GHashTable *builds, const char *name, const char *version)
{
    g_hash_table_insert(builds, g_strdup(name), NULL);
    g_hash_table_insert(builds, g_strjoin("\n", name, version ?: "", NULL), (void *)name);
}

/* The name of each binary, and that with each version: its build ID, and its checksum. One run can
 * see several at a path, as a configure script does. The latter lead to the name. */
static GHashTable *list_builds(const struct result *result)
{
    GHashTable *builds = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 1; i < result->modules->len; i++) {
        const struct module *module = &result_module(result, i)->module;
        if (*module->path == '/')
            add_build(builds, module->path, module->build_id);
    }
    for (guint i = 0; i < result->fingerprints->len; i++) {
        const struct fingerprint *file =
            &g_array_index(result->fingerprints, struct fingerprint, i);
        g_autofree char *checksum = g_strdup_printf("%u", file->checksum);
        if (g_hash_table_contains(builds, file->path))
            add_build(builds, file->path, checksum);
    }
    return builds;
}

static bool builds_differ(const struct result *a, const struct result *b)
{
    g_autoptr(GHashTable) own = list_builds(a), others = list_builds(b);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, own);
    for (void *build, *name; g_hash_table_iter_next(&iterator, &build, &name);) {
        if (name && g_hash_table_contains(others, name) && !g_hash_table_contains(others, build))
            return true;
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
    if ((a->runs->len - 1) / result_count_repeats(a) !=
        (b->runs->len - 1) / result_count_repeats(b))
        return "number of ranks";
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
    g_hash_table_add(ways, way_of_measuring(newest));
    g_ptr_array_add(chosen, g_strdup(paths->pdata[0]));
    for (guint i = 1; i < MIN(paths->len, MAX_RESULTS_SEARCHED); i++) {
        SCOPED(result) struct result *result = NULL;
        error_destroy(result_open(paths->pdata[i], &result)); /* nobody asked for a damaged one */
        if (result && !results_differ(newest, result) &&
            g_hash_table_add(ways, way_of_measuring(result)))
            g_ptr_array_add(chosen, g_strdup(paths->pdata[i]));
    }
    *ret = g_steal_pointer(&chosen);
    return NULL;
}
