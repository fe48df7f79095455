#include "procfs/tree.h"

#include "base/clock.h"
#include "base/kernel_file.h"
#include "procfs/deputy.h"
#include "procfs/glimpse.h"
#include "procfs/running.h"
#include "procfs/stat.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>

enum {
    FIRST_STACK_LIMIT = 64 << 10,
    MAX_STACK_LIMIT = 8 << 20,
    SPARE_DESCRIPTORS = 256,
    /* A library can take the place of another, and then no lookup fails to tell of it. */
    MAPPINGS_LIFE_NS = 200000000,
};

static char *thread_path(const struct proc_thread *thread, const char *name)
{
    return g_strdup_printf("/proc/%d/task/%d/%s", thread->process->pid, thread->tid, name);
}

static char *thread_text(const struct proc_thread *thread, const char *name)
{
    g_autofree char *path = thread_path(thread, name);
    return kernel_file_read(NULL, "%s", path);
}

static const char *status_field(const char *text, const char *label)
{
    const char *at = text ? strstr(text, label) : NULL;
    return at ? at + strlen(label) : "";
}

struct proc_status proc_thread_status(const struct proc_thread *thread)
{
    g_autofree char *text = thread_text(thread, "status");
    struct proc_status status = {
        .parent = (pid_t)strtol(status_field(text, "\nPPid:"), NULL, 10),
        .tracer = (pid_t)strtol(status_field(text, "\nTracerPid:"), NULL, 10),
        .own_tid = thread->tid,
        .pending = strtoull(status_field(text, "\nSigPnd:"), NULL, 16) |
                   strtoull(status_field(text, "\nShdPnd:"), NULL, 16),
        .blocked = strtoull(status_field(text, "\nSigBlk:"), NULL, 16),
        .ignored = strtoull(status_field(text, "\nSigIgn:"), NULL, 16),
        .caught = strtoull(status_field(text, "\nSigCgt:"), NULL, 16),
    };
    for (const char *at = status_field(text, "\nNSpid:"); *at == '\t';)
        status.own_tid = (pid_t)strtol(at, (char **)&at, 10);
    return status;
}

bool proc_thread_has_children(const struct proc_thread *thread)
{
    g_autofree char *text = thread_text(thread, "children");
    return text && *text;
}

bool proc_thread_read(const struct proc_tree *tree, struct proc_thread *thread, enum proc_file file,
                      char *text, size_t size)
{
    static const char *const names[] = { "schedstat", "stat", "syscall" };
    SCOPED(descriptor) int passing = -1;
    int descriptor = thread->files[file];
    if (descriptor < 0) {
        g_autofree char *path = thread_path(thread, names[file]);
        if ((descriptor = open(path, O_RDONLY | O_CLOEXEC)) < 0)
            return false;
        *(descriptor < tree->descriptor_limit ? &thread->files[file] : &passing) = descriptor;
    }
    ssize_t length = pread(descriptor, text, size - 1, 0);
    text[MAX(length, 0)] = '\0';
    return length > 0;
}

/* ---- Processes. ---- */

static void read_mappings(const struct proc_tree *tree, struct proc_process *process, pid_t tid)
{
    proc_mappings_read(&process->mappings, tid);
    process->checked_ns = tree->refreshed_ns;
}

void proc_process_need_mappings(const struct proc_tree *tree, const struct proc_thread *thread)
{
    int64_t checked_ns = thread->process->checked_ns;
    if (!checked_ns || tree->refreshed_ns - checked_ns > MAPPINGS_LIFE_NS)
        read_mappings(tree, thread->process, thread->tid);
}

bool proc_process_look_again(const struct proc_tree *tree, const struct proc_thread *thread,
                             int64_t patience_ns)
{
    struct proc_process *process = thread->process;
    unsigned generation = process->mappings.generation;
    if (tree->refreshed_ns - process->checked_ns > patience_ns)
        read_mappings(tree, process, thread->tid);
    return process->mappings.generation != generation;
}

static void read_program(const struct proc_thread *thread)
{
    struct proc_process *process = thread->process;
    g_autofree char *link = thread_path(thread, "exe");
    g_free(process->path);
    g_strfreev(process->command);
    process->path = g_file_read_link(link, NULL) ?: g_strdup(thread->name);
    process->command = running_command(thread->tid);
    process->image++;
    process->checked_ns = 0;
}

static void destroy_process(void *element)
{
    struct proc_process *process = element;
    proc_mappings_clear(&process->mappings);
    g_free(process->path);
    g_strfreev(process->command);
    g_free(process);
}

/* ---- Threads. ---- */

static void close_files(struct proc_thread *thread)
{
    for (int i = 0; i < PROC_FILE_COUNT; i++) {
        release_descriptor(&thread->files[i]);
        thread->files[i] = -1;
    }
}

static void destroy_thread(void *element)
{
    close_files(element);
    g_free(element);
}

static bool read_stat(struct proc_tree *tree, struct proc_thread *thread)
{
    char text[1024];
    struct proc_stat stat;
    if (!proc_thread_read(tree, thread, PROC_STAT, text, sizeof(text)) ||
        !proc_stat_parse(text, &stat))
        return false;
    struct proc_process *process = thread->process;
    process->counted_threads = stat.fields[STAT_THREADS];
    process->was_threaded |= process->counted_threads > 1;
    if (stat.state == 'Z' || stat.state == 'X')
        return false;
    memcpy(thread->name, stat.name, sizeof(thread->name));
    thread->state = stat.state;
    thread->system_ticks = stat.fields[STAT_SYSTEM_TICKS];

    /* These are 0 in the middle of an exec or an exit. */
    uint64_t code_end = stat.fields[STAT_CODE_END];
    uint64_t layout = code_end ? code_end * 31 + stat.fields[STAT_STACK_START] : 0;
    if (!process->image || (layout && layout != process->layout)) {
        process->layout = layout;
        process->is_32_bit =
            stat.fields[STAT_STACK_START] && stat.fields[STAT_STACK_START] <= UINT32_MAX;
        read_program(thread);
    }
    return true;
}

static bool read_times(const struct proc_tree *tree, struct proc_thread *thread,
                       struct proc_times *ret)
{
    char text[96], *at = text;
    if (!proc_thread_read(tree, thread, PROC_SCHEDSTAT, text, sizeof(text)))
        return false;
    ret->running_ns = strtoull(at, &at, 10);
    ret->runnable_ns = strtoull(at, &at, 10);
    ret->timeslices = strtoull(at, &at, 10);
    return true;
}

uint64_t proc_thread_timeslices(const struct proc_tree *tree, struct proc_thread *thread)
{
    struct proc_times times;
    return read_times(tree, thread, &times) ? times.timeslices : 0;
}

void proc_thread_deepen(struct proc_thread *thread)
{
    thread->stack_limit = MIN(4 * thread->stack_limit, MAX_STACK_LIMIT);
}

static pid_t own_tid(const struct proc_tree *tree, pid_t tid)
{
    struct proc_thread *thread = g_hash_table_lookup(tree->by_tid, GINT_TO_POINTER(tid));
    if (thread && !thread->own_tid)
        thread->own_tid = proc_thread_status(thread).own_tid;
    return thread ? thread->own_tid : 0;
}

struct proc_thread *proc_tree_find(const struct proc_tree *tree, const struct proc_thread *viewer,
                                   pid_t tid)
{
    if (own_tid(tree, viewer->tid) == viewer->tid) {
        struct proc_thread *thread = g_hash_table_lookup(tree->by_tid, GINT_TO_POINTER(tid));
        return thread && thread->state ? thread : NULL;
    }
    for (guint i = 0; tid && i < tree->live->len; i++) {
        struct proc_thread *thread = tree->live->pdata[i];
        if (thread->process == viewer->process && own_tid(tree, thread->tid) == tid)
            return thread;
    }
    return NULL;
}

/* A thread that calls exec ends all others, and goes on under the leader's number with its own
 * times. Only those tell, and the new program may not be loaded yet. */
static bool was_replaced(const struct proc_tree *tree, const struct proc_thread *thread,
                         uint64_t running_ns, bool has_new_program)
{
    const struct proc_process *process = thread->process;
    uint64_t most_ns = tree->refreshed_ns - thread->last_seen_ns + LONGEST_TICK_NS;
    return thread->tid == process->pid && thread->last_seen_ns &&
           (process->live_threads > 1 || process->shrunk_ns >= thread->last_seen_ns) &&
           (process->counted_threads == 1 || has_new_program) &&
           running_ns - thread->times.running_ns > most_ns;
}

/* False if it has ended. */
static bool update_thread(struct proc_tree *tree, struct proc_thread *thread)
{
    struct proc_times times = thread->times;
    bool has_times = read_times(tree, thread, &times);
    thread->has_run = !has_times || !times.timeslices || thread->state == 'R' ||
                      memcmp(&times, &thread->times, sizeof(times)) != 0;
    unsigned image = thread->process->image;
    if (thread->has_run &&
        (!read_stat(tree, thread) ||
         was_replaced(tree, thread, times.running_ns, thread->process->image != image)))
        return false;
    /* They fall if a thread that was never seen has taken the number by an exec. */
    thread->times =
        (struct proc_times){ MAX(times.running_ns, thread->times.running_ns),
                             MAX(times.runnable_ns, thread->times.runnable_ns), times.timeslices };
    thread->last_seen_ns = tree->refreshed_ns;
    return true;
}

static struct proc_thread *add_thread(struct proc_tree *tree, struct proc_process *process,
                                      pid_t tid, int64_t unseen_ns)
{
    struct proc_thread *thread = g_new(struct proc_thread, 1);
    *thread = (struct proc_thread){ .process = process,
                                    .tid = tid,
                                    .unseen_ns = unseen_ns,
                                    .first_seen_ns = tree->refreshed_ns,
                                    .stack_limit = FIRST_STACK_LIMIT,
                                    .files = { -1, -1, -1 } };
    if (!update_thread(tree, thread)) {
        destroy_thread(thread);
        return NULL;
    }
    process->live_threads++;
    g_ptr_array_add(tree->threads, thread);
    g_ptr_array_add(tree->live, thread);
    g_hash_table_insert(tree->by_tid, GINT_TO_POINTER(tid), thread);
    return thread;
}

static void find_threads(struct proc_tree *tree, struct proc_process *process, int64_t unseen_ns)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/task", process->pid);
    g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
    for (const char *name; directory && (name = g_dir_read_name(directory));) {
        pid_t tid = (pid_t)strtol(name, NULL, 10);
        if (!g_hash_table_contains(tree->by_tid, GINT_TO_POINTER(tid)))
            add_thread(tree, process, tid, unseen_ns);
    }
    process->counted_threads = process->live_threads;
}

static void add_process(struct proc_tree *tree, struct proc_process *parent, pid_t pid,
                        int64_t unseen_ns)
{
    struct proc_process *process = g_new(struct proc_process, 1);
    *process =
        (struct proc_process){ .pid = pid, .parent = parent, .first_seen_ns = tree->refreshed_ns };
    if (!add_thread(tree, process, pid, unseen_ns) || process->counted_threads != 1)
        find_threads(tree, process, unseen_ns);
    if (process->live_threads)
        g_ptr_array_add(tree->processes, process);
    else
        destroy_process(process);
}

static bool is_followed(const struct proc_tree *tree, pid_t pid)
{
    /* A leader that has ended stands for its process while other threads live. */
    const struct proc_thread *thread = g_hash_table_lookup(tree->by_tid, GINT_TO_POINTER(pid));
    return thread && thread->process->live_threads;
}

static void find_children(struct proc_tree *tree, const struct proc_thread *thread,
                          int64_t unseen_ns)
{
    g_autofree char *text = thread_text(thread, "children");
    pid_t pid;
    for (char *at = text; at && (pid = (pid_t)strtol(at, &at, 10));) {
        if (is_followed(tree, pid) || pid == getpid()) /* as when it attaches to its shell */
            continue;
        g_hash_table_remove(tree->by_tid, GINT_TO_POINTER(pid));
        add_process(tree, thread->process, pid, unseen_ns);
    }
}

/* Nothing can have started unless the system has given out a new pid. A task shows a moment after
 * it gets one, so the search is repeated. */
static bool may_have_grown(struct proc_tree *tree)
{
    char text[128] = "";
    const char *last =
        pread(tree->newest_pid_file, text, sizeof(text) - 1, 0) > 0 ? strrchr(text, ' ') : NULL;
    int newest = last ? (int)strtol(last, NULL, 10) : 0;
    if (!newest || newest != tree->newest_pid)
        tree->searches_due = 4;
    tree->newest_pid = newest;
    return tree->searches_due > 0 && tree->searches_due--;
}

/* A thread that has gone may have the leader's number now, or have left unknown ones behind. */
static void find_survivors(struct proc_tree *tree, struct proc_process *process, int64_t unseen_ns)
{
    struct proc_thread *leader = g_hash_table_lookup(tree->by_tid, GINT_TO_POINTER(process->pid));
    if (process->was_threaded && (!leader || !leader->state) &&
        (leader = add_thread(tree, process, process->pid, 0)))
        leader->is_successor = true;
    if (process->was_threaded && !process->live_threads)
        find_threads(tree, process, unseen_ns);
    if (!process->live_threads)
        proc_mappings_clear(&process->mappings);
}

void proc_tree_refresh(struct proc_tree *tree)
{
    int64_t before_ns = tree->refreshed_ns;
    tree->refreshed_ns = monotonic_ns();
    bool search = may_have_grown(tree);
    g_autoptr(GSList) shrunk = NULL;
    guint kept = 0;
    for (guint i = 0; i < tree->live->len; i++) {
        struct proc_thread *thread = tree->live->pdata[i];
        if (update_thread(tree, thread)) {
            tree->live->pdata[kept++] = thread;
            continue;
        }
        thread->state = 0;
        close_files(thread);
        thread->process->live_threads--;
        if (thread->process->shrunk_ns != tree->refreshed_ns)
            shrunk = g_slist_prepend(shrunk, thread->process);
        thread->process->shrunk_ns = tree->refreshed_ns;
        if (thread->tid != thread->process->pid)
            g_hash_table_remove(tree->by_tid, GINT_TO_POINTER(thread->tid));
    }
    g_ptr_array_set_size(tree->live, (gint)kept);
    for (const GSList *it = shrunk; it; it = it->next)
        find_survivors(tree, it->data, before_ns);
    for (guint i = 0; search && i < tree->live->len; i++) {
        struct proc_thread *thread = tree->live->pdata[i];
        if (thread->process->counted_threads != thread->process->live_threads)
            find_threads(tree, thread->process, before_ns);
        if (thread->has_run)
            find_children(tree, thread, before_ns);
    }
}

/* Yama, at 1, lets a process trace its descendants. */
static bool only_ancestors_may_trace(pid_t root)
{
    if (waitid(P_PID, root, &(siginfo_t){ 0 }, WEXITED | WNOHANG | WNOWAIT))
        return false;
    g_autofree char *scope = kernel_file_read(NULL, "/proc/sys/kernel/yama/ptrace_scope");
    return scope && *scope != '0';
}

int64_t proc_tree_own_cpu_ns(const struct proc_tree *tree)
{
    return clock_ns(CLOCK_THREAD_CPUTIME_ID) + deputy_cpu_ns(tree->deputy);
}

struct proc_tree *proc_tree_create(pid_t root)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    struct proc_tree *tree = g_new(struct proc_tree, 1);
    *tree = (struct proc_tree){
        .processes = g_ptr_array_new_with_free_func(destroy_process),
        .threads = g_ptr_array_new_with_free_func(destroy_thread),
        .live = g_ptr_array_new(),
        .refreshed_ns = monotonic_ns(),
        .by_tid = g_hash_table_new(NULL, NULL),
        .interrupted = g_ptr_array_new(),
        .stack = g_byte_array_new(),
        .must_trace_itself = only_ancestors_may_trace(root),
        .newest_pid_file = open("/proc/loadavg", O_RDONLY | O_CLOEXEC),
        .descriptor_limit = (int)MIN(limit.rlim_cur, INT_MAX) - SPARE_DESCRIPTORS,
    };
    add_process(tree, NULL, root, 0);
    for (guint i = 0; i < tree->live->len; i++)
        find_children(tree, tree->live->pdata[i], 0);
    return tree;
}

void proc_tree_destroy(struct proc_tree *tree)
{
    if (!tree)
        return;
    proc_tree_let_go(tree);
    deputy_destroy(tree->deputy);
    g_ptr_array_unref(tree->live);
    g_ptr_array_unref(tree->interrupted);
    g_ptr_array_unref(tree->threads);
    g_ptr_array_unref(tree->processes);
    g_hash_table_unref(tree->by_tid);
    g_byte_array_unref(tree->stack);
    release_descriptor(&tree->newest_pid_file);
    g_free(tree);
}
