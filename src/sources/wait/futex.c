#include "sources/wait/futex.h"

#include "symbols/demangle.h"

#include <inttypes.h>
#include <linux/futex.h>
#include <pthread.h>

enum {
    CONTENDED = 2, /* what a waiter expects a low-level lock to hold */
    MUTEX_OWNER = offsetof(pthread_mutex_t, __data.__owner),
    RWLOCK_PHASE = offsetof(pthread_rwlock_t, __data.__wrphase_futex),
    RWLOCK_WRITER = offsetof(pthread_rwlock_t, __data.__cur_writer),
    RWLOCK_READERS_WAITING = 4,
    CONDITION_SIGNALS = offsetof(pthread_cond_t, __data.__g_signals),
    STDIO_OWNER = 8,
#ifdef __aarch64__
    PTHREAD_TID = 0xd0,
#else
    PTHREAD_TID = 0x2d0,
#endif
    PYTHON_STATE_WORDS = 32,
};

/* What comes before the condition in CPython's global interpreter lock, from 3.7 on. */
struct python_gil {
    uint64_t interval_us, last_holder;
    uint32_t is_locked, padding;
    uint64_t switches;
};

static const char changing_hands[] = "the lock was changing hands, or its holder has ended";
static const char unrecorded[] = "this kind of lock records no owner";

static struct proc_thread *thread_with_tid_at(const struct proc_tree *tree,
                                              const struct proc_thread *waiter, uint64_t address)
{
    uint32_t word = 0;
    proc_read_memory(waiter->tid, address, &word, sizeof(word));
    return proc_tree_find(tree, waiter, (pid_t)(word & FUTEX_TID_MASK));
}

/* Where a PyThreadState has its pthread_t differs from release to release. */
static struct proc_thread *python_holder(const struct proc_tree *tree,
                                         const struct proc_thread *waiter, uint64_t address)
{
    struct python_gil gil = { 0 };
    uint64_t words[PYTHON_STATE_WORDS] = { 0 };
    proc_read_memory(waiter->tid, address, &gil, sizeof(gil));
    if (gil.is_locked)
        proc_read_memory(waiter->tid, gil.last_holder, words, sizeof(words));
    for (int i = 0; i < PYTHON_STATE_WORDS; i++) {
        /* A thread's descriptor is aligned, and on x86-64 begins with its own address. */
        uint64_t first = 0;
        if (words[i] > UINT16_MAX && words[i] % 64 == 0 &&
            proc_read_memory(waiter->tid, words[i], &first, sizeof(first)) && first == words[i])
            return thread_with_tid_at(tree, waiter, words[i] + PTHREAD_TID);
    }
    return NULL;
}

struct proc_thread *futex_holder(const struct proc_tree *tree, const struct proc_thread *waiter,
                                 const struct cause *cause)
{
    uint64_t pthread = 0;
    switch (cause->owner_form) {
    case OWNER_TID:
        return thread_with_tid_at(tree, waiter, cause->owner_address);
    case OWNER_PTHREAD:
        proc_read_memory(waiter->tid, cause->owner_address, &pthread, sizeof(pthread));
        return pthread ? thread_with_tid_at(tree, waiter, pthread + PTHREAD_TID) : NULL;
    case OWNER_PYTHON_STATE:
        return python_holder(tree, waiter, cause->owner_address);
    default:
        return NULL;
    }
}

static struct shared_place shared_place(const struct blocked *blocked, uint64_t address)
{
    const struct proc_mappings *mappings = &blocked->thread->process->mappings;
    if (blocked->glimpse->arguments[1] & FUTEX_PRIVATE_FLAG)
        return (struct shared_place){ 0 };
    if (!proc_mappings_find(mappings, address))
        proc_process_look_again(blocked->tree, blocked->thread, 0);
    const struct proc_mapping *mapping = proc_mappings_find(mappings, address);
    if (!mapping || !mapping->is_shared)
        return (struct shared_place){ 0 };
    return (struct shared_place){ mapping->device, mapping->inode,
                                  mapping->offset + address - mapping->start };
}

/* `address` is where the object starts, as far as is known, and `word` is in it. */
static struct cause object(const struct blocked *blocked, enum wait_kind kind, uint64_t address,
                           const char *no_holder)
{
    uint64_t word = blocked->glimpse->arguments[0], offset;
    struct cause cause = { kind, NULL, address, .no_holder = no_holder,
                           .shared = shared_place(blocked, address) };
    const char *symbol = tracker_variable(blocked->tracker, blocked->process, word, &offset);
    if (!symbol) {
        cause.name = g_strdup_printf("0x%" PRIx64, address);
        return cause;
    }
    g_autofree char *name = demangle(symbol, DEMANGLE_NAME);
    offset -= MIN(offset, word - address);
    cause.name = offset ? g_strdup_printf("%s+0x%" PRIx64, name, offset) : g_steal_pointer(&name);
    return cause;
}

static struct cause owned(struct cause cause, enum owner_form form, uint64_t address)
{
    cause.owner_form = form;
    cause.owner_address = address;
    return cause;
}

static struct cause mutex(const struct blocked *blocked, uint64_t word, uint64_t owner)
{
    return owned(object(blocked, WAIT_MUTEX, word, changing_hands), OWNER_TID, owner);
}

/* Waiters use the word of the phase or the writers' one after it, or else the first. */
static struct cause rwlock(const struct blocked *blocked, uint64_t word, uint32_t expected)
{
    uint64_t start =
        expected & RWLOCK_READERS_WAITING ? word : (word & ~UINT64_C(7)) - RWLOCK_PHASE;
    return owned(object(blocked, WAIT_RWLOCK, start, "readers held it, and are not recorded"),
                 OWNER_TID, start + RWLOCK_WRITER);
}

static struct cause condition(const struct blocked *blocked, uint64_t word)
{
    uint64_t start = (word & ~UINT64_C(7)) - CONDITION_SIGNALS;
    struct cause cause = object(blocked, WAIT_CONDITION, start, NULL);
    struct python_gil gil;
    if (!g_str_has_prefix(cause.name, "_PyRuntime+") ||
        !blocked_read(blocked, start - sizeof(gil), &gil, sizeof(gil)) || gil.is_locked > 1 ||
        !gil.interval_us || gil.interval_us > UINT32_MAX || gil.last_holder <= UINT16_MAX)
        return cause;
    g_free(cause.name);
    return (struct cause){ WAIT_MUTEX,         g_strdup("Python's GIL"), start,
                           OWNER_PYTHON_STATE, start - sizeof(gil),      changing_hands };
}

static struct cause join(const struct proc_thread *target)
{
    return (struct cause){ WAIT_JOIN, target ? g_strdup_printf("thread %d", target->tid)
                                             : g_strdup("a thread") };
}

/* A low-level lock that no function's name tells of: in a stripped program, or inside libc. It is
 * `cause` unless it records a holder. */
static struct cause unnamed_lock(const struct blocked *blocked, uint64_t word, struct cause cause)
{
    pthread_mutex_t whole;
    if (!blocked_read(blocked, word, &whole, sizeof(whole)))
        return cause;
    /* A stdio lock has a count of 1 or more, and a pointer. */
    struct cause as_stdio = owned(cause, OWNER_PTHREAD, word + STDIO_OWNER);
    struct cause as_mutex = owned(cause, OWNER_TID, word + MUTEX_OWNER);
    as_stdio.kind = as_mutex.kind = WAIT_MUTEX;
    as_stdio.no_holder = as_mutex.no_holder = changing_hands;
    if (whole.__data.__count && futex_holder(blocked->tree, blocked->thread, &as_stdio))
        return as_stdio;
    const struct proc_thread *holder = futex_holder(blocked->tree, blocked->thread, &as_mutex);
    bool is_mutex =
        holder && (holder->process == blocked->thread->process || cause.shared.device) &&
        whole.__data.__nusers && whole.__data.__nusers < UINT16_MAX && !whole.__data.__list.__next;
    return is_mutex ? as_mutex : cause;
}

struct cause futex_cause(const struct blocked *blocked)
{
    const uint64_t *arguments = blocked->glimpse->arguments, word = arguments[0];
    uint32_t operation = arguments[1] & FUTEX_CMD_MASK, expected = arguments[2];
    bool is_low_level = operation == FUTEX_WAIT && expected == CONTENDED;
    const struct proc_thread *named =
        proc_tree_find(blocked->tree, blocked->thread, (pid_t)expected);
    if (operation == FUTEX_LOCK_PI || operation == FUTEX_LOCK_PI2)
        return mutex(blocked, word, word);

    switch (blocked->routine) {
    case ROUTINE_MUTEX:
        return mutex(blocked, word, expected & FUTEX_WAITERS ? word : word + MUTEX_OWNER);
    case ROUTINE_CONDITION: /* which ends by taking its mutex again */
        return is_low_level ? mutex(blocked, word, word + MUTEX_OWNER) : condition(blocked, word);
    case ROUTINE_RWLOCK:
        return rwlock(blocked, word, expected);
    case ROUTINE_SEMAPHORE:
        return object(blocked, WAIT_SEMAPHORE, word, "a semaphore has no owner");
    case ROUTINE_PYTHON_LOCK:
        return object(blocked, WAIT_MUTEX, word, "Python's locks record no owner");
    case ROUTINE_BARRIER:
        return object(blocked, WAIT_BARRIER, word & ~UINT64_C(7), NULL);
    case ROUTINE_JOIN:
        return join(named);
    case ROUTINE_FOREIGN_MUTEX:
        return object(blocked, WAIT_MUTEX, word, unrecorded);
    case ROUTINE_FOREIGN_RWLOCK: /* Rust's has a second word for writers */
        return object(blocked, WAIT_RWLOCK, word & ~UINT64_C(7), unrecorded);
    case ROUTINE_FOREIGN_CONDITION:
        return object(blocked, WAIT_CONDITION, word, NULL);
    case ROUTINE_FOREIGN_BARRIER:
        return object(blocked, WAIT_BARRIER, word, NULL);
    default:
        break;
    }
    if (is_low_level)
        return unnamed_lock(blocked, word, object(blocked, WAIT_MUTEX, word, unrecorded));
    /* A robust mutex has its holder in the word. */
    if (expected & FUTEX_WAITERS && !(arguments[1] & FUTEX_PRIVATE_FLAG) &&
        thread_with_tid_at(blocked->tree, blocked->thread, word))
        return mutex(blocked, word, word);
    if (named && !(arguments[1] & FUTEX_PRIVATE_FLAG) && named->process == blocked->thread->process)
        return join(named);
    struct cause unknown =
        object(blocked, WAIT_FUTEX, word, "it is not a kind of lock that assay knows");
    /* A mutex with a time limit waits as much else does. */
    return expected == CONTENDED ? unnamed_lock(blocked, word, unknown) : unknown;
}
