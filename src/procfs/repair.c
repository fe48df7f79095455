#include "procfs/repair.h"

#ifdef __x86_64__

#include "procfs/remainder.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>

enum {
    /* The kernel's ERESTARTNOHAND: start again, unless a handler runs, which makes it EINTR. */
    RESTART_UNLESS_HANDLED = 514,
    RED_ZONE = 128,
    FINISHER_ROOM = 64,
    SYSCALL_LENGTH = 2,
    ALL_REGISTERS = 0xffff,
};

/* On the thread's stack while it finishes a transfer. */
struct frame {
    uint64_t done, rdi, rsi, rdx, r10, r8, r9, flags, pc, sp;
};

/* Below that while it finishes a message of sendmmsg. The registers are for the other messages. */
struct message_frame {
    uint64_t rsi, rdx, r10, length_address, left;
};

/* The finisher makes the call, adds what was done before, and returns as the program's own call
 * would have. An interrupted recvmmsg leaves the kernel's ERESTARTSYS in its socket, for the next
 * call to take. The message finisher lies before it, and goes on to it. */
extern const char repair_message_finisher[FINISHER_ROOM], repair_finisher[FINISHER_ROOM];
/* clang-format off */
__asm__(".pushsection .rodata\n"
        "repair_message_finisher:\n"
        "    syscall\n"
        "    pop %rsi; pop %rdx; pop %r10; pop %rcx; pop %r11\n"
        "    test %rax, %rax\n"
        "    js 1f\n"
        "    add %eax, (%rcx)\n"
        "    cmp %rax, %r11\n"
        "    mov $0, %eax\n"
        "    jne 1f\n"
        "    mov $" G_STRINGIFY(SYS_sendmmsg) ", %eax\n"
        "    jmp repair_finisher\n"
        ".org repair_message_finisher + 64\n"
        "repair_finisher:\n"
        "    syscall\n"
        "    cmp $-512, %rax\n"
        "    jne 1f\n"
        "    mov $" G_STRINGIFY(SYS_recvmmsg) ", %eax\n"
        "    jmp repair_finisher\n"
        "1:\n"
        "    xor %ecx, %ecx\n"
        "    test %rax, %rax\n"
        "    cmovs %rcx, %rax\n"
        "    pop %rcx\n"
        "    add %rcx, %rax\n"
        "    pop %rdi; pop %rsi; pop %rdx; pop %r10; pop %r8; pop %r9\n"
        "    popfq\n"
        "    pop %rcx\n"
        "    pop %rsp\n"
        "    jmp *%rcx\n"
        ".org repair_finisher + 64\n"
        ".popsection\n");
/* clang-format on */

static uint64_t finisher_address(const struct proc_process *process)
{
    const struct proc_mapping *vdso = proc_mappings_named(&process->mappings, "[vdso]");
    return vdso && vdso->end > UINT32_MAX ? vdso->end - FINISHER_ROOM : 0;
}

const char *repair_refusal(const struct proc_process *process)
{
    if (proc_mappings_count(&process->mappings) && !finisher_address(process))
        return "a process is 32-bit or has no vDSO, and a stop could cut its system calls short";
    return NULL;
}

/* Also into code, and into a stack that has to grow. `size` is a multiple of 8. */
static bool poke(pid_t tid, uint64_t address, const void *bytes, size_t size)
{
    for (size_t at = 0; at < size; at += sizeof(long)) {
        long word;
        memcpy(&word, (const char *)bytes + at, sizeof(word));
        if (ptrace(PTRACE_POKEDATA, tid, address + at, word))
            return false;
    }
    return true;
}

static bool room_holds(pid_t tid, uint64_t address, const char *bytes)
{
    char present[FINISHER_ROOM];
    return proc_read_memory(tid, address, present, sizeof(present)) == sizeof(present) &&
           !memcmp(present, bytes, sizeof(present));
}

/* `code` goes `before` bytes ahead of the finisher's place. */
static bool install(const struct proc_thread *thread, const char *code, size_t before)
{
    static const char padding[FINISHER_ROOM];
    if (room_holds(thread->tid, finisher_address(thread->process) - before, code))
        return true;
    /* It may have executed another program on its way to the stop. */
    proc_mappings_read(&thread->process->mappings, thread->tid);
    uint64_t address = finisher_address(thread->process) - before;
    return room_holds(thread->tid, address, padding) &&
           poke(thread->tid, address, code, FINISHER_ROOM);
}

/* True if the thread is at the finisher's call, or just back from it. */
static bool read_frame(const struct proc_thread *thread, uint64_t pc, uint64_t sp,
                       struct frame *ret)
{
    uint64_t finisher = finisher_address(thread->process);
    return finisher && (pc == finisher || pc == finisher + SYSCALL_LENGTH) &&
           proc_read_memory(thread->tid, sp, ret, sizeof(*ret)) == sizeof(*ret);
}

/* The message finisher's own call may be the one that the finisher finishes. */
void repair_hide(const struct proc_thread *thread, struct glimpse *glimpse)
{
    struct frame frame;
    uint64_t *pc = &glimpse->pc, *sp = &glimpse->registers[GLIMPSE_SP];
    if (read_frame(thread, *pc, *sp, &frame))
        *pc = frame.pc, *sp = frame.sp;
    if (read_frame(thread, *pc + FINISHER_ROOM, *sp + sizeof(struct message_frame), &frame))
        *pc = frame.pc, *sp = frame.sp;
}

/* Turns the return from the finisher's call into that from the program's, so that none nests. */
static void leave_finisher(const struct proc_thread *thread, struct user_regs_struct *r)
{
    struct frame frame;
    if (!read_frame(thread, r->rip, r->rsp, &frame))
        return;
    r->rax += frame.done;
    r->rdi = frame.rdi, r->rsi = frame.rsi, r->rdx = frame.rdx, r->r10 = frame.r10;
    r->r8 = frame.r8, r->r9 = frame.r9, r->rip = r->rcx = frame.pc, r->rsp = frame.sp;
}

/* Then the call would have been cut short without us. */
static bool handler_is_due(const struct proc_thread *thread, int signal)
{
    struct proc_status status = proc_thread_status(thread);
    return (status.pending | signal_bit(signal)) & ~status.blocked & status.caught;
}

/* A vector or message is always the second argument. */
static bool push_vector(pid_t tid, struct remainder *rest, uint64_t *sp)
{
    size_t size = rest->part_count * sizeof(struct iovec);
    *sp -= size;
    if (!poke(tid, *sp, rest->parts, size))
        return false;
    if (!rest->has_message) {
        rest->arguments[1] = *sp;
        rest->arguments[2] = rest->part_count;
        return true;
    }
    rest->message.msg_iov = (void *)*sp;
    rest->message.msg_iovlen = rest->part_count;
    rest->arguments[1] = *sp -= sizeof(rest->message);
    return poke(tid, *sp, &rest->message, sizeof(rest->message));
}

/* Puts a sendmsg of the cut message before the finisher's call, for which `r` is set. */
static bool push_message(const struct proc_thread *thread, const struct remainder *rest,
                         uint64_t messages, struct user_regs_struct *r)
{
    struct message_frame frame = { messages, r->rdx, r->r10, rest->length_address };
    for (size_t i = 0; i < rest->part_count; i++)
        frame.left += rest->parts[i].iov_len;
    r->rsp -= sizeof(frame);
    r->rip -= FINISHER_ROOM;
    r->rax = SYS_sendmsg;
    r->rdx = r->r10;
    return install(thread, repair_message_finisher, FINISHER_ROOM) &&
           poke(thread->tid, r->rsp, &frame, sizeof(frame));
}

/* Only the last step, which sets the registers, changes what the thread will do. */
static void finish_transfer(const struct proc_thread *thread, int signal, struct user_regs_struct r)
{
    leave_finisher(thread, &r);
    const uint64_t arguments[] = { r.rdi, r.rsi, r.rdx, r.r10, r.r8, r.r9 };
    struct remainder rest;
    uint64_t sp = (r.rsp - RED_ZONE) & ~UINT64_C(15);
    if (!remainder_find(thread, (long)r.orig_rax, arguments, r.rax, &rest) ||
        handler_is_due(thread, signal) || !install(thread, repair_finisher, 0))
        return;
    uint64_t messages = rest.arguments[1];
    if (rest.part_count && !push_vector(thread->tid, &rest, &sp))
        return;
    struct frame frame = { r.rax, r.rdi, r.rsi, r.rdx, r.r10, r.r8, r.r9, r.eflags, r.rip, r.rsp };
    r.rsp = sp - sizeof(frame);
    r.rip = finisher_address(thread->process);
    r.rax = r.orig_rax;
    r.orig_rax = NO_SYSCALL;
    r.rdi = rest.arguments[0], r.rsi = rest.arguments[1], r.rdx = rest.arguments[2];
    r.r10 = rest.arguments[3], r.r8 = rest.arguments[4], r.r9 = rest.arguments[5];
    if (poke(thread->tid, r.rsp, &frame, sizeof(frame)) &&
        (!rest.length_address || push_message(thread, &rest, messages, &r)))
        ptrace(PTRACE_SETREGS, thread->tid, 0, &r);
}

bool repair_stopped(const struct proc_thread *thread, int signal, struct glimpse *ret)
{
    struct user_regs_struct r;
    if (ptrace(PTRACE_GETREGS, thread->tid, 0, &r))
        return false;
    /* rcx differs if the kernel has already set up a restart or a handler. */
    bool is_returning = (long)r.orig_rax >= 0 && r.rcx == r.rip;
    *ret = (struct glimpse){ .pc = r.rip,
                             .registers = { r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp,
                                            r.r8, r.r9, r.r10, r.r11, r.r12, r.r13, r.r14, r.r15 },
                             .known = ALL_REGISTERS,
                             .syscall = is_returning ? (long)r.orig_rax : NO_SYSCALL,
                             .arguments = { r.rdi, r.rsi, r.rdx, r.r10, r.r8, r.r9 } };
    repair_hide(thread, ret);
    if (is_returning && (long)r.rax == -EINTR && r.orig_rax != SYS_close)
        ptrace(PTRACE_POKEUSER, thread->tid, offsetof(struct user, regs.rax),
               (long)-RESTART_UNLESS_HANDLED);
    else if (is_returning && (long)r.rax > 0)
        finish_transfer(thread, signal, r);
    return true;
}

#else

/* At a stop, AArch64 has already dropped the call's number and its first argument. */
const char *repair_refusal(const struct proc_process *process)
{
    (void)process;
    return "on this architecture a stop could cut the program's system calls short";
}

bool repair_stopped(const struct proc_thread *thread, int signal, struct glimpse *ret)
{
    (void)thread, (void)signal, (void)ret;
    return false;
}

void repair_hide(const struct proc_thread *thread, struct glimpse *glimpse)
{
    (void)thread, (void)glimpse;
}

#endif
