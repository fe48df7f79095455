#include "functions.inc"

function push_and_return
    lea 1f(%rip), %rax
    push %rax
    ret
    ud2
1:  mov $1, %eax
    ret
end push_and_return

# Jumps to the function in rdi.
function retpoline
    call 2f
1:  pause
    lfence
    jmp 1b
2:  mov %rdi, (%rsp)
    ret
end retpoline

function rewrite_return_slot
    xor %eax, %eax
    call skip_two_bytes
    ud2
    call skip_through_pointer
    ud2
    add $3, %eax
    ret
end rewrite_return_slot

function skip_two_bytes
    addq $2, (%rsp)
    ret
end skip_two_bytes

# The write is in another block than the ret, and does not name rsp.
function skip_through_pointer
    mov %rsp, %rdx
    addq $2, (%rdx)
    lea 1f(%rip), %rdx
    jmp *%rdx
1:  ret
end skip_through_pointer

# As SBCL does: the carry comes back through an address that has moved to another call's slot.
# Returns 1.
function return_carry_from_moved_slot
    xor %eax, %eax
    call 1f
    adc $0, %eax
    pop %rdx
    ret
1:  call 2f
    xor %edx, %edx
    push (%rsp)
    lea 3f(%rip), %rdx
    jmp *%rdx
2:  ret
3:  stc
    ret
end return_carry_from_moved_slot

function own_address
    call 1f
1:  pop %rax
    sub $5, %rax
    ret
end own_address

function return_past_caller
    call 1f
    ud2
1:  add $8, %rsp
    mov $7, %eax
    ret
end return_past_caller
