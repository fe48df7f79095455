#include "engine/model/strides.h"

enum {
    NEAR_MISSES = 6,
};

/* Each instruction of an unrolled sweep has a long stride, but together they skip nothing. */
static bool has_neighbour(const struct hierarchy *own, unsigned index, unsigned shift)
{
    uint64_t line = own->queue[index].address >> shift;
    bool found = false;
    for (unsigned i = index - NEAR_MISSES; i != index + NEAR_MISSES + 1; i++) {
        uint64_t other = own->queue[i % MISS_QUEUE].address >> shift;
        found |= other == line - 1 || other == line + 1;
    }
    return found;
}

void strides_count(struct hierarchy *own, unsigned index, uint32_t stride, bool hit_second,
                   uint64_t *counters)
{
    unsigned shift = own->fronts[SIDE_DATA].shift;
    if (own->queue[index].site->side != SIDE_DATA ||
        (stride >> shift && has_neighbour(own, index, shift)))
        return;
    counters[LEDGER_STRIDED_MISSES] += stride >> shift != 0;
    counters[LEDGER_STRIDE_BYTES] += stride >> shift ? stride : 0;
    uint64_t line = own->queue[index].address >> shift;
    uint32_t serial = own->drained + index;
    const struct ledger_level first = tier_settings[TIER_CACHES]->data_first;
    struct strided_line *last = &own->strided_lines[hash_bits(line, STRIDED_LINE_BITS)];
    uint32_t age = last->line == (uint32_t)line ? serial - last->serial : UINT32_MAX;
    *last = (struct strided_line){ line, serial };
    counters[LEDGER_FIRST_CONFLICTS] += age <= first.sets * first.ways;
    counters[LEDGER_SECOND_CONFLICTS] += !hit_second && age <= own->second.sets * own->second.ways;
}
