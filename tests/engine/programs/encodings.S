#include "functions.inc"

# Each of these functions returns 0 if all is well.
    .macro expect value, register
    cmp $\value, \register
    jne fail
    .endm

fail:
    ud2

function return_seven
    mov $7, %eax
    ret
end return_seven

function relative_integer
    movl $0x11223344, cell(%rip)
    addb $1, cell(%rip)
    cmpl $0x11223345, cell(%rip)
    jne fail
    imul $3, five(%rip), %rax
    expect 15, %rax
    imul $1000, five(%rip), %rcx
    expect 5000, %rcx
    pushq five(%rip)
    popq cell(%rip)
    mov cell(%rip), %rdx
    expect 5, %rdx
    mov five(%rip), %ah
    expect 5, %ah
    lea five(%rip), %rax
    cmp address_of_five(%rip), %rax
    jne fail
    lea five(%rip), %ecx
    cmp %eax, %ecx
    jne fail
    # These use rax, rcx, rdx and rbx without naming them.
    push %rbx
    mov $5, %eax
    xor %edx, %edx
    mov $8, %ebx
    mov $9, %ecx
    lock cmpxchg16b cell(%rip)
    jne fail
    pop %rbx
    mulq cell+8(%rip)
    expect 45, %rax
    movq $0, cell+8(%rip)
    pshufd $0, five(%rip), %xmm0
    movd %xmm0, %eax
    expect 5, %eax
    call *address_of_seven(%rip)
    expect 7, %eax
    xor %eax, %eax
    jmp *address_of_return(%rip)
    ud2
.Lreturn:
    ret
end relative_integer

function relative_vex
    vpbroadcastd five(%rip), %ymm1
    vpaddd five(%rip), %ymm1, %ymm9
    vpalignr $4, five(%rip), %ymm9, %ymm2
    vpextrd $3, %xmm2, cell(%rip)
    mov cell(%rip), %eax
    expect 10, %eax
    vpblendvb %ymm9, five(%rip), %ymm1, %ymm3
    vmovd %xmm3, %eax
    expect 5, %eax
    rorx $1, five(%rip), %eax
    expect 0x80000002, %eax
    mov $3, %edx
    mulx five(%rip), %rax, %rcx
    expect 15, %rax
    mov $1, %esi
    andn five(%rip), %rsi, %rdi
    expect 4, %rdi
    vzeroupper
    xor %eax, %eax
    ret
end relative_vex

function relative_evex
    vpbroadcastq five(%rip), %zmm17
    vpaddq five(%rip){1to8}, %zmm17, %zmm30
    vpternlogq $0xfe, five(%rip){1to8}, %zmm17, %zmm30
    mov $1, %eax
    kmovw %eax, %k1
    vmovdqu64 %zmm30, cell(%rip){%k1}
    mov cell(%rip), %rax
    expect 15, %rax
    vpcmpq $0, five(%rip), %zmm17, %k2
    kmovw %k2, %eax
    expect 1, %eax
    xor %eax, %eax
    ret
end relative_evex

# 211 instructions; 105 conditional branches, 102 of them taken.
function counted_loops
    mov $100, %ecx
1:  nop
    loop 1b
    jrcxz 2f
    ud2
2:  bts $32, %rcx
    jrcxz 4f
    jecxz 3f
4:  ud2
3:  mov $5, %ecx
    xor %eax, %eax
    loopne 4b
    loope 5f
    ud2
5:  lea -3(%rcx), %rax
    ret
end counted_loops

function pop_two_arguments
    mov 8(%rsp), %rax
    add 16(%rsp), %rax
    ret $16
end pop_two_arguments

function odd_calls
    mov %rsp, %rsi
    push $3
    push $4
    call pop_two_arguments
    expect 7, %rax
    lea return_seven(%rip), %rax
    push %rax
    push %rax
    call *(%rsp)
    expect 7, %eax
    call *8(%rsp)
    expect 7, %eax
    pop %rcx
    call *%rcx
    pop %rax
    call *%rax
    expect 7, %eax
    lea 1f(%rip), %rax
    mov %rax, -8(%rsp)
    notrack jmp *-8(%rsp)
1:  .byte 0xf2 /* bnd, which newer assemblers know only with MPX */
    call return_seven
    mov %rsp, %rax
    sub %rsi, %rax
    rep ret
end odd_calls

# Adds 1 to the word at rdi, with a lock only if esi is not 0. 4 instructions either way.
function maybe_locked
    test %esi, %esi
    jz 1f
    lock
1:  incq (%rdi)
    ret
end maybe_locked

function garbage_after_call
    push %rax
    call *%rdi
    .byte 0x06, 0x0f, 0xff, 0x62, 0xc4, 0xff, 0xff, 0xe9
end garbage_after_call

function garbage_after_branch
    xor %eax, %eax
    jz 1f
    .byte 0x06, 0xe9
1:  ret
end garbage_after_branch

# vpmadd52luq in its VEX form: newer than some releases of Zydis, and than many CPUs.
function recent_instruction
    .byte 0xc4, 0xe2, 0xf1, 0xb4, 0xc2
    ret
end recent_instruction

    .data
    .balign 64
five: .quad 5, 0, 0, 0, 0, 0, 0, 0
cell: .skip 64
address_of_five: .quad five
address_of_seven: .quad return_seven
address_of_return: .quad .Lreturn
