/* The system calls that the engine has a hand in. A handler returns the call's result,
 * SYSCALL_RESTART, or SYSCALL_NO_RESULT if it has set the registers itself. */
#pragma once

#include "engine/kernel/guest_memory.h"
#include "engine/runtime/switch.h"
#include "engine/runtime/traps.h"

enum {
    SYSCALL_NO_RESULT = SYSCALL_RESTART - 1
};

struct call {
    struct thread *thread;
    long number;
    long arguments[6];
    struct syscall_watch watch;
};

/* Marks the part of a handler that the program would also spend natively. */
#define TIMED(call, expression)            \
    ({                                     \
        traps_start_clock(&(call)->watch); \
        long result_ = (expression);       \
        traps_stop_clock(&(call)->watch);  \
        result_;                           \
    })

typedef long call_handler(struct call *call);

/* Hands the call to the kernel. */
long call_pass(const struct call *call);

/* For a call that does not block, made under the lock: no signal gets ahead of it. */
static inline long call_now(struct call *call)
{
    const long *arguments = call->arguments;
    return TIMED(call, sys6(call->number, arguments[0], arguments[1], arguments[2], arguments[3],
                            arguments[4], arguments[5]));
}

/* memory_calls.c */
call_handler call_mmap, call_munmap, call_mprotect, call_mremap, call_madvise, call_brk;
call_handler call_shmat, call_shmdt, call_mlockall, call_limit;

/* truncation.c: a mapped page faults again once its file has lost it. */
call_handler call_truncate;
uint64_t truncation_inode_of(int descriptor); /* 0 unless faults are counted */

/* signal_calls.c */
call_handler call_sigaction, call_sigprocmask, call_sigreturn, call_sigaltstack, call_sigpending;
call_handler call_sigtimedwait, call_with_mask;

/* thread_calls.c */
call_handler call_arch_prctl, call_prctl, call_rseq;

/* clone.c */
call_handler call_clone, call_exit, call_exit_group, call_wait;

/* exec.c */
call_handler call_exec;

/* descriptors.c: the ledger's descriptor, which the program must neither see nor lose. */
call_handler call_close_range, call_dup_onto, call_getdents;
int descriptor_move_away(int descriptor);

/* paths.c: /proc/self/exe names the program and not the engine. */
call_handler call_readlink, call_with_path;
extern char own_executable[LEDGER_PATH_SIZE];
bool path_names_own_executable(uintptr_t path);

/* repeatable.c: sees each call first, and returns true if it has answered it. */
bool repeatable_intercept(struct call *call, long *result);
