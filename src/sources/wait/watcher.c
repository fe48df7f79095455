#include "sources/wait/watcher.h"

#include "base/containers.h"
#include "sources/wait/futex.h"
#include "sources/wait/sockets.h"

#include <inttypes.h>
#include <sys/syscall.h>

enum {
    MAPPINGS_PATIENCE_NS = 10000000,
    BRISK_TIMESLICES = 4, /* between two looks */
    MAX_UNPLACED_NS = 10000000,
};

static void destroy_subject(void *subject)
{
    g_free(((struct subject *)subject)->cause.name);
    g_free(subject);
}

static void confirm_holder(void *context, struct proc_thread *thread);

struct watcher *watcher_create(struct store *store, struct tracker *tracker,
                               const struct launch *launch, const struct perf_event_attr *sampled)
{
    struct watcher *watcher = g_new(struct watcher, 1);
    *watcher = (struct watcher){
        .store = store,
        .tracker = tracker,
        .tree = proc_tree_create(launch->pid),
        .stacks = stacks_create(store, tracker),
        .sockets = sockets_create(),
        .running_stacks = { store, tracker, NATIVE_MACHINE, .is_live = true, .folds_kernel = true },
        .sampled = sampled,
        .is_attached = launch->is_attached,
        .started_ns = launch->started_ns,
        .round_ns = launch->started_ns,
        .sheets = g_ptr_array_new_with_free_func(timesheet_destroy),
        .subjects = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, destroy_subject),
        .contended = g_ptr_array_new(),
        .to_stop = g_ptr_array_new(),
    };
    watcher->tree->while_stopped = confirm_holder;
    return watcher;
}

void watcher_destroy(struct watcher *watcher)
{
    if (!watcher)
        return;
    proc_tree_destroy(watcher->tree);
    stacks_destroy(watcher->stacks);
    sockets_destroy(watcher->sockets);
    stack_reader_clear(&watcher->running_stacks);
    g_ptr_array_unref(watcher->sheets);
    g_hash_table_unref(watcher->subjects);
    g_ptr_array_unref(watcher->contended);
    g_ptr_array_unref(watcher->to_stop);
    g_free(watcher);
}

/* ---- Threads. ---- */

static struct timesheet *sheet_of(struct watcher *watcher, struct tracked_thread *tracked)
{
    if (!tracked->user)
        g_ptr_array_add(watcher->sheets, tracked->user = timesheet_create(tracked));
    return tracked->user;
}

static struct tracked_thread *follow(struct watcher *watcher, const struct proc_thread *thread)
{
    if (watcher->sampled)
        return tracker_thread(watcher->tracker, thread->process->pid, thread->tid);
    return tracker_follow(watcher->tracker, thread);
}

static struct timesheet *meet(struct watcher *watcher, struct proc_thread *thread)
{
    struct timesheet *sheet = sheet_of(watcher, follow(watcher, thread));
    if (sheet->thread) { /* its number has passed to another thread */
        sheet->tracked->user = NULL;
        sheet = sheet_of(watcher, sheet->tracked);
    }
    sheet->thread = thread;
    sheet->lacks_kernel = watcher->sampled && watcher->sampled->exclude_kernel;
    sheet->start_ns = watcher->started_ns;
    if (thread->unseen_ns) {
        int64_t accounted = (int64_t)(thread->times.running_ns + thread->times.runnable_ns);
        sheet->start_ns =
            thread->first_seen_ns - MAX(accounted, (thread->first_seen_ns - thread->unseen_ns) / 2);
    } else if (watcher->is_attached || thread->is_successor) {
        sheet->earlier = thread->times;
        sheet->charge = charge_so_far(thread);
        sheet->earlier_system_ticks = thread->system_ticks;
        sheet->start_ns = thread->last_seen_ns;
    }
    sheet->looked = sheet->earlier;
    return thread->user = sheet;
}

static struct walked walk_once(struct watcher *watcher, struct proc_thread *thread,
                               const struct glimpse *glimpse, bool is_blocked)
{
    struct tracked_thread *tracked = follow(watcher, thread);
    if (is_blocked)
        return stacks_walk(watcher->stacks, tracked->process, thread->tid, glimpse);
    struct stack_reader *reader = &watcher->running_stacks;
    struct registers registers = glimpse_registers(glimpse);
    uint64_t cut = reader->cut;
    uint32_t stack =
        stack_reader_unwind(reader, tracked, &registers, glimpse->stack, glimpse->stack_size);
    if (reader->reached_end_of_copy)
        proc_thread_deepen(thread);
    return (struct walked){ stack, reader->cut != cut };
}

static struct walked walk(struct watcher *watcher, struct proc_thread *thread,
                          const struct glimpse *glimpse, bool is_blocked)
{
    struct timesheet *sheet = thread->user;
    struct walked walked = walk_once(watcher, thread, glimpse, is_blocked);
    /* The cut may be at code that has just been mapped. */
    if (walked.is_cut && !watcher->sampled &&
        proc_process_look_again(watcher->tree, thread, is_blocked ? 0 : MAPPINGS_PATIENCE_NS))
        walked = walk_once(watcher, thread, glimpse, is_blocked);
    sheet->stack = walked.stack;
    sheet->is_cut = walked.is_cut;
    if (glimpse->syscall != NO_SYSCALL && glimpse->syscall != SYS_restart_syscall) {
        sheet->call = glimpse->syscall;
        sheet->call_pc = glimpse->pc;
    }
    return walked;
}

/* ---- Blocked threads. ---- */

static void label_subject(const struct watcher *watcher, struct subject *subject,
                          const char *holder)
{
    const struct cause *cause = &subject->cause;
    g_autofree char *pid = g_strdup_printf("%d", subject->process->pid);
    SCOPED(names) struct names facts = { 0 };
    const char *const pairs[][2] = { { "kind", wait_kind_name(cause->kind) },
                                     { "pid", cause->address ? pid : NULL },
                                     { "no_holder", cause->no_holder },
                                     { "holder", holder } };
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
        for (size_t j = 0; pairs[i][1] && j < 2; j++)
            names_add(&facts, pairs[i][j]);
    }
    struct label label = { LABEL_LOCK, .name = cause->name, .address = cause->address,
                           .facts = names_of(facts) };
    if (subject->label)
        store_replace_label(watcher->store, subject->label, &label);
    else
        subject->label = store_add_label(watcher->store, &label);
}

static char *subject_key(const struct tracked_process *process, const struct cause *cause)
{
    const struct shared_place *shared = &cause->shared;
    if (shared->device)
        return g_strdup_printf("%d shared %" PRIx64 " %" PRIx64 " %" PRIx64, cause->kind,
                               shared->device, shared->inode, shared->offset);
    return g_strdup_printf("%d %u %" PRIx64 " %s", cause->kind,
                           cause->address ? process->number : 0, cause->address, cause->name);
}

/* Takes over the cause's name. */
static struct subject *subject_for(struct watcher *watcher, const struct tracked_process *process,
                                   struct cause cause)
{
    g_autofree char *key = subject_key(process, &cause);
    struct subject *subject = g_hash_table_lookup(watcher->subjects, key);
    if (!subject) {
        subject = g_memdup2(&(struct subject){ cause, process }, sizeof(*subject));
        g_hash_table_insert(watcher->subjects, g_steal_pointer(&key), subject);
        label_subject(watcher, subject, NULL);
    } else if (cause.owner_form && !subject->cause.owner_form) {
        g_free(subject->cause.name);
        subject->cause = cause;
        subject->process = process;
        label_subject(watcher, subject, NULL);
    } else {
        g_free(cause.name);
    }
    return subject;
}

/* After a stop, a timed call goes on under another number, with the same arguments. Of the calls
 * that do, a futex has a pointer and a small operation, and a sleep has a clock or two pointers. */
static long resumed_call(const struct timesheet *sheet, const struct glimpse *glimpse,
                         enum routine routine)
{
    if (sheet->call_pc == glimpse->pc)
        return sheet->call;
    return routine                               ? SYS_futex
           : glimpse->arguments[0] <= UINT16_MAX ? SYS_clock_nanosleep
                                                 : SYS_restart_syscall;
}

static void look_at_blocked(struct watcher *watcher, struct proc_thread *thread)
{
    struct timesheet *sheet = thread->user;
    struct tracked_process *process = sheet->tracked->process;
    struct glimpse glimpse;
    enum glimpse_result result = glimpse_blocked(watcher->tree, thread, &glimpse);
    if (result == GLIMPSE_REFUSED) {
        watcher->was_refused = true;
        sheet->subject =
            subject_for(watcher, process, (struct cause){ WAIT_OTHER, g_strdup("[hidden]") });
    }
    if (result != GLIMPSE_TAKEN)
        return;
    struct walked walked = walk(watcher, thread, &glimpse, true);
    sheet->timeslices = glimpse.timeslices;
    if (walked.has_left_copy) {
        proc_thread_deepen(thread);
        if (proc_thread_timeslices(watcher->tree, thread) != glimpse.timeslices) {
            sheet->stack = 0;
            return;
        }
    }
    if (glimpse.syscall == SYS_restart_syscall)
        glimpse.syscall = resumed_call(sheet, &glimpse, walked.routine);
    struct blocked blocked = { watcher->tree,    thread,  &glimpse,        walked.routine,
                               watcher->tracker, process, watcher->sockets };
    struct cause cause = cause_find(&blocked);
    sheet->subject = subject_for(watcher, process, cause);
    sheet->lock_address = cause.address;
}

/* ---- Running threads. ---- */

/* Finds the time and the region for what is added to the sheet next. `time_ns` is 0 for now. */
static struct timesheet *placed(struct watcher *watcher, struct timesheet *sheet, uint64_t time_ns)
{
    sheet->elapsed_ns = MAX(((int64_t)time_ns ?: watcher->round_ns) - watcher->started_ns, 1);
    sheet->is_paused = !tracker_region(watcher->tracker, sheet->tracked, time_ns, &sheet->region);
    return sheet;
}

void watcher_take_sample(struct watcher *watcher, const struct record *record)
{
    struct tracked_thread *tracked = tracker_thread(watcher->tracker, record->pid, record->tid);
    struct stack_reader *reader = &watcher->running_stacks;
    if (!tracked->process->is_included)
        return;
    uint64_t cut = reader->cut;
    uint32_t stack = stack_reader_sample(reader, tracked, watcher->sampled, record);
    timesheet_add_running(placed(watcher, sheet_of(watcher, tracked), record->time), stack,
                          reader->cut != cut, record->sample.period);
    watcher->coverage.running_samples++;
}

static void ask_to_stop(struct watcher *watcher, struct timesheet *sheet)
{
    if (sheet->round != watcher->round)
        g_ptr_array_add(watcher->to_stop, sheet->thread);
    sheet->round = watcher->round;
}

/* Processes can have a lock that they share at different addresses. */
static struct proc_thread *holder_of(const struct watcher *watcher, const struct subject *lock)
{
    struct cause cause = lock->cause;
    cause.owner_address += lock->waiter->lock_address - cause.address;
    return futex_holder(watcher->tree, lock->waiter->thread, &cause);
}

/* A running thread's stack is a holder's only if it holds the lock while it is stopped. */
static void confirm_holder(void *context, struct proc_thread *thread)
{
    const struct watcher *watcher = context;
    for (guint i = 0; i < watcher->contended->len; i++) {
        struct subject *lock = watcher->contended->pdata[i];
        if (!lock->holder_stack && holder_of(watcher, lock) == thread) {
            lock->holder = thread->user;
            lock->is_confirmed = true;
        }
    }
}

static void take_stopped(void *context, struct proc_thread *thread, const struct glimpse *glimpse)
{
    struct watcher *watcher = context;
    struct timesheet *sheet = thread->user;
    sheet->subject = NULL; /* if it stopped late, it may have been seen blocked since */
    walk(watcher, thread, glimpse, false);
    uint64_t ns = watcher->sampled ? 0 : charge_glimpse(&sheet->charge, thread, glimpse);
    if (ns) {
        timesheet_add_running(placed(watcher, sheet, 0), sheet->stack, sheet->is_cut, ns);
        watcher->coverage.running_samples++;
    }
    for (guint i = 0; i < watcher->contended->len; i++) {
        struct subject *lock = watcher->contended->pdata[i];
        if (lock->is_confirmed && lock->holder == sheet)
            lock->holder_stack = sheet->stack;
    }
}

/* ---- A round. ---- */

/* A holder that has not moved since its stack was read has held the lock all that time. */
static void find_holder(struct watcher *watcher, const struct timesheet *waiter)
{
    struct subject *lock = waiter->subject;
    if (!lock->cause.owner_form || lock->round == watcher->round)
        return;
    lock->round = watcher->round;
    lock->waiter = waiter;
    struct proc_thread *holder = holder_of(watcher, lock);
    lock->holder = holder ? holder->user : NULL;
    lock->holder_stack = 0;
    lock->is_confirmed = false;
    g_ptr_array_add(watcher->contended, lock);
    if (!lock->holder)
        return;
    if (lock->holder->subject &&
        proc_thread_timeslices(watcher->tree, holder) == lock->holder->timeslices)
        lock->holder_stack = lock->holder->stack;
    else if (!lock->holder->subject)
        ask_to_stop(watcher, lock->holder);
}

/* Waits of microseconds are mostly over before a look gets to them. But a thread that switches so
 * often has its accounts up to date, and they say how long it was blocked. */
static void add_blocked_time(struct watcher *watcher, struct timesheet *sheet)
{
    const struct proc_times before = sheet->looked, now = sheet->looked = sheet->thread->times;
    int64_t span_ns = CLAMP(watcher->round_ns - sheet->start_ns, 1, (int64_t)watcher->weight);
    int64_t rest_ns = span_ns - (int64_t)(now.running_ns - before.running_ns) -
                      (int64_t)(now.runnable_ns - before.runnable_ns);
    if (now.timeslices >= before.timeslices + BRISK_TIMESLICES)
        sheet->unplaced_ns += rest_ns;
    else if (sheet->subject)
        sheet->unplaced_ns = MAX(sheet->unplaced_ns, 0) + span_ns;
    else /* a wait for a processor is accounted only when it is over */
        sheet->unplaced_ns = MAX(sheet->unplaced_ns + MIN(rest_ns, 0), 0);

    if (sheet->subject) {
        timesheet_add_wait(placed(watcher, sheet, watcher->round_ns), MAX(sheet->unplaced_ns, 1));
        sheet->unplaced_ns = MIN(sheet->unplaced_ns, 0);
        watcher->coverage.blocked_samples++;
    } else if (sheet->unplaced_ns > MAX_UNPLACED_NS + span_ns &&
               sheet->tracked->process->is_included) {
        sheet->subject = subject_for(watcher, sheet->tracked->process,
                                     (struct cause){ WAIT_OTHER, g_strdup("[too brief to see]") });
        sheet->stack = sheet->is_cut = 0;
        timesheet_add_wait(placed(watcher, sheet, watcher->round_ns), sheet->unplaced_ns);
        sheet->subject = NULL;
        sheet->unplaced_ns = 0;
    }
}

void watcher_look(struct watcher *watcher)
{
    const GPtrArray *live = watcher->tree->live;
    watcher->round++;
    watcher->weight = MAX(watcher->tree->refreshed_ns - watcher->round_ns, 1);
    watcher->round_ns = watcher->tree->refreshed_ns;
    g_ptr_array_set_size(watcher->contended, 0);
    g_ptr_array_set_size(watcher->to_stop, 0);
    for (guint i = 0; i < live->len; i++) {
        struct proc_thread *thread = live->pdata[i];
        struct timesheet *sheet = thread->user ?: meet(watcher, thread);
        if (!thread->has_run && sheet->subject)
            continue;
        timesheet_add_queueing(placed(watcher, sheet, watcher->round_ns));
        sheet->subject = NULL;
        sheet->stack = 0;
        if (!follow(watcher, thread)->process->is_included)
            continue;
        if (thread->state != 'R')
            look_at_blocked(watcher, thread);
        if (!sheet->subject && !watcher->sampled)
            ask_to_stop(watcher, sheet);
    }
    for (guint i = 0; i < live->len; i++) {
        const struct timesheet *sheet = ((struct proc_thread *)live->pdata[i])->user;
        if (sheet->subject)
            find_holder(watcher, sheet);
    }
    glimpse_running(watcher->tree, watcher->to_stop, take_stopped, watcher);
    for (guint i = 0; i < live->len; i++)
        add_blocked_time(watcher, ((struct proc_thread *)live->pdata[i])->user);
}

void watcher_finish(struct watcher *watcher)
{
    for (guint i = 0; i < watcher->sheets->len; i++) {
        const struct timesheet *sheet = watcher->sheets->pdata[i];
        struct tracked_process *process = sheet->tracked->process;
        /* A sampler's records have no arguments, and the last look may be from before an exec. */
        if (sheet->thread && !process->command &&
            g_strcmp0(sheet->thread->process->path, process->path) == 0)
            process->command = g_strdupv(sheet->thread->process->command);
    }
    tracker_follow_ends(watcher->tracker, watcher->tree);
}

void watcher_name_holders(struct watcher *watcher)
{
    for (guint i = 0; i < watcher->contended->len; i++) {
        struct subject *lock = watcher->contended->pdata[i];
        const struct proc_thread *holder = lock->holder ? lock->holder->thread : NULL;
        g_autofree char *name =
            holder ? g_strdup_printf("%s (%d)", holder->name, holder->tid) : NULL;
        label_subject(watcher, lock, name);
    }
}
