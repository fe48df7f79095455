#include "models/latency.h"

#include "base/clock.h"
#include "base/scoped.h"

#include <math.h>
#include <time.h>
#include <unistd.h>

/* Keeps the compiler from knowing a value, or from dropping the work that led to it. */
#define OPAQUE(value) __asm__ volatile("" : "+r"(value))

enum {
    TRIALS = 7,
    STEPS = 1 << 13, /* of one trial: short enough to fall between interruptions */
    MAX_PAGES = 1 << 14,
    MAX_WARMING =
        1 << 19, /* steps; linking has left more lines than that at random in the caches */
};

double latency_now(void)
{
    return (double)monotonic_ns();
}

double latency_of_cycle(void)
{
    double best = INFINITY;
    uint64_t value = 1, other = 3;
    OPAQUE(other);
    for (int trial = 0; trial < 4 * TRIALS; trial++) {
        double start = latency_now();
        for (int step = 0; step < STEPS; step++) {
#pragma GCC unroll 8
            for (int i = 0; i < 8; i++) {
                value ^= other;
                OPAQUE(value);
            }
        }
        best = fmin(best, (latency_now() - start) / (8 * STEPS));
    }
    return best;
}

/* ---- Memory. ---- */

static double chase(void ***at, size_t steps)
{
    void **line = *at;
    double start = latency_now();
    for (size_t step = 0; step < steps; step++)
        line = *line;
    OPAQUE(line);
    *at = line;
    return (latency_now() - start) / (double)steps;
}

static double sweep(struct lines lines, size_t passes)
{
    double start = latency_now();
    for (size_t pass = 0; pass < passes; pass++) {
        for (size_t i = 0; i < lines.count; i++)
            (void)*(void *volatile *)line_at(lines, i);
    }
    return (latency_now() - start) / (double)(passes * lines.count);
}

double latency_of_chase(struct lines lines, bool cold)
{
    double best = INFINITY;
    void **at = line_at(lines, 0);
    lines_link(lines);
    chase(&at, cold ? 1 : MIN(2 * lines.count, MAX_WARMING));
    for (int trial = 0; trial < (cold ? 2 : TRIALS); trial++) {
        if (cold)
            lines_evict(lines);
        best = fmin(best, chase(&at, cold ? lines.count : STEPS));
    }
    return best;
}

static struct access_time time_lines(struct lines lines, bool cold)
{
    struct access_time best = { latency_of_chase(lines, cold), INFINITY };
    for (int trial = 0; trial < (cold ? 2 : TRIALS); trial++) {
        if (cold)
            lines_evict(lines);
        best.streamed = fmin(best.streamed, sweep(lines, cold ? 1 : STEPS / lines.count + 1));
    }
    return best;
}

void latency_cache_sizes(const struct geometry *host, size_t ret[3])
{
    size_t first = host->levels[LEVEL_L1D].size, second = host->levels[LEVEL_L2].size;
    ret[0] = first / 4;
    ret[1] = MIN(4 * first, second / 2);
    ret[2] = MIN(4 * second, 16 << 20);
}

void latency_of_caches(const struct geometry *host, struct access_time ret[4])
{
    size_t sizes[3];
    latency_cache_sizes(host, sizes);
    SCOPED(lines)
    struct lines memory = lines_map(MAX(sizes[2], 4 << 20) / LINE_SIZE, LINE_SIZE, true);
    char *base = memory.base;
    for (int level = 0; level < 4; level++)
        ret[level] = (struct access_time){ NAN, NAN };
    if (!base)
        return;
    for (int level = 0; level < 3; level++)
        ret[level] = time_lines((struct lines){ base, sizes[level] / LINE_SIZE, LINE_SIZE }, false);
    /* A prefetcher would fetch the neighbours of a line that is chased, so these are far apart. */
    ret[3].irregular = time_lines((struct lines){ base, 1024, 4096 }, true).irregular;
    ret[3].streamed = time_lines((struct lines){ base, STEPS, LINE_SIZE }, true).streamed;
}

/* What it adds to have each line on a page of its own. */
static struct access_time time_spreading(char *base, size_t count, size_t page)
{
    struct access_time packed = time_lines((struct lines){ base, count, LINE_SIZE }, false);
    struct access_time spread = time_lines((struct lines){ base, count, page }, false);
    return (struct access_time){ spread.irregular - packed.irregular,
                                 spread.streamed - packed.streamed };
}

void latency_of_tlbs(const struct geometry *host, struct tlb_times *ret)
{
    enum {
        BATCH = 256
    };
    size_t page = (size_t)sysconf(_SC_PAGESIZE), reach = host->levels[LEVEL_DTLB2].size;
    size_t count = CLAMP(4 * reach / BATCH * BATCH, MAX_PAGES / 4, MAX_PAGES);
    SCOPED(lines) struct lines pages = lines_map(count, page, false);
    char *memory = pages.base;
    *ret = (struct tlb_times){ { NAN, NAN }, { NAN, NAN }, NAN };
    if (!memory)
        return;
    for (size_t first = 0; first < count; first += BATCH) {
        double start = latency_now();
        for (size_t i = first; i < first + BATCH; i++)
            *(volatile char *)&memory[i * page] = 1;
        ret->fault = fmin(ret->fault, (latency_now() - start) / BATCH);
    }
    ret->second_level = time_spreading(memory, 3 * host->levels[LEVEL_DTLB1].size, page);
    ret->walk = time_spreading(memory, count, page);
}

/* ---- Branches. ---- */

/* A branch on a random bit, or with a `mask` of 0 on none. */
static double time_branches(uint64_t *state, uint64_t mask)
{
    uint64_t random = *state, taken = 0;
    OPAQUE(mask);
    double start = latency_now();
    for (int step = 0; step < STEPS; step++) {
        if (next_random(&random) & mask) {
            taken++;
            OPAQUE(taken); /* rules out a conditional move */
        }
    }
    *state = random;
    return (latency_now() - start) / STEPS;
}

double latency_of_misprediction(void)
{
    double steady = INFINITY, random = INFINITY;
    uint64_t state = 1;
    for (int trial = 0; trial < TRIALS; trial++) {
        steady = fmin(steady, time_branches(&state, 0));
        random = fmin(random, time_branches(&state, 1 << 30));
    }
    return 2 * (random - steady); /* half of the guesses are right */
}
