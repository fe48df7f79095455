/* Threads, the vDSO and restartable sequences. */
#include <sched.h>
#include <stdatomic.h>
#include <sys/rseq.h>
#include <time.h>

#include "scenario.h"

static void *run_spin(void *rounds)
{
    spin((long)rounds);
    return NULL;
}

SCENARIO(eight_busy)
{
    pthread_t threads[8];
    for (int i = 0; i < 8; i++)
        threads[i] = start_thread(run_spin, (void *)100000000);
    for (int i = 0; i < 8; i++)
        join_thread(threads[i]);
}

struct footprint {
    long mappings, resident_pages;
    int next_descriptor;
};

static struct footprint footprint(void)
{
    struct footprint now = { 0 };
    char line[256];
    FILE *maps = fopen("/proc/self/maps", "r"), *statm = fopen("/proc/self/statm", "r");
    CHECK(maps && statm && fgets(line, sizeof(line), statm));
    now.resident_pages = strtol(strchr(line, ' '), NULL, 10);
    for (int byte; (byte = fgetc(maps)) != EOF;)
        now.mappings += byte == '\n';
    now.next_descriptor = fileno(statm);
    fclose(maps);
    fclose(statm);
    return now;
}

static void check_no_leak(void (*step)(void), int steps)
{
    for (int i = 0; i < steps / 10; i++)
        step();
    struct footprint before = footprint();
    for (int i = steps / 10; i < steps; i++)
        step();
    struct footprint after = footprint();
    CHECK(after.next_descriptor == before.next_descriptor);
    CHECK(after.mappings < before.mappings + 20);
    /* Room for the counts themselves, but not for a page each. */
    CHECK(after.resident_pages < before.resident_pages + 512 + steps / 2);
}

static void short_thread(void)
{
    join_thread(start_thread(run_spin, (void *)10));
}

SCENARIO(many_short_threads)
{
    check_no_leak(short_thread, 10000);
}

static void short_process(void)
{
    pid_t child = fork();
    if (child == 0) {
        spin(10);
        _exit(0);
    }
    CHECK(wait_for(child) == 0);
}

SCENARIO(many_short_processes)
{
    check_no_leak(short_process, 1000);
}

static atomic_int started, cleaned;

static void clean_up(void *unused)
{
    cleaned++;
}

static void *await_cancellation(void *is_busy)
{
    pthread_cleanup_push(clean_up, NULL);
    if (is_busy) /* NOLINTNEXTLINE(cert-pos47-c): this is what is being tested */
        pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    started++;
    for (;;) {
        if (!is_busy)
            pause();
    }
    pthread_cleanup_pop(0);
}

SCENARIO(cancel)
{
    for (int round = 0; round < 10; round++) {
        pthread_t thread = start_thread(await_cancellation, round % 2 ? &started : NULL);
        while (started == round)
            usleep(100);
        CHECK(pthread_cancel(thread) == 0 && join_thread(thread) == PTHREAD_CANCELED);
        CHECK(cleaned == round + 1);
    }
}

static void *outlive(void *main_thread)
{
    join_thread((pthread_t)main_thread);
    spin(1000);
    exit(7);
}

SCENARIO(main_thread_ends_first)
{
    start_thread(outlive, (void *)pthread_self());
    pthread_exit(NULL);
}

SCENARIO(exit_with_threads_running)
{
    start_thread(await_cancellation, NULL);
    start_thread(await_cancellation, &started);
    while (started < 2)
        usleep(100);
    spin(1000);
}

static atomic_bool done;

static void *run_new_code(void *unused)
{
    for (int value = 0; !done; value++) {
        uint8_t *code = map_pages(1, PROT_READ | PROT_WRITE);
        memset(code, 0x90, 500);
        code[500] = 0xb8; /* mov eax, value; ret */
        memcpy(code + 501, &value, sizeof(value));
        code[505] = 0xc3;
        CHECK(mprotect(code, PAGE, PROT_READ | PROT_EXEC) == 0);
        CHECK(((int (*)(void))code)() == value && munmap(code, PAGE) == 0);
        started = 1;
    }
    return NULL;
}

SCENARIO(fork_while_translating)
{
    spin(1000);
    pthread_t thread = start_thread(run_new_code, NULL);
    while (!started)
        usleep(100);
    for (int round = 0; round < 50; round++)
        short_process();
    done = true;
    join_thread(thread);
}

SCENARIO(vdso)
{
    struct timespec last = { 0 }, now;
    for (int round = 0; round < 10000; round++) {
        CHECK(clock_gettime(CLOCK_MONOTONIC_COARSE, &now) == 0);
        CHECK(now.tv_sec > last.tv_sec ||
              (now.tv_sec == last.tv_sec && now.tv_nsec >= last.tv_nsec));
        last = now;
    }
}

enum {
    ADDERS = 4,
    ADDITIONS = 200000
};
static long per_cpu[CPU_SETSIZE];

/* Not atomic, and slow between its load and its store: only the kernel's restarts keep it exact. */
OPAQUE static void add_on_this_cpu(void)
{
    struct rseq *area = (struct rseq *)((char *)__builtin_thread_pointer() + __rseq_offset);
    __asm__ volatile(".pushsection __rseq_cs, \"aw\"; .balign 32\n"
                     "9: .long 0, 0; .quad 1f, 2f - 1f, 4f\n"
                     ".popsection\n"
                     "0: lea 9b(%%rip), %%rax; mov %%rax, %[descriptor]\n"
                     "1: mov %[cpu], %%ecx; mov (%[counters],%%rcx,8), %%rax; mov $50, %%edx\n"
                     "3: dec %%edx; jnz 3b\n"
                     "   inc %%rax; mov %%rax, (%[counters],%%rcx,8)\n"
                     "2: jmp 5f\n"
                     "   .byte 0x0f, 0xb9, 0x3d; .long %c[signature]\n"
                     "4: jmp 0b\n"
                     "5:"
                     : [descriptor] "=m"(area->rseq_cs)
                     : [cpu] "m"(area->cpu_id), [counters] "r"(per_cpu), [signature] "i"(RSEQ_SIG)
                     : "rax", "rcx", "rdx", "memory", "cc");
}

static void *add_while_migrating(void *unused)
{
    cpu_set_t allowed, one;
    CHECK(sched_getaffinity(0, sizeof(allowed), &allowed) == 0);
    for (int i = 0, cpu = 0; i < ADDITIONS; i++) {
        if (i % 10000 == 0) {
            do
                cpu = (cpu + 1) % CPU_SETSIZE;
            while (!CPU_ISSET(cpu, &allowed));
            CPU_ZERO(&one);
            CPU_SET(cpu, &one);
            CHECK(sched_setaffinity(0, sizeof(one), &one) == 0 && sched_getcpu() == cpu);
        }
        if (__rseq_size)
            add_on_this_cpu();
        else /* as every user of rseq must where it is refused */
            __atomic_fetch_add(per_cpu, 1, __ATOMIC_RELAXED);
    }
    return NULL;
}

SCENARIO(rseq_counter)
{
    pthread_t threads[ADDERS];
    for (int i = 0; i < ADDERS; i++)
        threads[i] = start_thread(add_while_migrating, NULL);
    for (int i = 0; i < ADDERS; i++)
        join_thread(threads[i]);
    long sum = 0;
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        sum += per_cpu[cpu];
    CHECK(sum == (long)ADDERS * ADDITIONS);
}

SCENARIO(rseq_is_offered)
{
    printf("%u\n", __rseq_size);
}

static void *meet(void *barrier)
{
    pthread_barrier_wait(barrier);
    spin(1000);
    return NULL;
}

/* 200,000 branches have 1.6 MB of counters, and the threads run none of them. */
SCENARIO(many_threads_beside_much_code)
{
    enum {
        BRANCHES = 200000,
        THREADS = 64
    };
    static const uint8_t branch[] = { 0x72, 1, 0xf8 }; /* jc over a clc */
    size_t size = BRANCHES * sizeof(branch);
    uint8_t *code = mmap(NULL, size + 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (size_t at = 0; at < size; at += sizeof(branch))
        memcpy(code + at, branch, sizeof(branch));
    code[size] = 0xc3;
    CHECK(mprotect(code, size + 1, PROT_READ | PROT_EXEC) == 0);
    ((void (*)(void))code)();

    pthread_t threads[THREADS];
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, meet, &barrier) == 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);

    char line[256];
    long shared_kib = -1;
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof(line), status)) {
        if (strncmp(line, "RssShmem:", 9) == 0)
            shared_kib = strtol(line + 9, NULL, 10);
    }
    fclose(status);
    CHECK(shared_kib >= 0 && shared_kib < 20 << 10);
}
