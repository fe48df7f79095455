/* Who is running: processes and threads, and what they map. */
#include "base/clock.h"
#include "base/containers.h"
#include "base/kernel_file.h"
#include "counters/host.h"
#include "procfs/family.h"
#include "procfs/mappings.h"
#include "procfs/running.h"
#include "procfs/stat.h"
#include "sources/tracker/state.h"

#include <errno.h>
#include <signal.h>

enum {
    LONGEST_NAME = 15,           /* that the kernel keeps */
    ADOPTION_REST_NS = 250000000 /* or reading /proc after each loss would cause the next */
};

static void destroy_process(void *pointer)
{
    struct tracked_process *process = pointer;
    g_strfreev(process->command);
    g_array_unref(process->space);
    g_free(process);
}

struct tracker *tracker_create(struct store *store, const struct request *request)
{
    struct tracker *tracker = g_new(struct tracker, 1);
    *tracker = (struct tracker){
        .store = store,
        .request = request,
        .started_ns = request && !request_attaches(request) ? g_get_real_time() * 1000 : 0,
        .strings = g_string_chunk_new(4096),
        .processes = g_ptr_array_new_with_free_func(destroy_process),
        .threads = g_ptr_array_new_with_free_func(g_free),
        .stored_processes = g_ptr_array_new(),
        .stored_threads = g_ptr_array_new(),
        .by_pid = g_hash_table_new(NULL, NULL),
        .by_tid = g_hash_table_new(NULL, NULL),
        .followed = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .build_ids = g_hash_table_new(g_str_hash, g_str_equal),
        .data_labels = g_hash_table_new(NULL, NULL),
        .kernel_space = space_create(),
    };
    return tracker;
}

void tracker_destroy(struct tracker *tracker)
{
    if (!tracker)
        return;
    g_ptr_array_unref(tracker->processes);
    g_ptr_array_unref(tracker->threads);
    g_ptr_array_unref(tracker->stored_processes);
    g_ptr_array_unref(tracker->stored_threads);
    g_hash_table_unref(tracker->by_pid);
    g_hash_table_unref(tracker->by_tid);
    g_hash_table_unref(tracker->followed);
    g_hash_table_unref(tracker->files);
    g_hash_table_unref(tracker->build_ids);
    g_hash_table_unref(tracker->data_labels);
    g_array_unref(tracker->kernel_space);
    release_names(&tracker->unnamed_files);
    address_set_clear(&tracker->kernel_addresses);
    g_string_chunk_free(tracker->strings);
    g_free(tracker);
}

static void set_program(struct tracker *tracker, struct tracked_process *process, const char *path)
{
    process->path = tracker_keep(tracker, path);
    process->is_included = !tracker->request || request_includes_process(tracker->request, path);
}

/* Who else is on the machine, and with what arguments, is no part of a result. */
static bool sees_bystanders(const struct tracker *tracker)
{
    return tracker->request && tracker->request->whole_system;
}

static void number_process(struct tracker *tracker, struct tracked_process *process)
{
    if (process->number)
        return;
    g_ptr_array_add(tracker->stored_processes, process);
    process->number = store_process_count(tracker->store) + tracker->stored_processes->len;
}

static uint32_t number_thread(struct tracker *tracker, struct tracked_thread *thread)
{
    if (!thread->number) {
        number_process(tracker, thread->process);
        g_ptr_array_add(tracker->stored_threads, thread);
        thread->number = store_thread_count(tracker->store) + tracker->stored_threads->len;
    }
    return thread->number;
}

static struct tracked_process *add_process(struct tracker *tracker, int32_t pid,
                                           struct tracked_process *parent)
{
    struct tracked_process *process = g_new(struct tracked_process, 1);
    *process = parent ? *parent : (struct tracked_process){ .name = pid ? "[unknown]" : "[idle]" };
    g_ptr_array_add(tracker->processes, process);
    g_hash_table_insert(tracker->by_pid, GINT_TO_POINTER(pid), process);
    process->number = 0;
    if (!sees_bystanders(tracker))
        number_process(tracker, process);
    process->pid = pid;
    process->parent = parent;
    process->command = g_strdupv(process->command);
    process->space = parent ? g_array_copy(parent->space) : space_create();
    process->generated = 0;
    process->adoption_due_ns = 0;
    process->has_own_program = false;
    process->precedes_fork = false;
    process->has_ended = false;
    if (!parent)
        process->is_included = !tracker->request || !*tracker->request->included_processes;
    return process;
}

static struct tracked_process *find_process(struct tracker *tracker, int32_t pid)
{
    return g_hash_table_lookup(tracker->by_pid, GINT_TO_POINTER(pid))
               ?: add_process(tracker, pid, NULL);
}

static struct tracked_thread *add_thread(struct tracker *tracker, struct tracked_process *process,
                                         int32_t tid)
{
    struct tracked_thread *thread = g_new(struct tracked_thread, 1);
    g_ptr_array_add(tracker->threads, thread);
    g_hash_table_insert(tracker->by_tid, GINT_TO_POINTER(tid), thread);
    *thread = (struct tracked_thread){ 0, tid, process, process->name };
    if (!sees_bystanders(tracker))
        number_thread(tracker, thread);
    return tracker->recent = thread;
}

static struct tracked_thread *find_thread(struct tracker *tracker, int32_t pid, int32_t tid)
{
    struct tracked_thread *thread = tracker->recent;
    if (!thread || thread->tid != tid)
        thread = g_hash_table_lookup(tracker->by_tid, GINT_TO_POINTER(tid));
    if (!thread || thread->process->pid != pid)
        thread = add_thread(tracker, find_process(tracker, pid), tid);
    return tracker->recent = thread;
}

uint32_t tracker_scope(struct tracker *tracker, struct tracked_thread *thread)
{
    if (!thread->scope)
        thread->scope =
            store_scope(tracker->store, &(struct scope){ number_thread(tracker, thread) });
    return thread->scope;
}

bool tracker_region(struct tracker *tracker, const struct tracked_thread *thread, uint64_t time_ns,
                    uint32_t *ret)
{
    return regions_locate(tracker->request ? tracker->request->regions : NULL, thread->tid,
                          time_ns ?: UINT64_MAX, ret);
}

uint32_t tracker_scope_at(struct tracker *tracker, struct tracked_thread *thread, uint64_t time_ns)
{
    struct scope scope = { 0 };
    if (!tracker_region(tracker, thread, time_ns, &scope.labels[LABEL_REGION]))
        return 0;
    scope.thread = number_thread(tracker, thread);
    return scope.labels[LABEL_REGION] ? store_scope(tracker->store, &scope)
                                      : tracker_scope(tracker, thread);
}

static void take_mapping(struct tracker *tracker, int32_t pid, const struct record_mapping *record)
{
    struct tracked_mapping mapping = { .start = record->start,
                                       .end = record->start + MIN(record->length, ~record->start),
                                       .offset = record->offset,
                                       .path = tracker_keep(tracker, record->path),
                                       .is_code = record->is_code,
                                       .file = files_find(tracker, pid, record) };
    if (pid == -1) {
        space_map(tracker->kernel_space, &mapping);
        return;
    }
    struct tracked_process *process = find_process(tracker, pid);
    space_map(process->space, &mapping);
    if (process->awaits_program && mapping.file) {
        /* A script's name is not its interpreter's. */
        g_autofree char *name = g_path_get_basename(mapping.path);
        if (strlen(process->name) == LONGEST_NAME && g_str_has_prefix(name, process->name))
            process->name = tracker_keep(tracker, name);
        set_program(tracker, process,
                    g_str_equal(name, process->name) ? mapping.path : process->name);
        process->awaits_program = false;
    }
}

static void take_name(struct tracker *tracker, const struct record *record)
{
    struct tracked_thread *thread = find_thread(tracker, record->pid, record->tid);
    struct tracked_process *process = thread->process;
    bool is_exec = record->misc & PERF_RECORD_MISC_COMM_EXEC;
    thread->name = tracker_keep(tracker, record->name);
    if (!is_exec && (process->path || record->pid != record->tid))
        return;
    /* The exec that starts the program changes nothing that tracker_begin has set. */
    if (is_exec && process->path && !process->space->len)
        return;
    process->name = thread->name;
    process->awaits_program = true;
    process->has_ended = false;
    if (is_exec) {
        g_array_set_size(process->space, 0);
        g_clear_pointer(&process->command, g_strfreev);
        process->started_time = record->time;
        process->has_own_program = record->time != 0;
    }
}

static void take_fork(struct tracker *tracker, const struct record *record)
{
    const struct tracked_thread *parent =
        g_hash_table_lookup(tracker->by_tid, GINT_TO_POINTER(record->other.tid));
    struct tracked_process *process =
        g_hash_table_lookup(tracker->by_pid, GINT_TO_POINTER(record->pid));
    if (record->pid == record->other.pid) {
        process = find_process(tracker, record->pid);
    } else if (process && process->precedes_fork && !process->has_ended) {
        process->precedes_fork = false;
        return;
    } else {
        process =
            add_process(tracker, record->pid,
                        g_hash_table_lookup(tracker->by_pid, GINT_TO_POINTER(record->other.pid)));
        /* perf makes up such a fork for a process that was already running. */
        if (record->misc & PERF_RECORD_MISC_FORK_EXEC)
            g_array_set_size(process->space, 0);
        if (!tracker->request)
            process->path = NULL;
    }
    add_thread(tracker, process, record->tid)->name = parent ? parent->name : process->name;
}

void tracker_record(struct tracker *tracker, const struct record *record)
{
    tracker->latest_time = MAX(tracker->latest_time, record->time);
    if (record->type == PERF_RECORD_MMAP)
        take_mapping(tracker, record->pid, &record->mapping);
    else if (record->type == PERF_RECORD_COMM)
        take_name(tracker, record);
    else if (record->type == PERF_RECORD_FORK)
        take_fork(tracker, record);
    else if (record->type == PERF_RECORD_EXIT && record->pid == record->tid)
        find_process(tracker, record->pid)->has_ended = true;
    else if (record->type == PERF_RECORD_LOST)
        tracker->losses++;
}

static bool is_mapped(const struct tracked_process *process, const struct proc_mapping *mapping)
{
    const struct tracked_mapping *known = space_find(process->space, mapping->start);
    return known && known->end >= mapping->end && known->is_code == mapping->is_executable &&
           known->offset + (mapping->start - known->start) == mapping->offset &&
           g_str_has_prefix(mapping->path, known->path); /* " (deleted)" may follow */
}

/* Returns whether the program's own file is among those that were not known. */
static bool adopt_mappings(struct tracker *tracker, struct tracked_process *process,
                           const char *program)
{
    struct proc_mappings mappings = { 0 };
    bool is_new_program = false;
    proc_mappings_read(&mappings, running_thread(process->pid));
    process->awaits_program &= !proc_mappings_count(&mappings);
    for (guint i = 0; i < proc_mappings_count(&mappings); i++) {
        const struct proc_mapping *it = proc_mappings_at(&mappings, i);
        if (is_mapped(process, it))
            continue;
        is_new_program |= it->is_executable && !g_strcmp0(it->path, program);
        take_mapping(tracker, process->pid,
                     &(struct record_mapping){ it->start, it->end - it->start, it->offset, it->path,
                                               it->is_executable, .inode = it->inode });
    }
    proc_mappings_clear(&mappings);
    return is_new_program;
}

static void adopt(struct tracker *tracker, pid_t pid)
{
    struct tracked_process *process = find_process(tracker, pid);
    g_autofree char *path = NULL;
    g_auto(GStrv) command = NULL;
    if (!running_program(pid, &path, &command))
        return;
    if (adopt_mappings(tracker, process, path) || !process->path) {
        g_autofree char *name = g_path_get_basename(path);
        process->name = tracker_keep(tracker, name);
        set_program(tracker, process, path);
        g_strfreev(process->command);
        process->command = g_steal_pointer(&command);
    }
    g_autofree pid_t *threads = NULL;
    for (int i = 0, count = host_threads(pid, &threads); i < count; i++) {
        g_autofree char *name = kernel_file_read(NULL, "/proc/%d/task/%d/comm", pid, threads[i]);
        if (name)
            find_thread(tracker, pid, threads[i])->name = tracker_keep(tracker, g_strchomp(name));
    }
}

bool tracker_has_process(const struct tracker *tracker, const char *name)
{
    for (guint i = 0; i < tracker->processes->len; i++) {
        const struct tracked_process *process = tracker->processes->pdata[i];
        if (!strncmp(process->name, name, LONGEST_NAME))
            return true;
    }
    return false;
}

static void adopt_family(struct tracker *tracker, pid_t root)
{
    g_autoptr(GArray) family = family_processes(root);
    adopt(tracker, root);
    for (guint i = 1; i < family->len; i++) {
        pid_t pid = g_array_index(family, pid_t, i);
        struct proc_stat stat;
        if (!proc_stat_read(pid, &stat) || (stat.state == 'Z' && stat.fields[STAT_THREADS] == 1))
            continue;
        struct tracked_process *process = find_process(tracker, pid);
        process->parent =
            g_hash_table_lookup(tracker->by_pid, GINT_TO_POINTER((pid_t)stat.fields[STAT_PARENT]));
        process->precedes_fork = true;
        adopt(tracker, pid);
    }
}

struct tracked_thread *tracker_thread(struct tracker *tracker, int32_t pid, int32_t tid)
{
    struct tracked_thread *thread = find_thread(tracker, pid, tid);
    struct tracked_process *process = thread->process;
    if (process->known_losses != tracker->losses && monotonic_ns() >= process->adoption_due_ns) {
        process->known_losses = tracker->losses;
        process->adoption_due_ns = monotonic_ns() + ADOPTION_REST_NS;
        if (running_is_visible())
            adopt(tracker, pid);
    }
    return thread;
}

void tracker_begin(struct tracker *tracker, const struct launch *launch)
{
    const struct request *request = tracker->request;
    regions_want_timelines(request->regions);
    if (launch->is_attached && launch->pid) {
        adopt_family(tracker, launch->pid);
    } else if (launch->pid) {
        struct tracked_process *process = find_process(tracker, launch->pid);
        g_autofree char *name = g_path_get_basename(request->program.path);
        process->name = tracker_keep(tracker, name);
        process->command = g_strdupv((char **)request->command);
        process->has_own_program = true;
        number_process(tracker, process);
        set_program(tracker, process, request->program.path);
    }
    g_autoptr(GDir) all = request->whole_system ? g_dir_open("/proc", 0, NULL) : NULL;
    for (const char *name; all && (name = g_dir_read_name(all));) {
        pid_t pid = (pid_t)g_ascii_strtoll(name, NULL, 10);
        if (pid > 0 && pid != launch->pid)
            adopt(tracker, pid);
    }
}

static void tell_of_program(struct regions *regions, const struct tracked_process *process)
{
    SCOPED(names) struct names paths = { 0 };
    for (guint i = 0; i < process->space->len; i++) {
        const struct tracked_mapping *it =
            &g_array_index(process->space, struct tracked_mapping, i);
        if (it->is_code && it->file)
            names_add(&paths, it->path);
    }
    regions_note_program(regions, process->name, names_of(paths));
}

void tracker_finish(struct tracker *tracker, const struct outcome *outcome)
{
    files_name_code(tracker);
    bool is_all_ours = tracker->request && !request_attaches(tracker->request);
    unsigned outliving = 0;
    for (guint i = 0; i < tracker->stored_processes->len; i++) {
        const struct tracked_process *it = tracker->stored_processes->pdata[i];
        bool has_ended = it->has_ended || (tracker->losses && kill(it->pid, 0) && errno == ESRCH);
        struct process process = {
            .parent = it->parent && it->parent->number < it->number ? it->parent->number : 0,
            .pid = it->pid,
            .name = it->name,
            .command = (const char *const *)it->command,
            .state = has_ended || !tracker->request || tracker->request->whole_system
                         ? PROCESS_UNKNOWN
                         : PROCESS_RUNNING,
            .unmeasured = it->is_included ? NULL : "left out by name",
        };
        if (outcome && !outcome->is_attached && it->pid == outcome->pid) {
            process.state = PROCESS_ENDED;
            process.wait_status = outcome->wait_status;
        }
        if (is_all_ours && it->has_own_program && regions_are_used(tracker->request->regions))
            tell_of_program(tracker->request->regions, it);
        outliving += is_all_ours && process.state == PROCESS_RUNNING;
        store_add_process(tracker->store, &process);
    }
    for (guint i = 0; i < tracker->stored_threads->len; i++) {
        const struct tracked_thread *it = tracker->stored_threads->pdata[i];
        store_add_thread(tracker->store,
                         &(struct thread){ it->process->number, it->tid, it->name });
    }
    if (outliving)
        store_add_finding(tracker->store, "children-still-running", SEVERITY_WARNING,
                          "Children that outlived the program: %u. Their values stop where it "
                          "ended.",
                          outliving);
}
