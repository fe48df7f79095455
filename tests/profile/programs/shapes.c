/* Spends known shares of CPU time under known stacks: shapes SCENARIO [SECONDS]. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define FRAME __attribute__((noipa))
/* Keeps a call from becoming a jump. */
#define AFTER_CALL() __asm__ volatile("" ::: "memory")

static double seconds = 0.3;

static double now(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static inline __attribute__((always_inline)) void inner_inline(int rounds)
{
    for (int i = 0; i < rounds; i++)
        __asm__ volatile("nop");
}

static inline __attribute__((always_inline)) void outer_inline(double share)
{
    for (double end = now(CLOCK_THREAD_CPUTIME_ID) + share * seconds;
         now(CLOCK_THREAD_CPUTIME_ID) < end;)
        inner_inline(300000); /* inner call */
}

static FRAME void burn(double share)
{
    outer_inline(share); /* outer call */
}

static FRAME void three_quarters(void)
{
    burn(0.75); /* three quarters */
    AFTER_CALL();
}

static FRAME void one_quarter(void)
{
    burn(0.25);
    AFTER_CALL();
}

static FRAME void split(void)
{
    three_quarters();
    one_quarter();
    AFTER_CALL();
}

static FRAME void recurse(int depth, size_t frame_size) // NOLINT(misc-no-recursion)
{
    volatile char room[frame_size];
    room[0] = 0;
    if (depth)
        recurse(depth - 1, frame_size);
    else
        burn(1);
    room[0]++;
}

static FRAME void left_leaf(int rounds)
{
    inner_inline(rounds);
}

static FRAME void right_leaf(int rounds)
{
    inner_inline(rounds);
}

static FRAME void descend(int depth, void (*leaf)(int), int rounds) // NOLINT(misc-no-recursion)
{
    volatile char room[1024];
    room[0] = 0;
    if (depth)
        descend(depth - 1, leaf, rounds);
    else
        leaf(rounds);
    room[0]++;
}

static FRAME void left_root(int rounds)
{
    descend(200, left_leaf, rounds);
    AFTER_CALL();
}

static FRAME void right_root(int rounds)
{
    descend(200, right_leaf, rounds);
    AFTER_CALL();
}

/* Two deep stacks that differ only at their ends, by turns that last from microseconds to 0.1 s. */
static FRAME void turns(void)
{
    for (int i = 0; now(CLOCK_THREAD_CPUTIME_ID) < seconds; i++) {
        left_root(50000 << i % 13);
        right_root(50000 << i % 13);
    }
}

static FRAME void handler(int number)
{
    burn(number == SIGUSR1);
    AFTER_CALL();
}

static FRAME void interrupted(void)
{
    signal(SIGUSR1, handler);
    raise(SIGUSR1);
    AFTER_CALL();
}

static FRAME void in_vdso(void)
{
    for (double end = now(CLOCK_THREAD_CPUTIME_ID) + seconds; now(CLOCK_THREAD_CPUTIME_ID) < end;) {
        for (int i = 0; i < 10000; i++)
            now(CLOCK_MONOTONIC);
    }
}

static FRAME void *worker(void *unused)
{
    one_quarter();
    return unused;
}

static FRAME void family(void)
{
    pthread_t thread;
    if (fork() == 0) {
        three_quarters();
        _exit(0);
    }
    pthread_create(&thread, NULL, worker, NULL);
    pthread_join(thread, NULL);
    wait(NULL);
}

static FRAME void early_in_tick(double end)
{
    while (now(CLOCK_MONOTONIC) < end)
        inner_inline(2000);
}

static FRAME void late_in_tick(double end)
{
    while (now(CLOCK_MONOTONIC) < end)
        inner_inline(2000);
}

/* A sampler at exactly 1 kHz would see only one half of each millisecond. */
static FRAME void ticks(void)
{
    for (int i = 0; i % 100 || now(CLOCK_THREAD_CPUTIME_ID) < seconds; i++) {
        double tick = (double)(int64_t)(now(CLOCK_MONOTONIC) * 1e3) / 1e3;
        early_in_tick(tick + 0.0005);
        late_in_tick(tick + 0.001);
    }
}

static FRAME void touch_pages(void)
{
    size_t size = 20000 * (size_t)getpagesize();
    char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(pages, size, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < size; i += getpagesize())
        pages[i] = 1;
}

char big_table[1 << 22];

static FRAME void touch_table(void)
{
    for (size_t i = 0; i < sizeof(big_table); i += 4096)
        big_table[i] = 1;
}

/* A stop makes epoll_wait fail with EINTR, unless somebody puts that right. */
static FRAME void brief_calls(void)
{
    struct epoll_event event;
    for (int poller = epoll_create1(0); now(CLOCK_THREAD_CPUTIME_ID) < seconds;) {
        inner_inline(1000000);
        if (epoll_wait(poller, &event, 1, 1) != 0 || usleep(100) != 0)
            exit(errno);
    }
}

static FRAME void nap(void)
{
    usleep((useconds_t)(seconds * 1e6));
    AFTER_CALL();
}

static void write_jitdump(const void *code, uint64_t size)
{
    char path[64];
    snprintf(path, sizeof(path), "jit-%d.dump", getpid());
    const uint32_t head[10] = { 0x4a695444, 1, sizeof(head), 62, 0, getpid() };
    const struct {
        uint32_t kind, size;
        uint64_t time;
        uint32_t pid, tid;
        uint64_t mapped_at, address, code_size, index;
        char name[16];
    } load = { 0, sizeof(load) + size, 0, 0, 0, (uintptr_t)code, (uintptr_t)code, size,
               1, "from jitdump" };
    FILE *file = fopen(path, "w+");
    fwrite(head, sizeof(head), 1, file);
    fwrite(&load, sizeof(load), 1, file);
    fwrite(code, size, 1, file);
    fflush(file);
    if (mmap(NULL, sizeof(head), PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(file), 0) == MAP_FAILED)
        exit(1);
    fclose(file);
}

static FRAME void run_generated(int as_dump)
{
    /* push rbp; mov rbp, rsp; 1: dec edi; jnz 1b; pop rbp; ret */
    static const char code[] = "\x55\x48\x89\xe5\xff\xcf\x75\xfc\x5d\xc3";
    void *page =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(page, code, sizeof(code));
    if (as_dump) {
        write_jitdump(page, sizeof(code));
    } else {
        char path[64];
        snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
        FILE *file = fopen(path, "w");
        fprintf(file, "%p %zx from perf map\n", page, sizeof(code));
        fclose(file);
        puts(path);
    }
    while (now(CLOCK_THREAD_CPUTIME_ID) < seconds)
        ((void (*)(int))page)(50000000);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } plain[] = { { "split", split },       { "signal", interrupted }, { "vdso", in_vdso },
                  { "family", family },     { "ticks", ticks },        { "pages", touch_pages },
                  { "table", touch_table }, { "calls", brief_calls },  { "nap", nap },
                  { "turns", turns } };
    if (argc > 2)
        seconds = strtod(argv[2], NULL);
    for (size_t i = 0; i < sizeof(plain) / sizeof(plain[0]); i++) {
        if (!strcmp(argv[1], plain[i].name))
            plain[i].run();
    }
    if (!strcmp(argv[1], "recursion"))
        recurse(20, 16);
    if (!strcmp(argv[1], "deep"))
        recurse(1000, 1024);
    if (!strcmp(argv[1], "map") || !strcmp(argv[1], "dump"))
        run_generated(argv[1][0] == 'd');
    return 0;
}
