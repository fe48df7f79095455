/* A thread's cache, TLB and branch models (see ledger_model.h), and what translated code hands
 * them. */
#pragma once

#include "engine/ledger.h"
#include "engine/model/front.h"

struct models;

enum side {
    SIDE_DATA,
    SIDE_FETCH,
    SIDES
};
enum tier {
    TIER_CACHES,
    TIER_TLBS,
    TIERS
};

enum access_flag {
    ACCESS_LOADS = 1 << 0,
    ACCESS_STORES = 1 << 1,
    ACCESS_PREFETCHES = 1 << 2, /* seen by caches only */
    ACCESS_BYPASSES = 1 << 3,   /* a non-temporal store: seen by TLBs only */
    ACCESS_LOCKS = 1 << 4,
};

/* One access of one instruction, for one tier. */
struct access_site {
    uint64_t last_counters; /* the object that it last missed on, and its first counter plus 1 */
    uint32_t position;
    uint16_t size;
    uint8_t offset;    /* from the probe's address */
    uint8_t flags : 5; /* enum access_flag */
    uint8_t side : 1;  /* enum side */
};

/* Accesses that follow each other, at known distances from one address. */
struct probe {
    uint8_t *resume;
    /* Returns the new clock. */
    uint64_t (*serve)(struct probe *, uintptr_t address, uint64_t clock, struct models *);
    uint8_t tier; /* enum tier */
    uint8_t count;
    uint8_t lane_kind, lanes, index_size, index_shift;
    struct access_site sites[];
};

/* For an instruction whose mask enables its lanes; a site's size is then that of a lane. */
enum lane_kind {
    LANES_NONE,
    LANES_IN_PLACE,
    LANES_PACKED,  /* compress and expand: the enabled lanes lie together */
    LANES_INDEXED, /* gather and scatter */
};

enum {
    RECENT_MISSES = 256,
    MISS_QUEUE = 64,
    STRIDED_LINE_BITS = 14,
    BRANCH_LOG_SIZE = 1 << 18, /* bytes */
};

/* A first-level miss that has yet to go through the other levels. */
struct queued_miss {
    struct access_site *site;
    uintptr_t address;
};

/* When a line last missed in a stride. */
struct strided_line {
    uint32_t line, serial;
};

struct hierarchy {
    struct front fronts[SIDES];
    struct level second, third; /* for TLBs, the third is a second with huge pages only */
    uint64_t *filled_at;        /* by entry of the data front; NULL unless fills take time */
    bool has_objects, has_huge_pages, watches_sharing;
    unsigned queued;
    uint32_t drained;                   /* the serial of the first queued miss */
    struct strided_line *strided_lines; /* caches only; by a hash of the line */
    struct queued_miss queue[MISS_QUEUE];
    uint64_t recent_misses[SIDES][RECENT_MISSES]; /* lines or pages, by where they lie */
};

struct models {
    uint64_t clock; /* in a register while translated code runs */
    uint64_t *slab;
    uint32_t thread_serial;
    uint64_t unread_stamp;
    uint64_t lane_mask, lane_indices[8]; /* translated code leaves these for a probe */
    uint64_t log_used;                   /* bytes */
    struct predictor *predictor;         /* NULL without the branch model */
    struct hierarchy tiers[TIERS];
};

/* What translated code reaches through GS. The models' other memory follows. */
struct model_memory {
    struct slot slots[TIERS][SIDES][FRONT_SLOTS];
    char branch_log[BRANCH_LOG_SIZE], guard[PAGE];
    struct models models;
};

/* All NULL or false without a model. Fixed at start-up. */
extern const struct ledger_model *tier_settings[TIERS];
extern bool models_branches;

static inline bool models_memory(void)
{
    return tier_settings[TIER_CACHES] || tier_settings[TIER_TLBS];
}

static inline bool tier_has(enum tier tier, enum ledger_model_part part)
{
    return tier_settings[tier] && (tier_settings[tier]->parts & part);
}

void models_setup(void);
size_t models_memory_size(void); /* 0 without a model */
unsigned tier_shift(enum tier tier);

/* The memory is zeroed. */
struct models *models_create(struct model_memory *memory);

/* probes.c. Only the first may be called under the lock. */
void probe_choose_server(struct probe *probe);

/* A rep has run this many rounds, and ended with these addresses, one for each site. */
void probe_serve_repeat(struct models *models, struct probe *probe, const uintptr_t *ends,
                        uint64_t rounds, bool downwards);

/* misses.c: takes the queued misses through the other levels, and charges them. Returns whether the
 * last one went past the second. */
bool misses_drain(struct models *models, enum tier tier);
uint64_t *miss_counters(struct models *models, enum tier tier, struct access_site *site,
                        uintptr_t address);

/* The range was unmapped, which empties the calling thread's TLBs of it. No misses are queued. */
void tlbs_forget(struct models *models, uintptr_t start, uintptr_t end);
