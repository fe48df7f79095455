#include "engine/model/predictor.h"

#include "engine/journal/journal.h"
#include "engine/support/memory.h"
#include "engine/support/sys.h"

enum {
    WEIGHT_BITS = 14,
    CONFIDENT = 14, /* a sum this far from zero needs no more training */
    WEIGHT_LIMIT = 31,
    STREAK_BITS = 15,
    LONG_STREAK = 127,
    TARGET_BITS = 12,
    RETURN_DEPTH = 32,
};

/* How many of the latest directions, and how many bits of the path, each table sees. */
static const unsigned direction_lengths[] = { 0, 6, 14, 32, 64 };
static const unsigned path_lengths[] = { 0, 12, 32, 64 };

struct target {
    uint32_t address;
    uint16_t tag;
    bool confirmed;
};

struct predictor {
    uint64_t directions, path;
    uint32_t return_count, returns[RETURN_DEPTH];
    int8_t streaks[1 << STREAK_BITS]; /* taken so many times in a row; inverted if not taken */
    int8_t weights[LENGTH_OF(direction_lengths)][1 << WEIGHT_BITS];
    struct target targets[LENGTH_OF(path_lengths)][1 << TARGET_BITS];
};

static uint32_t *site_hashes; /* of each branch's address, by its counter */

void predictor_setup(void)
{
    site_hashes = memory_map(journal_counter_limit() * sizeof(*site_hashes));
}

size_t predictor_memory(void)
{
    return sizeof(struct predictor);
}

uint32_t predictor_add_site(enum branch_kind kind, uint32_t position, uintptr_t address)
{
    if (kind == BRANCH_CALL)
        return kind;
    uint32_t counter = journal_counter(LEDGER_MISPREDICTS, position, LEDGER_NONE);
    site_hashes[counter] = address * UINT64_C(0xff51afd7ed558ccd) >> 32;
    return counter * BRANCH_KINDS + kind;
}

static inline uint32_t mix(uint32_t site, uint64_t history, unsigned length)
{
    if (!length)
        return site;
    uint64_t seen = length < 64 ? history & ((UINT64_C(1) << length) - 1) : history ^ history >> 37;
    return (uint32_t)hash_bits(seen, 32) ^ site;
}

INLINE int8_t *weight_of(struct predictor *predictor, size_t table, uint32_t site,
                         uint64_t directions)
{
    unsigned length = direction_lengths[table];
    uint32_t seen = directions & ((UINT64_C(1) << smaller(length, 32)) - 1);
    if (length > WEIGHT_BITS) {
        uint32_t older = length > 32 ? directions >> 32 : 0;
        seen = (seen * 0x9e3779b1U + older * 0x85ebca6bU) >> (32 - WEIGHT_BITS);
    }
    return &predictor->weights[table][site >> (32 - WEIGHT_BITS) ^ seen];
}

/* Apart, so that the loop over all branches keeps its values in registers. */
static __attribute__((noinline)) void train(struct predictor *predictor, uint32_t site,
                                            uint64_t directions, int step)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < LENGTH_OF(direction_lengths); i++) {
        int8_t *weight = weight_of(predictor, i, site, directions);
        *weight = (int8_t)(*weight + (*weight != step * WEIGHT_LIMIT ? step : 0));
    }
}

INLINE bool misses_direction(struct predictor *predictor, uint64_t directions, uint32_t site,
                             int fell_through)
{
    int8_t *streak = &predictor->streaks[site % LENGTH_OF(predictor->streaks)];
    int sum = 0, step = fell_through | 1, agreeing = *streak ^ fell_through;
    if (__builtin_expect(agreeing == LONG_STREAK, 1)) /* most go one way, and need no history */
        return false;
    *streak = (int8_t)(((agreeing + 1) & -(agreeing >= 0)) ^ fell_through);
    if (agreeing == ~LONG_STREAK)
        return true;
#pragma GCC unroll 8
    for (size_t i = 0; i < LENGTH_OF(direction_lengths); i++)
        sum += *weight_of(predictor, i, site, directions);
    if (__builtin_expect(sum * step >= CONFIDENT, 1))
        return false;
    train(predictor, site, directions, step);
    return (sum > 0) != !fell_through;
}

/* The longest path that has an entry predicts. A miss makes an entry for the next longer one. */
static __attribute__((noinline)) bool misses_target(struct predictor *predictor, uint64_t path,
                                                    uint32_t site, uint32_t address)
{
    struct target *longer = NULL, *entry = NULL;
    uint16_t longer_tag = 0;
#pragma GCC unroll 4
    for (size_t i = LENGTH_OF(path_lengths); i--;) {
        uint32_t hash = mix(site, path, path_lengths[i]);
        entry = &predictor->targets[i][hash >> (32 - TARGET_BITS)];
        if (i == 0 || entry->tag == (uint16_t)hash)
            break;
        longer = entry;
        longer_tag = hash;
    }
    bool right = entry->address == address;
    if (!entry->confirmed)
        entry->address = address;
    entry->confirmed = right;
    if (!right && longer)
        *longer = (struct target){ address, longer_tag };
    return !right;
}

void predictor_drain(struct models *models)
{
    struct predictor *predictor = models->predictor;
    const struct branch *branch =
        (const struct branch *)((char *)models - offsetof(struct model_memory, models) +
                                offsetof(struct model_memory, branch_log));
    const struct branch *end = branch + models->log_used / sizeof(*branch);
    uint64_t directions = predictor->directions, path = predictor->path, *slab = models->slab;
    for (const uint32_t *hashes = site_hashes; branch < end; branch++) {
        uint32_t counter = branch->site / BRANCH_KINDS, site = hashes[counter];
        enum branch_kind kind = branch->site % BRANCH_KINDS;
        if (__builtin_expect(kind == BRANCH_CONDITIONAL, 1)) {
            int64_t fell_through = (int64_t)(int8_t)branch->outcome; /* all ones, or 0 */
            if (misses_direction(predictor, directions, site, (int)fell_through))
                slab[counter]++;
            directions = 2 * directions - fell_through;
            path += (path + (site & 7)) & ~fell_through; /* a shift, if it is taken */
        } else if (kind == BRANCH_CALL) {
            predictor->returns[predictor->return_count++ % RETURN_DEPTH] = branch->outcome;
            path = path << 1 ^ (branch->outcome & 7);
        } else if (kind == BRANCH_RETURN) {
            if (predictor->returns[--predictor->return_count % RETURN_DEPTH] != branch->outcome)
                slab[counter]++;
        } else {
            uint32_t target = branch->outcome * 0x9e3779b1U;
            slab[counter] += misses_target(predictor, path, site, branch->outcome);
            directions = directions << 2 ^ target >> 30;
            path = path << 3 ^ target >> 24;
        }
    }
    predictor->directions = directions;
    predictor->path = path;
    models->log_used = 0;
}
