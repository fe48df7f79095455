/* Which object an address belongs to (see ledger_model.h). */
#pragma once

#include "engine/model/callers.h"
#include "engine/model/pages.h"
#include "engine/space/module.h"

/* A word for each BLOCK_GRAIN of a page says which block covers it. */
enum {
    BLOCK_GRAIN = 16
};
enum {
    BLOCK_LABEL = (1 << 26) - 1, /* an object's number plus 1, or 0 */
    BLOCK_SLACK_SHIFT = 26,      /* in a block's last word: the bytes that it leaves unused */
    BLOCK_FIRST = 1 << 30,
};
#define BLOCK_LAST (1U << 31)
#define LABEL_VARIABLES UINT32_MAX /* of a page: search the variables */

struct object {
    uint32_t number, counters;
    _Atomic uint64_t live_bytes, peak_bytes;
    enum ledger_object_kind kind;
};

void objects_init(void);
struct object *object_numbered(uint32_t number);

/* LEDGER_NONE if only object_resolve can tell. Needs no lock. */
uint32_t object_of_variable(uintptr_t address);

static inline uint32_t object_at(uintptr_t address)
{
    const struct page *page = page_find(address);
    if (!page)
        return LEDGER_NONE;
    uint32_t label = page->blocks ? page->blocks[address % 4096 / BLOCK_GRAIN] & BLOCK_LABEL : 0;
    if (!label)
        label = page->label;
    return label == LABEL_VARIABLES ? object_of_variable(address) : label - 1;
}

/* Takes the lock if it must. */
uint32_t object_obtain(uintptr_t address);

/* All the rest need the lock. */
uint32_t object_resolve(uintptr_t address);
struct object *object_add_site(enum ledger_object_kind kind, const struct caller *outermost);
struct object *object_for_file(int descriptor);
struct object *object_of_kind(enum ledger_object_kind kind); /* the one stack, heap or other */

/* Where the variable or block that holds an address starts; failing those, its page. */
uintptr_t object_start(uintptr_t address);

void objects_add_variables(const struct module *module);
void objects_forget_variables(uintptr_t start, uintptr_t end);
void objects_forget_page(struct page *page);
