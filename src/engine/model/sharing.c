#include "engine/model/sharing.h"

#include "engine/journal/journal.h"
#include "engine/journal/shared.h"
#include "engine/model/counters.h"
#include "engine/model/objects.h"
#include "engine/support/memory.h"
#include "engine/support/text.h"

enum {
    LINES_IN_PAGE = PAGE / LEDGER_SHARED_LINE
};

/* Threads are known by their serial plus 1. Races here can only miss a handover. */
struct line_writes {
    uint64_t first_bytes;
    uint32_t first_thread;
    uint32_t last_thread; /* 0 until a second thread has written */
};

bool sharing_has_threads;

static struct line_writes *writes_to(uintptr_t line)
{
    struct page *page = page_obtain(line);
    if (!page->lines) {
        MODEL_LOCKED;
        if (!page->lines)
            page->lines = memory_allocate(LINES_IN_PAGE * sizeof(*page->lines));
    }
    return &page->lines[line % PAGE / LEDGER_SHARED_LINE];
}

/* LEDGER_NONE once there are too many. */
static uint32_t line_counters(uint32_t position, uintptr_t address,
                              const struct line_writes *writes)
{
    static uint32_t count;
    uintptr_t line = align_down(address, LEDGER_SHARED_LINE);
    uint32_t counters = counters_find(position, line | COUNTERS_OF_LINE);
    if (counters != LEDGER_NONE)
        return counters;
    if (count == LEDGER_MAX_SHARED_WRITES) {
        ledger_observe(LEDGER_SAW_TOO_MUCH_SHARING);
        return LEDGER_NONE;
    }
    MODEL_LOCKED;
    counters = counters_find(position, line | COUNTERS_OF_LINE);
    if (counters != LEDGER_NONE || count == LEDGER_MAX_SHARED_WRITES)
        return counters;
    count++;
    struct ledger_shared_write record = { .at = position,
                                          .object = object_resolve(address),
                                          .first_thread = writes->first_thread - 1,
                                          .first_bytes = writes->first_bytes,
                                          .line = line };
    record.offset = (int64_t)(line - object_start(address));
    counters = journal_shared_write(&record);
    counters_add(position, line | COUNTERS_OF_LINE, counters);
    return counters;
}

static void note_line(struct models *models, uint32_t position, uintptr_t address, size_t size)
{
    struct line_writes *writes = writes_to(address);
    uint64_t bytes = UINT64_MAX >> (LEDGER_SHARED_LINE - size) << address % LEDGER_SHARED_LINE;
    uint32_t thread = models->thread_serial + 1, last = writes->last_thread;
    if (!last && (!writes->first_thread || writes->first_thread == thread)) {
        writes->first_thread = thread;
        writes->first_bytes |= bytes;
        return;
    }
    if (last != thread)
        writes->last_thread = thread;
    uint32_t first = line_counters(position, address, writes);
    if (first == LEDGER_NONE)
        return;
    uint64_t *counters = models->slab + first;
    counters[LEDGER_SHARED_WRITES]++;
    counters[LEDGER_SHARED_HANDOVERS] += last != thread;
    counters[LEDGER_SHARED_BYTES] |= bytes;
}

void sharing_note_write(struct models *models, uint32_t position, uintptr_t address, size_t size)
{
    while (size && sharing_has_threads) {
        size_t part = smaller(size, LEDGER_SHARED_LINE - address % LEDGER_SHARED_LINE);
        note_line(models, position, address, part);
        address += part;
        size -= part;
    }
}

void sharing_forget_page(struct page *page)
{
    if (page->lines)
        memset(page->lines, 0, LINES_IN_PAGE * sizeof(*page->lines));
}
