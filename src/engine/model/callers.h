/* The call paths that lead to allocators and system calls, as a tree that grows outwards. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "engine/ledger.h"

struct caller {
    uintptr_t return_address;
    struct caller *callee, *next_in_bucket;
    struct object *allocated, *mapped, *other; /* of the path that ends here, by kind */
    uint32_t frame_size; /* the last distance that was seen from its slot to its caller's */
    uint8_t depth;       /* 0 for the root, which stands for the allocator */
    bool is_last;        /* its own callers are not told apart */
};

extern struct caller callers_root;

static inline struct object **caller_site(struct caller *path, enum ledger_object_kind kind)
{
    return kind == LEDGER_OBJECT_ALLOCATED ? &path->allocated
           : kind == LEDGER_OBJECT_MAPPED  ? &path->mapped
                                           : &path->other;
}

void callers_init(void);

/* NULL if there is none yet. Needs no lock. */
struct caller *caller_find(const struct caller *callee, uintptr_t return_address);

/* Needs the lock. */
struct caller *caller_obtain(struct caller *callee, uintptr_t return_address);
