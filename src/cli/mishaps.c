#include "cli/mishaps.h"

#include "base/shortage.h"

#include <errno.h>
#include <glib.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

static const int *status;
static uintptr_t stack_start;

__attribute__((noreturn)) static void end_without_memory(void)
{
    char text[256];
    char *end = stpcpy(text, "assay: there is not enough memory\n       ");
    end = stpcpy(stpcpy(end, shortage_remedy(ENOMEM)), "\n");
    (void)!write(STDERR_FILENO, text, end - text);
    _exit(*status);
}

static void end_if_stack_is_full(uintptr_t address)
{
    enum {
        AMPLE = 1 << 20
    };
    static const char text[] = "assay: its stack is full\n       raise 'ulimit -s' to 1024\n";
    struct rlimit limit;
    if (!getrlimit(RLIMIT_STACK, &limit) && limit.rlim_cur < AMPLE &&
        stack_start - address < 2 * (uintptr_t)AMPLE) {
        (void)!write(STDERR_FILENO, text, sizeof(text) - 1);
        _exit(*status);
    }
}

static void on_glib_error(const char *domain, GLogLevelFlags level, const char *text, void *unused)
{
    if (strstr(text, "failed to allocate"))
        end_without_memory();
    g_log_default_handler(domain, level, text, unused);
}

/* Without memory, libraries abort or follow a null pointer, and the stack cannot grow. */
static void on_crash(int number, siginfo_t *info, void *unused)
{
    (void)unused;
    enum {
        PROBE_SIZE = 1 << 20
    };
    bool is_ours = info->si_code > 0 || info->si_pid == getpid();
    if (number == SIGSEGV && info->si_code > 0)
        end_if_stack_is_full((uintptr_t)info->si_addr);
    if (is_ours && (errno == ENOMEM || mmap(NULL, PROBE_SIZE, PROT_WRITE,
                                            MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED))
        end_without_memory();
    signal(number, SIG_DFL);
    raise(number);
}

/* What is gone reads as zeros, as in any damaged file. binary_was_overwritten tells afterwards. */
static void on_cut_file(int number, siginfo_t *info, void *unused)
{
    size_t page = getpagesize();
    char *start = (char *)info->si_addr - (uintptr_t)info->si_addr % page;
    if (info->si_code != BUS_ADRERR ||
        mmap(start, page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED)
        on_crash(number, info, unused);
}

/* The write then fails with EFBIG. */
static void on_file_limit(int number, siginfo_t *info, void *unused)
{
    (void)number, (void)info, (void)unused;
}

/* A signal that is ignored stays so for the program, and a sanitizer keeps its own. */
static void handle(int number, void (*handler)(int, siginfo_t *, void *))
{
    struct sigaction ours = { .sa_sigaction = handler,
                              .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART },
                     before;
    if (!sigaction(number, &ours, &before) && before.sa_handler != SIG_DFL)
        sigaction(number, &before, NULL);
}

void mishaps_prepare(const int *failure_status)
{
    static char stack[64 << 10];
    status = failure_status;
    stack_start = (uintptr_t)__builtin_frame_address(0);
    sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) }, NULL);
    handle(SIGABRT, on_crash);
    handle(SIGSEGV, on_crash);
    handle(SIGBUS, on_cut_file);
    handle(SIGXFSZ, on_file_limit);
    g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL | G_LOG_FLAG_RECURSION,
                      on_glib_error, NULL);
}
