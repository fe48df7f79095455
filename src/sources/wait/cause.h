/* What a blocked thread waits for, told from its system call, its stack and its memory. */
#pragma once

#include "sources/tracker/following.h"

/* X(identifier, name). Each has the quantity time.waiting.NAME. The first four are locks. */
#define WAIT_KINDS(X)         \
    X(MUTEX, "mutex")         \
    X(RWLOCK, "rwlock")       \
    X(SEMAPHORE, "semaphore") \
    X(FUTEX, "futex")         \
    X(CONDITION, "condition") \
    X(BARRIER, "barrier")     \
    X(JOIN, "join")           \
    X(CHILD, "child")         \
    X(PIPE, "pipe")           \
    X(SOCKET, "socket")       \
    X(FILE, "file")           \
    X(TERMINAL, "terminal")   \
    X(POLL, "poll")           \
    X(SLEEP, "sleep")         \
    X(SIGNAL, "signal")       \
    X(STOPPED, "stopped")     \
    X(OTHER, "other")

enum wait_kind {
#define WAIT_ENUMERATOR(identifier, name) WAIT_##identifier,
    WAIT_KINDS(WAIT_ENUMERATOR)
#undef WAIT_ENUMERATOR
    WAIT_KIND_COUNT
};

static inline bool wait_is_lock(enum wait_kind kind)
{
    return kind <= WAIT_FUTEX;
}

const char *wait_kind_name(enum wait_kind kind);

/* How a lock records who holds it. */
enum owner_form {
    OWNER_UNRECORDED,
    OWNER_TID,          /* also in the low bits of a robust or priority-inheriting futex */
    OWNER_PTHREAD,      /* as in a stdio lock */
    OWNER_PYTHON_STATE, /* a PyThreadState, followed by whether the lock is held */
};

/* A place in memory that processes share, whatever address each has for it. */
struct shared_place {
    uint64_t device, inode, offset; /* the device is 0 in private memory */
};

struct cause {
    enum wait_kind kind;
    char *name;
    uint64_t address; /* of a lock, condition or the like; otherwise 0 */
    enum owner_form owner_form;
    uint64_t owner_address;
    const char *no_holder; /* for a lock: why its holder can be unknown */
    struct shared_place shared;
};

/* The library function that a thread waits in. */
enum routine {
    ROUTINE_UNKNOWN,
    ROUTINE_MUTEX,
    ROUTINE_RWLOCK,
    ROUTINE_CONDITION,
    ROUTINE_SEMAPHORE,
    ROUTINE_BARRIER,
    ROUTINE_JOIN,
    ROUTINE_PYTHON_LOCK,
    /* Other libraries' own, whose layout is not glibc's. */
    ROUTINE_FOREIGN_MUTEX,
    ROUTINE_FOREIGN_RWLOCK,
    ROUTINE_FOREIGN_CONDITION,
    ROUTINE_FOREIGN_BARRIER,
};

struct blocked {
    const struct proc_tree *tree;
    const struct proc_thread *thread;
    const struct glimpse *glimpse;
    enum routine routine;
    struct tracker *tracker;
    struct tracked_process *process;
    struct sockets *sockets;
};

/* The name is for g_free. */
struct cause cause_find(const struct blocked *blocked);

static inline bool blocked_read(const struct blocked *blocked, uint64_t address, void *bytes,
                                size_t size)
{
    return proc_read_memory(blocked->thread->tid, address, bytes, size) == size;
}
