#include "cli/commands.h"

#include "analysis/merge/merge.h"
#include "store/lifecycle.h"

#include <stdlib.h>
#include <sys/stat.h>

static int compare_paths(const void *first, const void *second)
{
    return strverscmp(*(const char *const *)first, *(const char *const *)second);
}

/* A directory stands for the results in it, which may be more than a command line holds. */
static struct error *add_paths(GPtrArray *paths, const char *operand)
{
    g_autoptr(GDir) directory = g_dir_open(operand, 0, NULL);
    guint first = paths->len;
    if (!directory)
        g_ptr_array_add(paths, g_strdup(operand));
    for (const char *name; directory && (name = g_dir_read_name(directory));) {
        if (g_str_has_suffix(name, RESULT_SUFFIX))
            g_ptr_array_add(paths, g_build_filename(operand, name, NULL));
    }
    if (paths->len == first)
        return error_create("name the files, or a directory of files that end in " RESULT_SUFFIX,
                            "there is no result in %s", operand);
    qsort((void *)(paths->pdata + first), paths->len - first, sizeof(char *), compare_paths);
    return NULL;
}

/* Links give one file several names. For g_free. */
static char *identify(const char *path)
{
    struct stat status;
    return stat(path, &status)
               ? g_canonicalize_filename(path, NULL)
               : g_strdup_printf("%ju %ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
}

/* A pattern such as *.assay takes in the output of an earlier merge, which would count twice. */
static struct error *require_distinct(const GPtrArray *paths, const struct output *output)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        if (!g_hash_table_add(seen, identify(path)))
            return error_create("name each result once", "%s is named twice", path);
        TRY(output_spare(output, path));
    }
    return NULL;
}

struct error *command_merge(const struct options *options, int *ret)
{
    (void)ret;
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH_NAME (operand, options->operands)
        TRY(add_paths(paths, operand));
    if (!paths->len)
        return error_create("write: assay merge FILE... -o FILE", "there is nothing to merge");

    SCOPED(output) struct output *output = NULL;
    TRY(output_create(options->output, "merge", options->force, &output));
    TRY(require_distinct(paths, output));
    g_ptr_array_add(paths, NULL);
    SCOPED(store) struct store *store = store_create(output);
    TRY(merge_results((const char *const *)paths->pdata, store));
    TRY(store_commit(store));
    if (options->quiet)
        return NULL;
    /* A report reads every value again, and would take longer than the merge. */
    SCOPED(page) struct page page = page_create(stdout);
    page_write(&page, STYLE_PLAIN, "Merged %u result%s into ", paths->len - 1,
               paths->len == 2 ? "" : "s");
    page_wrap(&page, STYLE_PLAIN, 0, output->path);
    page_wrap(&page, STYLE_FAINT, 0,
              "'assay report FILE --by rank', or '--by run', compares them.");
    return NULL;
}
