/* The routines whose every instruction matters. One that both architectures have runs the same
 * numbers of instructions, loads, stores, branches and operations on both. */
#include "kernels/routines.h"

.macro BEGIN name, needs=NEEDS_NOTHING
    .pushsection .rodata
.Lname_\name: .asciz "\name"
    .popsection
    .pushsection .data.rel.ro
    .quad .Lname_\name, kernel_\name, \needs
    .popsection
    .p2align 6
    .globl kernel_\name
    .type kernel_\name, %function
kernel_\name:
.endm

.macro END name
    .size kernel_\name, . - kernel_\name
.endm

    .section .data.rel.ro, "aw"
    .balign 8
    .globl assembled_routines
assembled_routines:
    .text

#ifdef __x86_64__
#include "kernels/x86_64.inc"
#else
#include "kernels/aarch64.inc"
#endif

/* A copy for each size, so that counts by function tell them apart. */
.irp name, chase_l1, chase_l2, chase_llc, chase_memory, chase_tlb1, chase_tlb2, chase_walk, chase
    CHASE \name
.endr
.irp name, stream_l1, stream_l2, stream_llc, stream_memory, stream
    STREAM \name
.endr

    .section .data.rel.ro
    .quad 0, 0, 0
    .section .note.GNU-stack, "", %progbits
