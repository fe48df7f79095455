#include "engine/model/arcs.h"

#include "engine/journal/journal.h"
#include "engine/journal/shared.h"
#include "engine/model/counters.h"
#include "engine/space/space.h"
#include "engine/support/failure.h"
#include "engine/support/memory.h"
#include "engine/support/sys.h"

const struct arc *recent_arcs[RECENT_ARCS];

static struct arc **buckets;
static unsigned bucket_bits;

void arcs_init(void)
{
    bucket_bits = has_option(LEDGER_CALL_PATHS) ? 22 : 17;
    buckets = memory_map(sizeof(void *) << bucket_bits);
}

static struct arc **bucket_of(const struct arc *key)
{
    uint64_t hash = (key->callee + ((uintptr_t)key->context << 17)) * UINT64_C(0xff51afd7ed558ccd);
    return &buckets[hash_bits(hash + key->position, bucket_bits)];
}

static const struct arc *find(const struct arc *key)
{
    const struct arc *arc = __atomic_load_n(bucket_of(key), __ATOMIC_ACQUIRE);
    while (arc && (arc->callee != key->callee || arc->context != key->context ||
                   arc->position != key->position || arc->kind != key->kind))
        arc = arc->next_in_bucket;
    return arc;
}

static const struct arc *add(struct arc key)
{
    struct arc *arc = memory_allocate(sizeof(*arc));
    *arc = key;
    if (!arc->first_to_callee)
        arc->first_to_callee = arc;
    arc->next_in_bucket = *bucket_of(arc);
    __atomic_store_n(bucket_of(arc), arc, __ATOMIC_RELEASE);
    return arc;
}

const struct arc *arc_obtain(enum ledger_arc_kind kind, uint32_t position,
                             const struct arc *context, uintptr_t callee)
{
    struct arc key = { callee, context, .position = position, .kind = kind };
    const struct arc *arc = find(&key);
    if (arc)
        return arc;
    MODEL_LOCKED;
    if ((arc = find(&key)))
        return arc;
    struct ledger_arc record = { .kind = kind,
                                 .at = position,
                                 .parent = context ? context->number : LEDGER_NONE,
                                 .callee = space_name_code(callee, callee) };
    key.number = journal_arc(&record, &key.counters);
    if (key.number == LEDGER_MAX_ARCS)
        engine_fail("the program has over 8 million call paths, which is the limit",
                    "measure its call graph without paths, or a part of it with --only", 0);
    /* The table also holds one note for each callee, under a position that no call has. */
    struct arc note_key = { callee, .position = LEDGER_NONE - 2 - record.callee.module };
    const struct arc *note = find(&note_key);
    key.first_to_callee = note ? note->first_to_callee : NULL;
    key.depth_counter =
        note ? note->depth_counter : journal_counter(LEDGER_SCRATCH, LEDGER_NONE, LEDGER_NONE);
    arc = add(key);
    if (!note) {
        note_key.first_to_callee = arc;
        note_key.depth_counter = arc->depth_counter;
        add(note_key);
    }
    return arc;
}
