#include "procfs/family.h"

#include "base/kernel_file.h"
#include "base/scoped.h"
#include "procfs/stat.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum figure {
    CPU_NS,
    USER_TICKS,
    SYSTEM_TICKS,
    MINOR_FAULTS,
    MAJOR_FAULTS,
    FIGURE_COUNT
};

struct member {
    pid_t pid;
    uint64_t start_ticks;
    uint64_t own[FIGURE_COUNT], reaped[FIGURE_COUNT];
};

struct family_usage {
    GPtrArray *members; /* parents first */
    GHashTable *by_pid;
};

DEFINE_SCOPED(family_usage, family_usage_destroy)

static const struct member *find(const struct family_usage *family, pid_t pid)
{
    return g_hash_table_lookup(family->by_pid, GINT_TO_POINTER(pid));
}

static bool read_member(pid_t pid, struct member *ret)
{
    struct proc_stat stat;
    uint64_t own_ns, reaped_ns;
    if (!proc_stat_read_timed(pid, &stat, &own_ns, &reaped_ns))
        return false;
    const uint64_t *field = stat.fields;
    *ret = (struct member){
        pid,
        field[STAT_START_TICKS],
        { own_ns, field[STAT_USER_TICKS], field[STAT_SYSTEM_TICKS], field[STAT_MINOR_FAULTS],
          field[STAT_MAJOR_FAULTS] },
        { reaped_ns, field[STAT_CHILDREN_USER_TICKS], field[STAT_CHILDREN_SYSTEM_TICKS],
          field[STAT_CHILDREN_MINOR_FAULTS], field[STAT_CHILDREN_MAJOR_FAULTS] },
    };
    return true;
}

static void add_member(struct family_usage *family, pid_t pid)
{
    struct member member;
    if (pid == getpid() || find(family, pid) || !read_member(pid, &member))
        return;
    struct member *kept = g_memdup2(&member, sizeof(member));
    g_ptr_array_add(family->members, kept);
    g_hash_table_insert(family->by_pid, GINT_TO_POINTER(pid), kept);
}

static void add_children(struct family_usage *family, pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);
    g_autoptr(GDir) threads = g_dir_open(path, 0, NULL);
    for (const char *name; threads && (name = g_dir_read_name(threads));) {
        g_autofree char *text = kernel_file_read(NULL, "%s/%s/children", path, name);
        pid_t child;
        for (char *at = text; at && (child = (pid_t)strtol(at, &at, 10));)
            add_member(family, child);
    }
}

/* Parents are read first, so a child that is reaped meanwhile is missed, never counted twice. */
static void add_tree(struct family_usage *family, pid_t root)
{
    guint next = family->members->len;
    add_member(family, root);
    for (; next < family->members->len; next++)
        add_children(family, ((const struct member *)family->members->pdata[next])->pid);
}

struct family_usage *family_usage_read(pid_t root)
{
    struct family_usage *family = g_new(struct family_usage, 1);
    *family = (struct family_usage){ g_ptr_array_new_with_free_func(g_free),
                                     g_hash_table_new(NULL, NULL) };
    add_tree(family, root);
    return family;
}

void family_usage_destroy(struct family_usage *usage)
{
    if (!usage)
        return;
    g_ptr_array_unref(usage->members);
    g_hash_table_unref(usage->by_pid);
    g_free(usage);
}

static bool may_look_into(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/maps", pid);
    SCOPED(descriptor) int maps = open(path, O_RDONLY | O_CLOEXEC);
    return maps >= 0;
}

GArray *family_processes(pid_t root)
{
    SCOPED(family_usage) struct family_usage *family = family_usage_read(root);
    GArray *pids = g_array_new(false, false, sizeof(pid_t));
    g_array_append_val(pids, root);
    for (guint i = 1; i < family->members->len; i++) {
        const struct member *member = family->members->pdata[i];
        if (may_look_into(member->pid))
            g_array_append_val(pids, member->pid);
    }
    return pids;
}

/* A member that has gone has passed its figures to whoever reaped it. That may be a stranger, or
 * nobody, and then the others' do not make up for it. */
static int64_t growth(const struct family_usage *earlier, const struct family_usage *now,
                      enum figure figure)
{
    int64_t own = 0, reaped = 0;
    for (guint i = 0; i < now->members->len; i++) {
        const struct member *member = now->members->pdata[i];
        own += (int64_t)member->own[figure];
        reaped += (int64_t)member->reaped[figure];
    }
    for (guint i = 0; i < earlier->members->len; i++) {
        const struct member *member = earlier->members->pdata[i], *later = find(now, member->pid);
        bool lives = later && later->start_ticks == member->start_ticks;
        *(lives ? &own : &reaped) -= (int64_t)member->own[figure];
        reaped -= (int64_t)member->reaped[figure];
    }
    return own + MAX(reaped, 0);
}

static struct timeval from_ns(int64_t ns)
{
    return (struct timeval){ ns / 1000000000, ns % 1000000000 / 1000 };
}

bool family_usage_since(const struct family_usage *earlier, struct rusage *ret)
{
    if (!earlier->members->len)
        return false;
    pid_t root = ((const struct member *)earlier->members->pdata[0])->pid;
    SCOPED(family_usage) struct family_usage *now = family_usage_read(root);
    if (!now->members->len)
        return false;
    /* Orphans have left the tree, but not the measurement. */
    for (guint i = 1; i < earlier->members->len; i++) {
        const struct member *member = earlier->members->pdata[i];
        struct member later;
        if (!find(now, member->pid) && read_member(member->pid, &later) &&
            later.start_ticks == member->start_ticks)
            add_tree(now, member->pid);
    }
    /* As in getrusage, ticks only divide the time between the modes. */
    int64_t cpu_ns = growth(earlier, now, CPU_NS), system = growth(earlier, now, SYSTEM_TICKS);
    int64_t ticks = system + growth(earlier, now, USER_TICKS);
    int64_t system_ns = ticks ? (int64_t)((long double)cpu_ns * system / ticks) : 0;
    *ret = (struct rusage){ .ru_utime = from_ns(cpu_ns - system_ns),
                            .ru_stime = from_ns(system_ns),
                            .ru_minflt = growth(earlier, now, MINOR_FAULTS),
                            .ru_majflt = growth(earlier, now, MAJOR_FAULTS) };
    return true;
}
