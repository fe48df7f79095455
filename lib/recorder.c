#include "recorder.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

_Thread_local struct recorder *own_recorder __attribute__((tls_model("initial-exec")));

/* Set while the recorder is being made, and for good if that fails. */
static _Thread_local volatile bool is_barred __attribute__((tls_model("initial-exec")));

/* The list only grows: a thread that ends leaves its recorder for another. Nothing takes a lock or
 * calls malloc, since regions may be inside an allocator or a signal handler. */
static struct recorder *_Atomic recorders;
static pthread_key_t exit_key;

static uint64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

static inline void advance(struct recorder *recorder, struct board_node *node, unsigned slot,
                           uint64_t value)
{
    node->values[slot] += value - recorder->last[slot];
    recorder->last[slot] = value;
}

void recorder_charge_counters(struct recorder *recorder, struct board_node *node)
{
    unsigned slot = BOARD_FIRST_GROUP;
    for (unsigned group = 0; group < recorder->group_count; group++) {
        struct counter_reader *reader = &recorder->readers[group];
        struct counter_reading reading;
        int status = counter_reader_read(reader, true, &reading);
        if (status) {
            recorder->tree.record->counter_error = -status;
            recorder->group_count = 0;
            return;
        }
        node->retries += reader->retries;
        reader->retries = 0;
        advance(recorder, node, slot++, reading.enabled_ns);
        advance(recorder, node, slot++, reading.running_ns);
        for (unsigned i = 0; i < reader->group.count; i++)
            advance(recorder, node, slot++, reading.values[i]);
    }
}

void recorder_charge_time(struct recorder *recorder)
{
    advance(recorder, recorder->charged, BOARD_TIME, recorder->tree.record->charged_to = now_ns());
}

/* ---- Starting. ---- */

static struct recorder *take_recorder(void)
{
    for (struct recorder *it = recorders; it; it = it->next) {
        if (!it->is_taken && !atomic_exchange(&it->is_taken, true))
            return it;
    }
    size_t size =
        sizeof(struct recorder) + assay_board->settings.group_count * sizeof(struct counter_reader);
    struct recorder *recorder =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (recorder == MAP_FAILED)
        return NULL;
    recorder->is_taken = true;
    recorder->next = recorders;
    while (!atomic_compare_exchange_weak(&recorders, &recorder->next, recorder))
        continue;
    return recorder;
}

static void close_counters(struct recorder *recorder, bool is_inherited)
{
    for (unsigned group = 0; group < assay_board->settings.group_count; group++)
        counter_reader_close(&recorder->readers[group], is_inherited);
    recorder->group_count = 0;
}

static void open_counters(struct recorder *recorder)
{
    const struct board_settings *settings = &assay_board->settings;
    for (unsigned group = 0, first = 0; group < settings->group_count; group++) {
        struct perf_event_attr attrs[COUNTER_GROUP_MAX];
        unsigned count = settings->group_sizes[group], culprit;
        for (unsigned i = 0; i < count; i++)
            attrs[i] = settings->counters[first++].attr;
        int status = counter_reader_open(&recorder->readers[group], attrs, count, &culprit);
        if (status) {
            recorder->tree.record->counter_error = -status;
            close_counters(recorder, false);
            return;
        }
    }
    recorder->group_count = settings->group_count;
}

/* The record of this process, shared by its threads. It is in the page that a fork clears. */
static _Atomic uint64_t *own_process(void)
{
    return process_stamp_page + 1;
}

static uint64_t find_process(void)
{
    uint64_t present = *own_process();
    struct board_process *process = present ? NULL : board_allocate(sizeof(*process));
    if (!process)
        return present;
    process->pid = getpid();
    process->has_other_ids = board_own_pid_namespace() != assay_board->pid_namespace;
    const char *path = (const char *)getauxval(AT_EXECFN) ?: "";
    size_t length = strlen(path), kept = length < BOARD_NAME_SIZE ? length : BOARD_NAME_SIZE - 1;
    memcpy(process->program, path + length - kept, kept);
    uint64_t fresh = board_offset(process);
    return atomic_compare_exchange_strong(own_process(), &present, fresh) ? fresh : present;
}

/* Opens again, under the new root, the regions that were open at the fork. */
// NOLINTNEXTLINE(misc-no-recursion)
static void inherit_regions(struct recorder *recorder, const struct board_node *open)
{
    if (!open || !open->parent)
        return;
    inherit_regions(recorder, board_at(open->parent));
    struct board_node *copy = tree_child(&recorder->tree, recorder->innermost, BOARD_REGION,
                                         tree_name(&recorder->tree, open));
    if (copy) {
        copy->is_inherited = true;
        recorder->innermost = copy;
    } else {
        recorder->excess++;
    }
}

static bool set_up(struct recorder *recorder, bool is_inherited)
{
    const struct board_node *open = is_inherited ? recorder->innermost : NULL;
    bool is_paused = is_inherited && recorder->charged == recorder->pause;
    uint64_t excess = is_inherited ? recorder->excess : 0;
    struct board_thread *record = board_allocate(sizeof(*record));
    recorder->stamp = process_stamp();
    if (!record || !(record->process = find_process()))
        return false;
    record->tid = gettid();
    record->started = now_ns();
    recorder->tree = (struct tree){ record, board_value_count(&assay_board->settings) };
    recorder->has_timeline = assay_board->settings.wants_timelines;
    recorder->excess = 0;
    open_counters(recorder);
    recorder_measure_cost(recorder);

    recorder->root = tree_add(&recorder->tree, NULL, BOARD_OUTSIDE, "");
    recorder->pause = tree_add(&recorder->tree, NULL, BOARD_PAUSE, "");
    if (!recorder->root || !recorder->pause || !record->empty_parent)
        return false;
    recorder->innermost = recorder->charged = recorder->root;
    recorder->excess = excess;
    inherit_regions(recorder, open);
    record->is_paused = is_paused;
    recorder_charge(recorder);
    recorder_moved(recorder);
    size_t size = recorder->tree.value_count * sizeof(uint64_t);
    memset(recorder->root->values, 0, size);
    memcpy(recorder->at_mark, recorder->last, size);

    record->older = assay_board->newest_thread;
    while (!atomic_compare_exchange_weak(&assay_board->newest_thread, &record->older,
                                         board_offset(record)))
        continue;
    return true;
}

struct recorder *recorder_start(void)
{
    if (is_barred)
        return NULL;
    is_barred = true;
    int saved = errno, cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    bool is_inherited = own_recorder;
    struct recorder *recorder = own_recorder ?: take_recorder();
    if (recorder) {
        close_counters(recorder, true);
        own_recorder = recorder;
        if (set_up(recorder, is_inherited)) {
            pthread_setspecific(exit_key, recorder);
            is_barred = false;
        } else {
            close_counters(recorder, false);
            own_recorder = NULL;
        }
    }
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved;
    return own_recorder;
}

/* ---- Forks and exits. ---- */

/* Frees what the threads that the child does not have held. If a region is open, the child is in it
 * from now on; otherwise all can wait for its first call. */
static void after_fork(void)
{
    int saved = errno;
    for (struct recorder *it = recorders; it; it = it->next) {
        close_counters(it, true);
        it->is_taken = it == own_recorder;
    }
    errno = saved;
    if (own_recorder && !own_recorder->is_busy && own_recorder->charged != own_recorder->root)
        recorder_start();
}

static bool is_recording(const struct recorder *recorder)
{
    return recorder && !recorder->is_busy && process_has_stamp(recorder->stamp);
}

/* A later destructor that has regions of its own gets a new recorder. */
static void end_thread(void *context)
{
    struct recorder *recorder = context;
    if (recorder != own_recorder || !is_recording(recorder))
        return;
    int saved = errno;
    own_recorder = NULL;
    recorder_charge(recorder);
    recorder->tree.record->has_ended = true;
    close_counters(recorder, false);
    recorder->is_taken = false;
    errno = saved;
}

/* After the program's own destructors, which may have regions. */
__attribute__((destructor(101))) static void end_process(void)
{
    if (!assay_board || !*own_process())
        return;
    if (is_recording(own_recorder))
        recorder_charge(own_recorder);
    ((struct board_process *)board_at(*own_process()))->exited = now_ns();
}

bool recorders_prepare(void)
{
    return process_stamp() && !pthread_key_create(&exit_key, end_thread) &&
           !pthread_atfork(NULL, NULL, after_fork);
}
