/* System calls without libc. Once the program runs, the FS base and the vector registers are its
 * own, so the engine may touch neither errno nor libc's string routines. Errors are -errno. */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>

#define LENGTH_OF(array) (sizeof(array) / sizeof((array)[0]))
#define INLINE static inline __attribute__((always_inline))
#define KIB (UINT64_C(1) << 10)
#define MIB (UINT64_C(1) << 20)
#define GIB (UINT64_C(1) << 30)
#define PAGE (4 * KIB)
#define HUGE_PAGE (2 * MIB)

static inline long sys6(long number, long a, long b, long c, long d, long e, long f)
{
    register long r10 __asm__("r10") = d;
    register long r8 __asm__("r8") = e;
    register long r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

#define SYS_PADDED(number, a, b, c, d, e, f, ...) \
    sys6(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
#define sys(...) SYS_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

static inline bool sys_failed(long result)
{
    return (unsigned long)result >= (unsigned long)-4095;
}

static inline uint64_t monotonic_ns(void)
{
    struct timespec now = { 0 };
    sys(SYS_clock_gettime, CLOCK_MONOTONIC, &now);
    return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

static inline uint64_t align_down(uint64_t value, uint64_t unit)
{
    return value & ~(unit - 1);
}

static inline uint64_t align_up(uint64_t value, uint64_t unit)
{
    return align_down(value + unit - 1, unit);
}

static inline uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t larger(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

static inline uint64_t hash_bits(uint64_t key, unsigned bits)
{
    return key * GOLDEN_RATIO >> (64 - bits);
}

/* The first index below `count` whose range ends after an address; or else `count`. */
INLINE size_t first_ending_after(uintptr_t address, size_t count, const void *ranges,
                                 uintptr_t (*end_of)(const void *ranges, size_t index))
{
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (end_of(ranges, middle) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static inline bool fits_int32(int64_t value)
{
    return value == (int32_t)value;
}

static inline bool fits_int8(int64_t value)
{
    return value == (int8_t)value;
}
