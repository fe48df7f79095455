#include "engine/model/callers.h"

#include "engine/support/memory.h"
#include "engine/support/sys.h"

enum {
    BUCKET_BITS = 16,
    PLENTY = 1 << 15, /* each time that this many more are known, new paths get half as long */
    SHORTEST = 2
};

struct caller callers_root;

static struct caller **buckets;
static size_t count;

void callers_init(void)
{
    buckets = memory_map(sizeof(void *) << BUCKET_BITS);
}

static struct caller **bucket_of(const struct caller *callee, uintptr_t return_address)
{
    return &buckets[hash_bits(return_address + ((uintptr_t)callee << 17), BUCKET_BITS)];
}

struct caller *caller_find(const struct caller *callee, uintptr_t return_address)
{
    struct caller *caller = __atomic_load_n(bucket_of(callee, return_address), __ATOMIC_ACQUIRE);
    while (caller && (caller->return_address != return_address || caller->callee != callee))
        caller = caller->next_in_bucket;
    return caller;
}

static bool recurs(const struct caller *callee, uintptr_t return_address)
{
    while (callee && callee->return_address != return_address)
        callee = callee->callee;
    return callee;
}

/* Paths multiply with their length, most of all in recursion, and their ends seldom name a block.
 */
struct caller *caller_obtain(struct caller *callee, uintptr_t return_address)
{
    struct caller *caller = caller_find(callee, return_address);
    if (caller)
        return caller;
    unsigned longest = larger(LEDGER_MAX_FRAMES >> smaller(count++ / PLENTY, 8), SHORTEST);
    struct caller **bucket = bucket_of(callee, return_address);
    caller = memory_allocate(sizeof(*caller));
    *caller = (struct caller){ return_address, callee, *bucket, .depth = callee->depth + 1 };
    caller->is_last = caller->depth >= longest || recurs(callee, return_address);
    __atomic_store_n(bucket, caller, __ATOMIC_RELEASE);
    return caller;
}
