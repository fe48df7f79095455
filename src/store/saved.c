#include "store/saved.h"

#include "base/order.h"
#include "base/plain_file.h"

struct dated_path {
    int64_t modified_ns;
    char *path;
};

static int newer_first(const void *first, const void *second)
{
    const struct dated_path *a = first, *b = second;
    return ORDER(b->modified_ns, a->modified_ns);
}

struct error *saved_results_list(const char *directory, GPtrArray **ret)
{
    g_autoptr(GDir) listing = g_dir_open(directory, 0, NULL);
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(struct dated_path));
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(directory, name, NULL);
        struct stat status;
        if (g_str_has_suffix(name, RESULT_SUFFIX) && !stat(path, &status))
            g_array_append_vals(
                found, &(struct dated_path){ modified_ns_of(&status), g_steal_pointer(&path) }, 1);
    }
    if (!found->len)
        return error_create("name a result file, or make one: assay count -- PROGRAM",
                            "there is no result in %s%s", directory,
                            g_str_has_suffix(directory, "/") ? "" : "/");
    g_array_sort(found, newer_first);
    *ret = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < found->len; i++)
        g_ptr_array_add(*ret, g_array_index(found, struct dated_path, i).path);
    return NULL;
}

struct error *saved_results_newest(char **ret)
{
    g_autoptr(GPtrArray) paths = NULL;
    TRY(saved_results_list(RESULT_DIRECTORY, &paths));
    *ret = g_strdup(paths->pdata[0]);
    return NULL;
}
