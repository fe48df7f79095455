/* Usage: counters EVENTS. Prints what each gains over known work, or why they cannot be opened. */
#include <assay.h>

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define REQUIRE(truth) ((truth) ? (void)0 : (fprintf(stderr, "not so: %s\n", #truth), exit(1)))

enum {
    PAGES = 500,
    ROUNDS = 1000000
};

static void *read_from_elsewhere(void *counters)
{
    uint64_t values[64];
    REQUIRE(assay_counters_read(counters, values) == -EPERM);
    return NULL;
}

static void *open_and_close(void *events)
{
    struct assay_counters *counters;
    if (!assay_counters_open(events, &counters, NULL))
        assay_counters_close(counters);
    return NULL;
}

static void work(volatile char *memory, size_t page)
{
    for (size_t i = 0; i < PAGES; i++)
        memory[i * page] = 1;
    for (int i = 0; i < ROUNDS; i++)
        __asm__ volatile("");
}

static void check_other_owners(struct assay_counters *counters)
{
    pthread_t thread;
    pthread_create(&thread, NULL, read_from_elsewhere, counters);
    pthread_join(thread, NULL);
    if (!fork()) {
        read_from_elsewhere(counters);
        assay_counters_close(counters);
        _exit(0);
    }
    int status;
    REQUIRE(wait(&status) > 0 && !status);
}

int main(int count, char **arguments)
{
    REQUIRE(count == 2);
    pthread_t others[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&others[i], NULL, open_and_close, arguments[1]);
    for (int i = 0; i < 2; i++)
        pthread_join(others[i], NULL);

    struct assay_counters *counters;
    struct assay_error error;
    int next_descriptor = dup(0);
    close(next_descriptor);
    errno = EDOM;
    int status = assay_counters_open(arguments[1], &counters, &error);
    REQUIRE(assay_pin_thread(100000) == -EINVAL && !assay_pin_thread(-1) && errno == EDOM);
    if (status) {
        printf("error %d: %s; %s\n", -status, error.cause, error.remedy);
        return 3;
    }
    cpu_set_t allowed;
    REQUIRE(!sched_getaffinity(0, sizeof(allowed), &allowed) && CPU_COUNT(&allowed) == 1);
    REQUIRE(dup(0) == next_descriptor);

    size_t page = getpagesize();
    char *memory =
        mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, PAGES * page, MADV_NOHUGEPAGE);
    uint64_t before[64], after[64];
    int naps = strstr(arguments[1], "switches") != NULL; /* they would blur other counts */
    errno = EDOM;
    REQUIRE(!assay_counters_read(counters, before));
    work(memory, page);
    for (int i = 0; naps && i < 10; i++)
        usleep(1000);
    REQUIRE(!assay_counters_read(counters, after) && errno == EDOM);
    for (size_t i = 0; i < assay_counters_size(counters); i++)
        printf("%s %" PRIu64 "\n", assay_counters_name(counters, i), after[i] - before[i]);
    printf("direct %d\n", assay_counters_are_direct(counters));
    fflush(stdout);
    check_other_owners(counters);
    assay_counters_close(counters);
    return 0;
}
