#include "sources/source.h"

#include "base/containers.h"
#include "base/kernel_file.h"
#include "counters/host.h"
#include "procfs/family.h"

#include <fnmatch.h>
#include <string.h>

enum {
    MAX_REOPENINGS = 8
};

bool request_attaches(const struct request *request)
{
    return request->pid || request->whole_system;
}

struct error *request_check_access(const struct request *request)
{
    g_autofree char *maps =
        request->pid ? kernel_file_read(NULL, "/proc/%d/maps", request->pid) : NULL;
    if (request->pid && !maps)
        return error_create("run assay as the user who owns it",
                            "the kernel does not let you look into process %d", request->pid);
    return NULL;
}

struct error *request_hold(const struct request *request, struct launch *ret)
{
    if (request->pid || !request->program.path)
        return launch_attach(request->pid, ret);
    return launch_hold(&(struct launch_spec){ request->program.path, request->command }, ret);
}

GArray *request_threads(const struct request *request, const struct launch *launch)
{
    GArray *threads = g_array_new(false, false, sizeof(pid_t));
    g_autoptr(GArray) family = request->pid ? family_processes(request->pid) : NULL;
    for (guint i = 0; family && i < family->len; i++) {
        g_autofree pid_t *found = NULL;
        int count = host_threads(g_array_index(family, pid_t, i), &found);
        g_array_append_vals(threads, found, MAX(count, 0));
    }
    if (!threads->len && !request->whole_system)
        g_array_append_val(threads, launch->pid);
    return threads;
}

static bool has_newcomer(const GArray *before, const GArray *now)
{
    g_autoptr(GHashTable) known = g_hash_table_new(g_int_hash, g_int_equal);
    for (guint i = 0; i < before->len; i++)
        g_hash_table_add(known, &g_array_index(before, pid_t, i));
    for (guint i = 0; i < now->len; i++) {
        if (!g_hash_table_contains(known, &g_array_index(now, pid_t, i)))
            return true;
    }
    return false;
}

/* A new thread has inherited all, some or none of the events, and the kernel does not say which.
 * Opening them on it alone could therefore count it twice. */
void request_settle_threads(const struct request *request, struct launch *launch, GArray *threads,
                            event_reopener *reopen, void *context)
{
    for (unsigned tries = 0; request->pid; tries++) {
        g_autoptr(GArray) now = request_threads(request, launch);
        if (!has_newcomer(threads, now))
            return;
        if (tries == MAX_REOPENINGS || !reopen(context, (const pid_t *)now->data, now->len)) {
            launch->may_miss_threads = true;
            return;
        }
        g_array_append_vals(g_array_set_size(threads, 0), now->data, now->len);
    }
}

bool request_wants(const struct request *request, const char *quantity)
{
    return g_strv_contains(request->quantities, quantity);
}

/* A pattern with a slash is for the whole path, and any other for its last part. */
static bool matches_any(const char *const *patterns, const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    FOR_EACH_NAME (pattern, patterns) {
        const char *subject = strchr(pattern, '/') ? path : name;
        if (g_str_equal(pattern, subject) || !fnmatch(pattern, subject, 0))
            return true;
    }
    return false;
}

bool request_includes_process(const struct request *request, const char *path)
{
    return (!*request->included_processes || matches_any(request->included_processes, path)) &&
           !matches_any(request->excluded_processes, path);
}

bool request_measures_part(const struct request *request)
{
    return *request->only || *request->included_processes || *request->excluded_processes;
}

char *obstacle_text(struct obstacle obstacle)
{
    return g_strjoin("; ", obstacle.cause, obstacle.remedy, NULL);
}
