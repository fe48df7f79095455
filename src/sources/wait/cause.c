#include "sources/wait/cause.h"

#include "procfs/syscall_names.h"
#include "sources/wait/descriptors.h"
#include "sources/wait/futex.h"

#include <sys/syscall.h>
#include <sys/wait.h>

/* Newer architectures have only the successors of these. */
#ifdef SYS_poll
#define OLD_CALL(name) case SYS_##name:
#else
#define OLD_CALL(name)
#endif

const char *wait_kind_name(enum wait_kind kind)
{
#define WAIT_NAME(identifier, name) name,
    return (const char *const[]){ WAIT_KINDS(WAIT_NAME) }[kind];
}

static struct cause named(enum wait_kind kind, const char *name)
{
    return (struct cause){ kind, g_strdup(name) };
}

static struct cause child_cause(const struct proc_tree *tree, pid_t pid)
{
    const struct proc_thread *child = g_hash_table_lookup(tree->by_tid, GINT_TO_POINTER(pid));
    if (!child)
        return named(WAIT_CHILD, "any child");
    return (struct cause){ WAIT_CHILD, g_strdup_printf("child %d", pid) };
}

static struct cause call_cause(const struct blocked *blocked)
{
    const uint64_t *arguments = blocked->glimpse->arguments;
    long number = blocked->glimpse->syscall;
    /* clang-format off */
    switch (number) {
    case SYS_futex:
        return futex_cause(blocked);
    case SYS_nanosleep: case SYS_clock_nanosleep:
        return named(WAIT_SLEEP, "sleep");
    case SYS_rt_sigsuspend: case SYS_rt_sigtimedwait: OLD_CALL(pause)
        return named(WAIT_SIGNAL, "a signal");
    case SYS_wait4:
        return child_cause(blocked->tree, (pid_t)arguments[0]);
    case SYS_waitid:
        return child_cause(blocked->tree, arguments[0] == P_PID ? (pid_t)arguments[1] : 0);
    case SYS_clone: case SYS_clone3: OLD_CALL(vfork)
        return named(WAIT_CHILD, "a child's exec");
    case SYS_semop: case SYS_semtimedop:
        return (struct cause){ WAIT_SEMAPHORE, g_strdup_printf("System V semaphore %d", (int)arguments[0]),
                               UINT64_MAX, .no_holder = "a semaphore has no owner" };
    case SYS_ppoll: OLD_CALL(poll)
        return poll_cause(blocked);
    case SYS_pselect6: OLD_CALL(select)
        return select_cause(blocked);
    case SYS_epoll_pwait: case SYS_epoll_pwait2: OLD_CALL(epoll_wait)
        return epoll_cause(blocked);
    case SYS_flock: case SYS_fcntl:
        return file_lock_cause(blocked);
    case SYS_read: case SYS_readv: case SYS_pread64: case SYS_preadv: case SYS_preadv2:
    case SYS_write: case SYS_writev: case SYS_pwrite64: case SYS_pwritev: case SYS_pwritev2:
    case SYS_recvfrom: case SYS_recvmsg: case SYS_recvmmsg: case SYS_accept: case SYS_accept4:
    case SYS_sendto: case SYS_sendmsg: case SYS_sendmmsg: case SYS_connect:
    case SYS_vmsplice: case SYS_copy_file_range:
    case SYS_fsync: case SYS_fdatasync: case SYS_fallocate: case SYS_ftruncate: case SYS_ioctl:
    case SYS_getdents64:
        return descriptor_cause(blocked, (int)arguments[0]);
    case SYS_splice:
        return transfer_cause(blocked, (int)arguments[0], (int)arguments[2]);
    case SYS_tee:
        return transfer_cause(blocked, (int)arguments[0], (int)arguments[1]);
    case SYS_sendfile:
        return transfer_cause(blocked, (int)arguments[1], (int)arguments[0]);
    case SYS_openat: case SYS_openat2: OLD_CALL(open)
        return open_cause(blocked);
    case SYS_newfstatat: case SYS_statx: case SYS_unlinkat: case SYS_renameat2:
    case SYS_mkdirat: case SYS_close: case SYS_sync: case SYS_syncfs: case SYS_msync:
    case SYS_io_getevents: OLD_CALL(unlink) OLD_CALL(rename) OLD_CALL(mkdir)
        return (struct cause){ WAIT_FILE, syscall_name(number) };
    default:
        return (struct cause){ WAIT_OTHER, syscall_name(number) };
    }
    /* clang-format on */
}

struct cause cause_find(const struct blocked *blocked)
{
    char state = blocked->thread->state;
    if (state == 'T' || state == 't')
        return named(WAIT_STOPPED, state == 'T' ? "stopped by a signal" : "stopped by a debugger");
    if (blocked->glimpse->syscall == NO_SYSCALL)
        return named(WAIT_FILE, "page fault");
    /* Its calls have other numbers. */
    if (blocked->thread->process->is_32_bit)
        return named(WAIT_OTHER, "a call of a 32-bit program");
    return call_cause(blocked);
}
