/* Return addresses, and returns that do not pair with a call. */
#include <dlfcn.h>
#include <execinfo.h>

#include "scenario.h"

enum {
    ROUNDS = 1000,
    FIBRE_PAGES = 32
};

long push_and_return(void), rewrite_return_slot(void), return_past_caller(void);
long return_carry_from_moved_slot(void);
long retpoline(long (*target)(void));
void *own_address(void);

static void print_address(void *address)
{
    Dl_info info;
    CHECK(dladdr(address, &info));
    printf("%s+%#tx\n", basename(info.dli_fname), (char *)address - (char *)info.dli_fbase);
}

OPAQUE static void print_stack(void)
{
    void *frames[64];
    int count = backtrace(frames, 64);
    CHECK(count > 3);
    for (int i = 0; i < count; i++)
        print_address(frames[i]);
    print_address(__builtin_return_address(0));
}

OPAQUE static int descend(int depth, void (*at_bottom)(void))
{
    if (depth == 0) {
        at_bottom();
        return 0;
    }
    return descend(depth - 1, at_bottom) + 1;
}

SCENARIO(backtrace)
{
    CHECK(descend(5, print_stack) == 5);
    CHECK(own_address() == (void *)own_address);
}

static void print_stack_in_handler(int number, siginfo_t *info, void *context)
{
    print_stack();
}

SCENARIO(backtrace_in_handler)
{
    handle(SIGUSR1, print_stack_in_handler, 0);
    raise(SIGUSR1);
}

static jmp_buf landing;

static void jump_out(void)
{
    longjmp(landing, 1);
}

SCENARIO(longjmp)
{
    for (volatile int round = 0; round < ROUNDS; round++) {
        if (!setjmp(landing))
            CHECK(descend(round % 20, jump_out) < 0);
        spin(10);
    }
}

static ucontext_t fibre, scheduler;

static void yield(void)
{
    spin(10);
    CHECK(swapcontext(&fibre, &scheduler) == 0);
}

static void run_fibre(void)
{
    for (int depth = 0;; depth++)
        CHECK(descend(depth % 7, yield) == depth % 7);
}

static void *resume_fibre(void *unused)
{
    for (int i = 0; i < 10; i++)
        CHECK(swapcontext(&scheduler, &fibre) == 0);
    return NULL;
}

SCENARIO(fibre_across_threads)
{
    CHECK(getcontext(&fibre) == 0);
    fibre.uc_stack = (stack_t){ .ss_sp = map_pages(FIBRE_PAGES, PROT_READ | PROT_WRITE),
                                .ss_size = (size_t)FIBRE_PAGES * PAGE };
    makecontext(&fibre, run_fibre, 0);
    for (int i = 0; i < ROUNDS / 20; i++) {
        resume_fibre(NULL);
        join_thread(start_thread(resume_fibre, NULL));
    }
}

SCENARIO(unpaired)
{
    for (int round = 0; round < ROUNDS; round++) {
        CHECK(push_and_return() == 1);
        CHECK(rewrite_return_slot() == 3);
        CHECK(retpoline(return_past_caller) == 7);
    }
}

/* Below frames whose landings were translated before any flag was awaited. */
SCENARIO(carry_from_moved_slot)
{
    for (int i = 0; i < ROUNDS; i++)
        CHECK(return_carry_from_moved_slot() == 1);
    spin(1000);
}
