#include "models/throughput.h"

#include "base/scoped.h"
#include "models/latency.h"

#include <math.h>

#ifdef __x86_64__
#include <sys/platform/x86.h> /* which, unlike GCC's test, adds no CPUID to every start */
#endif

/* A kernel returns how many operations it did, or how many bytes it moved. */
typedef size_t kernel(char *memory, size_t size);

struct kernels {
    kernel *arithmetic[3], *read, *update;
};

/* CHAINS are enough to hide the latency of every unit, and few enough for the registers. */
#ifdef __x86_64__
#define IN_REGISTER(value) __asm__ volatile("" : "+v"(value))
#define CHAINS 14
#else
#define IN_REGISTER(value) __asm__ volatile("" : "+w"(value))
#define CHAINS 24
#endif
#define UNROLLED _Pragma("GCC unroll 24")

enum {
    TRIALS = 15,
    STEPS = 1 << 14,
    BYTES_OF_TRIAL = 8 << 20,
    BLOCK = 8, /* vectors in one round of a loop over memory */
};

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and attributes
#define ARITHMETIC(name, attributes, type, element)                                      \
    attributes static size_t name(G_GNUC_UNUSED char *memory, G_GNUC_UNUSED size_t size) \
    {                                                                                    \
        type sums[CHAINS] = { 0 }, half = sums[0] + (element)0.5;                        \
        IN_REGISTER(half);                                                               \
        for (int step = 0; step < STEPS; step++) {                                       \
            UNROLLED for (int i = 0; i < CHAINS; i++)                                    \
            {                                                                            \
                type sum = sums[i] * half + half;                                        \
                IN_REGISTER(sum);                                                        \
                sums[i] = sum;                                                           \
            }                                                                            \
        }                                                                                \
        return sizeof(type) * 2 * STEPS * CHAINS / sizeof(element);                      \
    }

/* The update has two loads for each store, which is as much as most cores can start at once. */
#define KERNELS(name, attributes, width)                                                  \
    typedef double name##_doubles __attribute__((vector_size(width)));                    \
    typedef float name##_floats __attribute__((vector_size(width)));                      \
    ARITHMETIC(name##_scalar, attributes, double, double)                                 \
    ARITHMETIC(name##_double, attributes, name##_doubles, double)                         \
    ARITHMETIC(name##_single, attributes, name##_floats, float)                           \
    attributes static size_t name##_read(char *memory, size_t size)                       \
    {                                                                                     \
        volatile name##_doubles *at = (void *)memory, *end = at + size / (width);         \
        for (; at + BLOCK <= end; at += BLOCK) {                                          \
            UNROLLED for (int i = 0; i < BLOCK; i++)                                      \
            {                                                                             \
                name##_doubles value = at[i];                                             \
                IN_REGISTER(value);                                                       \
            }                                                                             \
        }                                                                                 \
        return (char *)at - memory;                                                       \
    }                                                                                     \
    attributes static size_t name##_update(char *memory, size_t size)                     \
    {                                                                                     \
        volatile name##_doubles *at = (void *)memory, *end = at + size / (width);         \
        for (; at + BLOCK <= end; at += BLOCK) {                                          \
            UNROLLED for (int i = 0; i < BLOCK; i += 2) at[i] += at[i + 1];               \
        }                                                                                 \
        return ((char *)at - memory) / 2 * 3;                                             \
    }                                                                                     \
    static const struct kernels name = { { name##_scalar, name##_double, name##_single }, \
                                         name##_read,                                     \
                                         name##_update };
// NOLINTEND(bugprone-macro-parentheses)

KERNELS(baseline, , 16)
#ifdef __x86_64__
KERNELS(avx, __attribute__((target("avx"))), 32)
KERNELS(avx_fused, __attribute__((target("avx2,fma"))), 32)
KERNELS(avx512, __attribute__((target("avx512f,fma"))), 64)
#endif

static const struct kernels *widest_kernels(void)
{
#ifdef __x86_64__
    if (CPU_FEATURE_ACTIVE(AVX512F))
        return &avx512;
    if (CPU_FEATURE_ACTIVE(AVX2) && CPU_FEATURE_ACTIVE(FMA))
        return &avx_fused;
    if (CPU_FEATURE_ACTIVE(AVX))
        return &avx;
#endif
    return &baseline;
}

static double rate_of(kernel *run, char *memory, size_t size, size_t passes)
{
    size_t done = 0;
    double start = latency_now();
    for (size_t pass = 0; pass < passes; pass++)
        done += run(memory, size);
    return (double)done / (latency_now() - start);
}

static double best_rate_of(kernel *run, char *memory, size_t size)
{
    double best = 0;
    for (int trial = 0; trial < TRIALS; trial++)
        best = fmax(best, rate_of(run, memory, size, size ? BYTES_OF_TRIAL / size + 1 : 1));
    return best;
}

void throughput_of_arithmetic(double ret[3])
{
    for (int i = 0; i < 3; i++)
        ret[i] = best_rate_of(widest_kernels()->arithmetic[i], NULL, 0);
}

void throughput_of_caches(const struct geometry *host, double ret[4])
{
    const struct kernels *kernels = widest_kernels();
    size_t sizes[3];
    latency_cache_sizes(host, sizes);
    SCOPED(lines)
    struct lines memory = lines_map(MAX(sizes[2], BYTES_OF_TRIAL) / LINE_SIZE, LINE_SIZE, true);
    memset(ret, 0, 4 * sizeof(*ret));
    if (!memory.base)
        return;
    memset(memory.base, 0, memory.count * LINE_SIZE); /* untouched pages would all be one */
    for (int level = 0; level < 3; level++)
        ret[level] = fmax(best_rate_of(kernels->read, memory.base, sizes[level]),
                          best_rate_of(kernels->update, memory.base, sizes[level]));
    /* Stores would reach memory only after the trial, so they are left out here. */
    for (int trial = 0; trial < 4; trial++) {
        lines_evict(memory);
        ret[3] = fmax(ret[3], rate_of(kernels->read, memory.base, memory.count * LINE_SIZE, 1));
    }
}
