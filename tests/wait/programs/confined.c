/* Runs a command with perf_event_open refused, as in a default container, and without privileges.
 * `confined ptrace COMMAND` refuses ptrace too, and `pidfd` pidfd_open;
 * `confined nothing COMMAND` refuses none. */
#define _GNU_SOURCE
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <linux/securebits.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc < 3)
        return 125;
    unsigned first = strcmp(argv[1], "nothing") != 0 ? SYS_perf_event_open : ~0U;
    unsigned second = strcmp(argv[1], "ptrace") != 0 ? first : SYS_ptrace;
    if (!strcmp(argv[1], "pidfd"))
        second = SYS_pidfd_open;
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, first, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, second, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
    };
    /* Root keeps its files, and loses its capabilities at the exec. */
    prctl(PR_SET_SECUREBITS, SECBIT_NOROOT, 0, 0, 0);
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
              &(struct sock_fprog){ sizeof(rules) / sizeof(*rules), rules }))
        return 125;
    execvp(argv[2], argv + 2);
    return 127;
}
