#include "engine/model/counters.h"

#include "engine/journal/journal.h"
#include "engine/support/memory.h"
#include "engine/support/sys.h"

enum {
    FIRST_SIZE_LOG2 = 12
};

struct cell {
    uint64_t subject;
    uint32_t position;
    uint32_t after_first; /* the first counter plus 1; 0 in an empty cell */
};

struct table {
    unsigned size_log2;
    size_t used;
    struct cell cells[];
};

static struct table *current;

static struct cell *cell_for(struct table *table, uint32_t position, uint64_t subject)
{
    uint64_t hash = (subject * UINT64_C(0xff51afd7ed558ccd) + position) * GOLDEN_RATIO;
    size_t mask = ((size_t)1 << table->size_log2) - 1;
    for (size_t index = hash >> (64 - table->size_log2);; index = (index + 1) & mask) {
        struct cell *cell = &table->cells[index];
        if (!__atomic_load_n(&cell->after_first, __ATOMIC_ACQUIRE) ||
            (cell->position == position && cell->subject == subject))
            return cell;
    }
}

uint32_t counters_find(uint32_t position, uint64_t subject)
{
    struct table *table = __atomic_load_n(&current, __ATOMIC_ACQUIRE);
    if (!table)
        return LEDGER_NONE;
    /* An empty cell may be filled for another key before it is read again. */
    const struct cell *cell = cell_for(table, position, subject);
    uint32_t after_first = __atomic_load_n(&cell->after_first, __ATOMIC_ACQUIRE);
    return cell->position == position && cell->subject == subject ? after_first - 1 : LEDGER_NONE;
}

/* The old table stays, since other threads may be reading it. */
static void grow(void)
{
    unsigned size_log2 = current ? current->size_log2 + 1 : FIRST_SIZE_LOG2;
    struct table *table = memory_map(sizeof(*table) + (sizeof(struct cell) << size_log2));
    table->size_log2 = size_log2;
    for (size_t i = 0; current && i < (size_t)1 << current->size_log2; i++) {
        const struct cell *cell = &current->cells[i];
        if (cell->after_first) {
            *cell_for(table, cell->position, cell->subject) = *cell;
            table->used++;
        }
    }
    __atomic_store_n(&current, table, __ATOMIC_RELEASE);
}

void counters_add(uint32_t position, uint64_t subject, uint32_t first)
{
    if (!current || current->used * 3 >= (size_t)2 << current->size_log2)
        grow();
    current->used++;
    struct cell *cell = cell_for(current, position, subject);
    cell->subject = subject;
    cell->position = position;
    __atomic_store_n(&cell->after_first, first + 1, __ATOMIC_RELEASE);
}

uint32_t counters_for(enum ledger_record_type type, uint32_t position, uint32_t to, uint32_t count)
{
    uint32_t first = counters_find(position, COUNTERS_OF(type, to));
    if (first != LEDGER_NONE)
        return first;
    MODEL_LOCKED;
    first = counters_find(position, COUNTERS_OF(type, to));
    if (first == LEDGER_NONE) {
        first = journal_counters(type, position, to, count);
        counters_add(position, COUNTERS_OF(type, to), first);
    }
    return first;
}
