/* The part of the ledger that is about the cache, TLB and branch models. Included by ledger.h.
 *
 * Each thread has models of its own, which start empty. Every level is true LRU, is filled by each
 * miss of the level before it, and never evicts from another level. */
#pragma once

#include <stdint.h>

#define LEDGER_RECORD __attribute__((packed, aligned(4)))

enum ledger_model_kind {
    LEDGER_MODEL_NONE,
    LEDGER_MODEL_CACHES,
    LEDGER_MODEL_TLBS,
    LEDGER_MODEL_BRANCHES,
    LEDGER_MODEL_KINDS,
};

enum ledger_model_part {
    LEDGER_MODEL_DATA = 1 << 0,      /* loads and stores go through data_first */
    LEDGER_MODEL_FETCH = 1 << 1,     /* instructions go through fetch_first */
    LEDGER_MODEL_OBJECTS = 1 << 2,   /* data misses are charged to objects; uses the mailboxes */
    LEDGER_MODEL_IN_FLIGHT = 1 << 3, /* caches: a fill from past L2 takes LEDGER_FILL_ACCESSES */
    LEDGER_MODEL_SHARING = 1 << 4,   /* caches, with objects: find lines that threads share */
    LEDGER_MODEL_FAULTS = 1 << 5,    /* TLBs, data only: count real page faults instead of misses */
};

enum ledger_pages {
    LEDGER_PAGES_4K,
    LEDGER_PAGES_2M,
    /* As the kernel would choose when an aligned 2 MiB is first touched: huge if it is MAP_HUGETLB,
     * or if one private anonymous mapping covers it and the policy allows. */
    LEDGER_PAGES_HUGE_NEVER,
    LEDGER_PAGES_HUGE_ADVISED,
    LEDGER_PAGES_HUGE_ALWAYS,
};

enum {
    LEDGER_MAX_FIRST_ENTRIES = 1 << 15, /* sets times ways of a first level */
    LEDGER_MAX_ENTRIES = 1 << 25,       /* of the others */
    LEDGER_FILL_ACCESSES = 64,          /* about as many as a CPU has in flight */
    LEDGER_LONGEST_STRIDE = 2048,       /* bytes; prefetchers follow no longer ones */
};

/* The set of a line or page is its number modulo `sets`, which may be any number. */
struct ledger_level {
    uint32_t sets, ways;
};

struct ledger_model {
    uint32_t kind;       /* enum ledger_model_kind */
    uint32_t parts;      /* enum ledger_model_part */
    uint32_t line_shift; /* caches: log2 of the line size, from 4 to 8 */
    uint32_t pages;      /* TLBs: enum ledger_pages */
    struct ledger_level data_first, fetch_first;
    struct ledger_level second; /* behind both */
    struct ledger_level third;  /* caches only; absent if `sets` is 0 */
};

/* The counters of a record of misses. Misses are of lines or pages,
 * so one access may have several. A cache miss is streamed if it is a software prefetch, is next to
 * a recent miss, or repeats its instruction's stride up to LEDGER_LONGEST_STRIDE; a TLB miss if it
 * is next to a recent one. Streamed misses are among those of their level. */
enum ledger_miss_counter {
    LEDGER_FIRST_MISSES,
    LEDGER_FIRST_STREAMED,
    LEDGER_FIRST_LOAD_MISSES,
    LEDGER_SECOND_MISSES,
    LEDGER_SECOND_STREAMED,
    LEDGER_SECOND_LOAD_MISSES,
    /* Caches. Waiting loads found a fill under way, and do not include those that started one. */
    LEDGER_THIRD_MISSES,
    LEDGER_THIRD_STREAMED,
    LEDGER_WAITING_LOADS,
    /* TLBs: first touches of a page by the process, and second-level misses if all pages were huge
     * (from a second level that sees the same first-level misses). */
    LEDGER_TRAPS = LEDGER_THIRD_MISSES,
    LEDGER_SECOND_MISSES_IF_HUGE,
    /* Caches, of the misses that repeat their instruction's stride: those that skip lines, and the
     * sum of their strides in bytes; and at two levels, those of a line that missed so recently
     * that a level with a single set would still hold it. */
    LEDGER_STRIDED_MISSES = LEDGER_WAITING_LOADS + 1,
    LEDGER_STRIDE_BYTES,
    LEDGER_FIRST_CONFLICTS,
    LEDGER_SECOND_CONFLICTS,
    /* The engine's own state; readers ignore it. */
    LEDGER_LAST_MISS,
    LEDGER_MISS_COUNTERS,
};

/* A variable of a file, in a mailbox's answer. */
struct ledger_variable {
    int64_t
        offset; /* its address, minus the base of the module whose file offset was asked about */
    uint64_t size;
};

enum ledger_object_kind {
    LEDGER_OBJECT_VARIABLE,  /* `index` into the answer about `module`; no text */
    LEDGER_OBJECT_ALLOCATED, /* by a hooked allocator; `frames` */
    LEDGER_OBJECT_MAPPED,    /* by an anonymous mmap; `frames` */
    LEDGER_OBJECT_FILE,      /* a mapping of a file, outside any variable; its path */
    LEDGER_OBJECT_STACK,
    LEDGER_OBJECT_HEAP,  /* an allocator's memory, outside any block that it gave out */
    LEDGER_OBJECT_OTHER, /* none of these */
};

/* The counters that each object takes. They add up over threads. */
enum ledger_object_counter {
    LEDGER_OBJECT_BLOCKS,     /* allocations or mappings */
    LEDGER_OBJECT_BYTES,      /* their sizes, added up */
    LEDGER_OBJECT_PEAK_BYTES, /* the most that were allocated at one time; mappings have none */
    LEDGER_OBJECT_COUNTERS,
};

struct LEDGER_RECORD ledger_frame {
    uint32_t module;  /* LEDGER_NONE if the address is in none */
    uint64_t address; /* a return address */
};

enum {
    LEDGER_MAX_FRAMES = 12,
};

/* Objects are numbered from 0 in log order, and are inherited across a fork. Several may stand for
 * one thing: a file that is mapped twice, or one call site reached in several ways. */
struct LEDGER_RECORD ledger_object {
    uint32_t tag;
    uint32_t kind; /* enum ledger_object_kind */
    uint32_t module, index;
    uint16_t frame_count, is_cut_short;
    struct ledger_frame frames[LEDGER_MAX_FRAMES]; /* the allocator's caller first */
    char path[];
};

/* The function that holds frames[depth] of an object returned that object's first block to its own
 * caller, as a wrapper of an allocator does. Inherited across a fork. */
struct LEDGER_RECORD ledger_wrapper {
    uint32_t tag;
    uint32_t object, depth;
};

/* The counters of a LEDGER_SHARED_WRITE record. */
enum ledger_sharing_counter {
    LEDGER_SHARED_WRITES,
    LEDGER_SHARED_HANDOVERS, /* writes that came after another thread's */
    LEDGER_SHARED_BYTES,     /* bit n is set if byte n of the line was written; join with OR */
    LEDGER_SHARING_COUNTERS,
};

enum {
    LEDGER_SHARED_LINE = 64,
    LEDGER_MAX_SHARED_WRITES = 1 << 18, /* then LEDGER_SAW_TOO_MUCH_SHARING */
};

/* An instruction's writes to a line, from when a second thread wrote to that line. Writes are
 * watched only while the process has several threads. */
struct LEDGER_RECORD ledger_shared_write {
    uint32_t tag;
    uint32_t at, object;
    uint32_t first_thread; /* serial of the line's first writer */
    uint64_t first_bytes;  /* what that wrote before the second came */
    uint64_t line;         /* address */
    int64_t offset;        /* of the line in its variable or block, or else in its page */
};
