/* Where a thread is at one moment: its registers and a copy of its stack. */
#pragma once

#include "procfs/tree.h"

enum {
    GLIMPSE_REGISTERS = 32,
    NO_SYSCALL = -1,
#ifdef __aarch64__
    GLIMPSE_SP = 31,
#else
    GLIMPSE_SP = 7,
#endif
};

struct glimpse {
    uint64_t pc;
    uint64_t registers[GLIMPSE_REGISTERS]; /* by DWARF number */
    uint32_t known;                        /* a bit for each of those */
    long syscall;                          /* that it is in, or NO_SYSCALL */
    uint64_t arguments[6];
    uint64_t timeslices; /* of a blocked thread, by proc_thread_timeslices */
    /* From the stack pointer up, at most thread->stack_limit bytes. Lasts until the next glimpse.
     */
    const uint8_t *stack;
    size_t stack_size;
};

enum glimpse_result {
    GLIMPSE_TAKEN,
    GLIMPSE_MOVED,   /* it is running, woke meanwhile, or has ended */
    GLIMPSE_REFUSED, /* the kernel does not let us look */
};

/* Does not stop or disturb the thread. Of the registers only the stack pointer is known. */
enum glimpse_result glimpse_blocked(struct proc_tree *tree, struct proc_thread *thread,
                                    struct glimpse *ret);

/* Called when the thread already runs again. */
typedef void glimpse_receiver(void *context, struct proc_thread *thread,
                              const struct glimpse *glimpse);

/* Stops each of `threads` that is still running for some microseconds, and makes good any system
 * call that the stop cut short (repair.h). Nothing stays attached between calls, but for a thread
 * that is busy in the kernel: a later call gives that one's glimpse. If a thread cannot be stopped
 * safely, tree->stop_refusal says why. SIGCHLD must be blocked, as after launch_prepare. */
void glimpse_running(struct proc_tree *tree, const GPtrArray *threads, glimpse_receiver *receive,
                     void *context);

/* Waits a little for such busy threads. The kernel lets go of any others when the tracer exits. */
void proc_tree_let_go(struct proc_tree *tree);
