/* See switch.h. */
#include <sys/syscall.h>

#include "engine/runtime/thread.h"
#include "engine/translator/area.h"

#define ALIGNMENT_CHECK 0x40000

.macro label name
    .globl \name
\name:
.endm

.macro each_register action
    .set slot, 0
    .irp name, rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
    .ifnc \name, rsp
    \action \name, slot
    .endif
    .set slot, slot + 8
    .endr
.endm

.macro save name, offset
    mov %\name, \offset(%rsp)
.endm

.macro load name, offset
    mov \offset(%rsp), %\name
.endm

.macro load_syscall_arguments from
    mov 8(\from), %rsi
    mov 16(\from), %rdx
    mov 24(\from), %r10
    mov 32(\from), %r8
    mov 40(\from), %r9
    mov (\from), %rdi
.endm

    .text
label switch_leave_cache
    mov %rsp, %gs:GS_EXIT_RSP
    mov %gs:GS_THREAD, %rsp
    each_register save
    mov %rsp, %rdi
    lea THREAD_FLAGS+8(%rsp), %rsp
    pushfq
    mov %gs:GS_EXIT_RSP, %rax
    mov %rax, 32(%rdi)
    mov THREAD_STACK_TOP(%rdi), %rsp
    cld
    testl $ALIGNMENT_CHECK, THREAD_FLAGS(%rdi)
    jz 1f
    push $0
    popfq
1:  call runtime_handle_exit
.Lenter:
    mov %rax, %gs:GS_RESUME
label switch_enter_begin
    mov %gs:GS_THREAD, %rsp
    cmpq $0, THREAD_ATTENTION(%rsp)
    jne 1f
    lea THREAD_FLAGS(%rsp), %rsp
    popfq
    lea -THREAD_FLAGS-8(%rsp), %rsp
    each_register load
    mov 32(%rsp), %rsp
    jmp *%gs:GS_RESUME
1:  int3
label switch_enter_end
    hlt

label switch_probe
    prefetcht0 (%r10) /* it will miss the real cache too, so start on that now */
    mov %rsp, %gs:GS_EXIT_RSP
    mov %gs:GS_STACK_TOP, %rsp
    .irp name, rax, rcx, rdx, rsi, rdi, r8, r9, r9
    push %\name
    .endr
    mov %r9, %rdi
    mov %r10, %rsi
    mov %r11, %rdx
    mov %gs:GS_MODELS, %rcx
    call *8(%rdi) /* probe->serve */
    mov %rax, %r11
label switch_probe_return
    mov %gs:GS_THREAD, %rax
    cmpq $0, THREAD_ATTENTION(%rax)
    jne 2f
1:  .irp name, r9, r9, r8, rdi, rsi, rdx, rcx, rax
    pop %\name
    .endr
    mov %gs:GS_EXIT_RSP, %rsp
    jmp *(%r9)
2:  int3
label switch_probe_stopped
    jmp 1b
.Levent_return:
    mov %gs:GS_THREAD, %rax
    cmpq $0, THREAD_ATTENTION(%rax)
    jne 2f
1:  pop %rax
    add $127, %al /* overflows if it is 1 */
    sahf
    .irp name, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax
    pop %\name
    .endr
    ret
2:  int3
label switch_event_stopped
    jmp 1b
label switch_probe_end

    .section .data.rel.ro, "aw"
    .balign 8
label switch_events
    .irp event, call, return, tail_call, far_call, far_jump, far_return
    .section .data.rel.ro
    .quad .Lon_\event
    .text
.Lon_\event:
    .irp name, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11
    push %\name
    .endr
    mov %rax, %rcx
    lahf
    seto %al
    push %rax
    mov %r10, %rdi
    mov %r11, %rsi
    mov 88(%rsp), %rdx /* the event, if there is one */
    call calls_serve_\event
    jmp .Levent_return
    .endr

label switch_leave_for_signal
    mov %gs:GS_THREAD, %rdi
    lea runtime_handle_signal(%rip), %rsi
label switch_start
    mov THREAD_STACK_TOP(%rdi), %rsp
    call *%rsi
    jmp .Lenter

label switch_syscall
    mov %rsi, %rax
    mov %rdi, %r11
    mov %rdx, %rcx
    load_syscall_arguments %rcx
label switch_window_begin
    cmpq $0, THREAD_ATTENTION(%r11)
    jne switch_window_restart
    syscall
label switch_window_end
    ret
label switch_window_restart
    mov $-512, %rax
    ret

label switch_clone
    push %rbx
    push %rbp
    mov %rdi, %rbx
    mov %rcx, %rbp
    mov %rsi, %rax
    mov %rdx, %rcx
    load_syscall_arguments %rcx
    syscall
    test %rax, %rax
    jz 1f
    pop %rbp
    pop %rbx
    ret
1:  mov %rbx, %rdi
    mov %rsp, %rsi
    mov THREAD_STACK_TOP(%rdi), %rsp
    call *%rbp
    jmp .Lenter

label switch_exit_thread
    movl $0, THREAD_BUSY(%rdi)
    mov %rsi, %rdi
    mov $SYS_exit, %eax
    syscall
    hlt

label switch_restorer
    mov $SYS_rt_sigreturn, %eax
    syscall

    .section .note.GNU-stack, "", @progbits
