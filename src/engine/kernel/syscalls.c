#include "engine/kernel/syscalls.h"

#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include "engine/journal/shared.h"
#include "engine/kernel/calls.h"
#include "engine/translator/zone.h"

enum {
    SYS_SHADOW_STACK = 453,
    TABLE_SIZE = 512
};

static long call_refuse(struct call *call)
{
    (void)call;
    return -ENOSYS;
}

/* A read that runs into write-protected code would be cut short, or lose a datagram. */
static long call_read(struct call *call)
{
    guest_expect_write(call->arguments[1], call->arguments[2]);
    return call_pass(call);
}

static void expect_vector(uintptr_t vector, size_t count)
{
    struct iovec part;
    for (size_t i = 0; i < smaller(count, UIO_MAXIOV) &&
                       guest_read(&part, vector + i * sizeof(part), sizeof(part));
         i++)
        guest_expect_write((uintptr_t)part.iov_base, part.iov_len);
}

static long call_read_vector(struct call *call)
{
    struct msghdr message;
    if (guarded_zone_count && call->number != SYS_recvmsg)
        expect_vector(call->arguments[1], call->arguments[2]);
    else if (guarded_zone_count && guest_read(&message, call->arguments[1], sizeof(message)))
        expect_vector((uintptr_t)message.msg_iov, message.msg_iovlen);
    return call_pass(call);
}

static const struct {
    call_handler *handler;
    bool takes_descriptor; /* as its first argument, in a way that could find or harm the ledger */
} table[TABLE_SIZE] = {
    [SYS_mmap] = { call_mmap },
    [SYS_munmap] = { call_munmap },
    [SYS_mprotect] = { call_mprotect },
    [SYS_pkey_mprotect] = { call_mprotect },
    [SYS_mremap] = { call_mremap },
    [SYS_madvise] = { call_madvise },
    [SYS_brk] = { call_brk },
    [SYS_shmat] = { call_shmat },
    [SYS_shmdt] = { call_shmdt },
    [SYS_mlockall] = { call_mlockall },
    [SYS_getrlimit] = { call_limit },
    [SYS_setrlimit] = { call_limit },
    [SYS_prlimit64] = { call_limit },
    [SYS_SHADOW_STACK] = { call_refuse },

    [SYS_rt_sigaction] = { call_sigaction },
    [SYS_rt_sigprocmask] = { call_sigprocmask },
    [SYS_rt_sigreturn] = { call_sigreturn },
    [SYS_sigaltstack] = { call_sigaltstack },
    [SYS_rt_sigpending] = { call_sigpending },
    [SYS_rt_sigtimedwait] = { call_sigtimedwait },
    [SYS_rt_sigsuspend] = { call_with_mask },
    [SYS_ppoll] = { call_with_mask },
    [SYS_pselect6] = { call_with_mask },
    [SYS_epoll_pwait] = { call_with_mask },
    [SYS_epoll_pwait2] = { call_with_mask },
    [SYS_io_pgetevents] = { call_with_mask },

    [SYS_arch_prctl] = { call_arch_prctl },
    [SYS_prctl] = { call_prctl },
    [SYS_rseq] = { call_rseq },
    [SYS_clone] = { call_clone },
    [SYS_clone3] = { call_clone },
    [SYS_fork] = { call_clone },
    [SYS_vfork] = { call_clone },
    [SYS_exit] = { call_exit },
    [SYS_exit_group] = { call_exit_group },
    [SYS_wait4] = { call_wait },
    [SYS_waitid] = { call_wait },
    [SYS_execve] = { call_exec },
    [SYS_execveat] = { call_exec },

    [SYS_readlink] = { call_readlink },
    [SYS_readlinkat] = { call_readlink },
    [SYS_open] = { call_with_path },
    [SYS_openat] = { call_with_path },
    [SYS_openat2] = { call_with_path },
    [SYS_stat] = { call_with_path },
    [SYS_newfstatat] = { call_with_path, true },
    [SYS_statx] = { call_with_path, true },

    [SYS_close_range] = { call_close_range },
    [SYS_dup2] = { call_dup_onto, true },
    [SYS_dup3] = { call_dup_onto, true },
    [SYS_getdents64] = { call_getdents },
    [SYS_read] = { call_read, true },
    [SYS_pread64] = { call_read, true },
    [SYS_recvfrom] = { call_read },
    [SYS_readv] = { call_read_vector, true },
    [SYS_preadv] = { call_read_vector, true },
    [SYS_preadv2] = { call_read_vector, true },
    [SYS_recvmsg] = { call_read_vector },
    [SYS_close] = { NULL, true },
    [SYS_dup] = { NULL, true },
    [SYS_fcntl] = { NULL, true },
    [SYS_ioctl] = { NULL, true },
    [SYS_fstat] = { NULL, true },
    [SYS_fstatfs] = { NULL, true },
    [SYS_lseek] = { NULL, true },
    [SYS_write] = { NULL, true },
    [SYS_writev] = { NULL, true },
    [SYS_pwrite64] = { NULL, true },
    [SYS_pwritev] = { NULL, true },
    [SYS_truncate] = { call_truncate },
    [SYS_ftruncate] = { call_truncate, true },
    [SYS_fallocate] = { call_truncate, true },
    [SYS_creat] = { call_truncate },
};

long call_pass(const struct call *call)
{
    long result = switch_syscall(call->thread, call->number, call->arguments);
    /* The kernel may have wanted to write to code that we have write-protected. */
    if (result == -EFAULT && guest_expect_write(0, SIZE_MAX))
        result = switch_syscall(call->thread, call->number, call->arguments);
    return result;
}

static long answer(struct call *call)
{
    long result;
    if (call->thread->attention)
        return SYSCALL_RESTART;
    if (has_option(LEDGER_REPEATABLE) && repeatable_intercept(call, &result))
        return result;
    if (call->number < 0 || call->number >= TABLE_SIZE)
        return call_pass(call);
    if (table[call->number].takes_descriptor &&
        (int)call->arguments[0] == call->thread->process->ledger_descriptor)
        call->arguments[0] = INT32_MAX; /* never open, so the kernel gives its own error */
    return table[call->number].handler ? table[call->number].handler(call) : call_pass(call);
}

/* Where the kernel's faults in a call happen: 1 if that is unknown, 0 if they are the engine's. */
static uintptr_t faulting_buffer(const struct call *call, long result)
{
    call_handler *handler =
        call->number >= 0 && call->number < TABLE_SIZE ? table[call->number].handler : NULL;
    if (handler == call_read)
        return call->arguments[1] + (result > 0 ? result - 1 : 0);
    if (handler == call_mmap)
        return (call->arguments[3] & (MAP_POPULATE | MAP_LOCKED)) && !sys_failed(result) ? result
                                                                                         : 0;
    return !handler || handler == call_read_vector || handler == call_madvise;
}

bool syscall_perform(struct thread *thread)
{
    struct registers *guest = &thread->guest;
    const long *r = (const long *)guest->r;
    struct call call = { thread, (int)r[RAX], { r[RDI], r[RSI], r[RDX], r[R10], r[R8], r[R9] } };
    uint64_t rcx = guest->r[RCX], r11 = guest->r[R11];
    guest->r[RCX] = guest->rip;
    guest->r[R11] = guest->flags;
    call.watch = traps_before_syscall(thread, call.number);
    long result = answer(&call);
    traps_after_syscall(thread, &call.watch, result == SYSCALL_NO_RESULT ? 0 : result,
                        result == SYSCALL_RESTART,
                        call.watch.counters ? faulting_buffer(&call, result) : 0);
    if (result == SYSCALL_RESTART) {
        guest->r[RCX] = rcx;
        guest->r[R11] = r11;
    } else if (result != SYSCALL_NO_RESULT) {
        guest->r[RAX] = result;
    }
    return result != SYSCALL_RESTART;
}
