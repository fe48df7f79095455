/* A process's figures take in those of the children that it has waited for, so the sum over the
 * processes that exist also covers those that lived between two readings. */
#include "sources/intervals/accounts.h"

#include "base/clock.h"
#include "procfs/stat.h"

#include <unistd.h>

enum {
    LOOKS_PERCENT = 2 /* of a processor */
};

struct holder {
    pid_t pid, parent;
    struct accounts last;
};

struct accountant {
    struct proc_tree *tree;
    GArray *holders;  /* the processes that are not yet reaped */
    guint known;      /* of tree->processes */
    GHashTable *pids; /* of all those */
    GPtrArray *threads;
    guint known_threads;
    int64_t next_look_ns;
    struct accounts settled; /* of ended threads, and of processes that a stranger waited for */
};

struct accountant *accountant_create(pid_t root)
{
    struct accountant *accountant = g_new(struct accountant, 1);
    *accountant = (struct accountant){ .tree = proc_tree_create(root),
                                       .holders = g_array_new(false, false, sizeof(struct holder)),
                                       .pids = g_hash_table_new(NULL, NULL),
                                       .threads = g_ptr_array_new() };
    return accountant;
}

void accountant_destroy(struct accountant *accountant)
{
    if (!accountant)
        return;
    proc_tree_destroy(accountant->tree);
    g_array_unref(accountant->holders);
    g_hash_table_unref(accountant->pids);
    g_ptr_array_unref(accountant->threads);
    g_free(accountant);
}

static bool read_holder(struct holder *holder)
{
    struct proc_stat stat;
    uint64_t own_ns, reaped_ns;
    if (!proc_stat_read_timed(holder->pid, &stat, &own_ns, &reaped_ns))
        return false;
    const uint64_t *field = stat.fields;
    holder->parent = (pid_t)field[STAT_PARENT];
    holder->last = (struct accounts){ {
        [ACCOUNT_CPU] = own_ns + reaped_ns,
        [ACCOUNT_MINOR_FAULTS] = field[STAT_MINOR_FAULTS] + field[STAT_CHILDREN_MINOR_FAULTS],
        [ACCOUNT_MAJOR_FAULTS] = field[STAT_MAJOR_FAULTS] + field[STAT_CHILDREN_MAJOR_FAULTS],
        [ACCOUNT_RESIDENT] = field[STAT_RESIDENT_PAGES] * sysconf(_SC_PAGESIZE),
    } };
    return true;
}

static void add(struct accounts *sum, const struct accounts *part)
{
    for (int i = 0; i < ACCOUNT_COUNT; i++)
        sum->values[i] += part->values[i];
}

/* Parents come first, so a child that is reaped meanwhile is missed once, never counted twice. */
static void read_processes(struct accountant *accountant, struct accounts *sum)
{
    const GPtrArray *processes = accountant->tree->processes;
    for (; accountant->known < processes->len; accountant->known++) {
        struct holder holder = {
            ((struct proc_process *)processes->pdata[accountant->known])->pid
        };
        g_array_append_val(accountant->holders, holder);
        g_hash_table_add(accountant->pids, GINT_TO_POINTER(holder.pid));
    }
    struct holder *holders = (struct holder *)accountant->holders->data;
    guint kept = 0;
    for (guint i = 0; i < accountant->holders->len; i++) {
        struct holder *holder = &holders[i];
        if (read_holder(holder)) {
            add(sum, &holder->last);
            holders[kept++] = *holder;
        } else if (!g_hash_table_contains(accountant->pids, GINT_TO_POINTER(holder->parent))) {
            holder->last.values[ACCOUNT_RESIDENT] = 0;
            add(&accountant->settled, &holder->last);
        }
    }
    g_array_set_size(accountant->holders, kept);
}

static void read_threads(struct accountant *accountant, struct accounts *sum)
{
    const GPtrArray *all = accountant->tree->threads;
    while (accountant->known_threads < all->len)
        g_ptr_array_add(accountant->threads, all->pdata[accountant->known_threads++]);
    for (guint i = accountant->threads->len; i-- > 0;) {
        const struct proc_thread *thread = accountant->threads->pdata[i];
        /* One that is on a processor has yet to leave it. */
        uint64_t switches = thread->times.timeslices - (thread->state == 'R');
        add(thread->state ? sum : &accountant->settled,
            &(struct accounts){ { [ACCOUNT_RUNNABLE] = thread->times.runnable_ns,
                                  [ACCOUNT_SWITCHES] = thread->times.timeslices ? switches : 0 } });
        if (!thread->state)
            g_ptr_array_remove_index_fast(accountant->threads, i);
    }
}

void accountant_look(struct accountant *accountant)
{
    if (monotonic_ns() < accountant->next_look_ns)
        return;
    int64_t before_ns = proc_tree_own_cpu_ns(accountant->tree);
    proc_tree_refresh(accountant->tree);
    int64_t cost_ns = proc_tree_own_cpu_ns(accountant->tree) - before_ns;
    accountant->next_look_ns = accountant->tree->refreshed_ns + cost_ns * 100 / LOOKS_PERCENT;
}

struct accounts accountant_read(struct accountant *accountant)
{
    struct accounts sum = { 0 };
    proc_tree_refresh(accountant->tree);
    read_processes(accountant, &sum);
    read_threads(accountant, &sum);
    add(&sum, &accountant->settled);
    return sum;
}
