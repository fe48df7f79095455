/* The assembly in switch.S: leaving and entering translated code, and system calls that a signal or
 * a new stack makes awkward. */
#pragma once

#include "engine/runtime/thread.h"

/* Stubs jump to the first. The signal handler sends a thread to the second. */
extern const char switch_leave_cache[], switch_leave_for_signal[];

/* Between these, thread->guest is being loaded and the thread will go to gs:resume. It stops at an
 * int3 just before switch_enter_end if it needs attention. */
extern const char switch_enter_begin[], switch_enter_end[];

/* A probe that cannot settle its access jumps to the first, with the probe in r9 and the address in
 * r10. Between the other two it is on its way back; it stops at an int3 just before
 * switch_probe_stopped if the thread needs attention. */
extern const char switch_probe[], switch_probe_return[], switch_probe_stopped[], switch_probe_end[];

/* Translated code calls one of these for each enum call_event_kind, with the event on the stack and
 * the guest's rsp in r10. They call the servers of calls.h, and come back as a probe does. */
extern const char *const switch_events[6];
extern const char switch_event_stopped[];

/* Runs `function` on the thread's runtime stack, and then enters the cache where it says. */
_Noreturn void switch_start(struct thread *thread, uint8_t *(*function)(struct thread *));

/* A system call that a signal for the guest can get ahead of: it returns SYSCALL_RESTART, having
 * done nothing, if one is waiting or comes while rip is in the window. The kernel's own restart
 * also puts rip there. */
enum {
    SYSCALL_RESTART = -512
};
long switch_syscall(const struct thread *thread, long number, const long arguments[static 6]);
extern const char switch_window_begin[], switch_window_end[], switch_window_restart[];

/* The child of this clone calls `begin` on its own runtime stack, with the stack pointer that the
 * kernel gave it, and then enters the cache where that says. */
long switch_clone(struct thread *child, long number, const long arguments[static 6],
                  uint8_t *(*begin)(struct thread *, uintptr_t rsp));

/* Clears thread->busy and exits the thread without touching its stack again. */
_Noreturn void switch_exit_thread(struct thread *thread, long status);

void switch_restorer(void);

/* What the assembly calls: each returns where to enter the cache. */
uint8_t *runtime_handle_exit(struct thread *thread);
uint8_t *runtime_handle_signal(struct thread *thread);
