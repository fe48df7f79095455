#include "engine/runtime/fibres.h"

#include <sys/queue.h>

#include "engine/model/counters.h"
#include "engine/space/access.h"
#include "engine/support/memory.h"
#include "engine/support/sys.h"

enum {
    BUCKET_BITS = 14,
    MOST_ALIKE = 8, /* those that ended never resume; a few others have moved away */
    MAX_FIBRES = 1 << 20
};

struct parked {
    struct fibre fibre;
    uintptr_t resumes_at; /* the return address of its top frame */
    uint64_t signature;
    LIST_ENTRY(parked) by_slot, by_return, by_age;
};

LIST_HEAD(parked_list, parked);

static struct parked_list by_slot[1 << BUCKET_BITS], by_return[1 << BUCKET_BITS], all, spare;
static _Atomic size_t count;

static struct parked_list *bucket_of(struct parked_list *table, uintptr_t key)
{
    return &table[hash_bits(key, BUCKET_BITS)];
}

static uintptr_t word_at(uintptr_t address)
{
    uintptr_t word;
    return guest_read_word(&word, address) ? word : 0;
}

/* Of the return addresses beyond the top frame, were the stack `moved` bytes further on. */
static uint64_t signature_of(const struct call_frame *top, uintptr_t moved)
{
    uint64_t signature = 0;
    /* The outermost frame stands for the start of the stack, and its slot may lie outside. */
    for (const struct call_frame *frame = top->outer; frame && frame->outer && frame->outer->outer;
         frame = frame->outer) {
        if (!frame_is_bottom(frame) && frame->slot != top->slot)
            signature =
                (signature + word_at(frame->slot + moved) + frame->slot - top->slot) * GOLDEN_RATIO;
    }
    return signature;
}

static struct fibre take(struct parked *parked)
{
    LIST_REMOVE(parked, by_slot);
    LIST_REMOVE(parked, by_return);
    LIST_REMOVE(parked, by_age);
    LIST_INSERT_HEAD(&spare, parked, by_age);
    count--;
    return parked->fibre;
}

struct fibre fibres_park(struct fibre left)
{
    struct parked wanted = { left, word_at(left.top->slot), signature_of(left.top, 0) }, *parked;
    struct parked_list *same_slot = bucket_of(by_slot, left.top->slot);
    struct parked *oldest = NULL;
    unsigned alike = 0;
    MODEL_LOCKED;
    LIST_FOREACH (parked, same_slot, by_slot) {
        if (parked->fibre.top->slot == left.top->slot && parked->resumes_at == wanted.resumes_at &&
            parked->signature == wanted.signature && ++alike == MOST_ALIKE)
            oldest = parked;
    }
    struct fibre ended = oldest ? take(oldest) : (struct fibre){ 0 };
    if (count == MAX_FIBRES)
        return left;
    parked = LIST_FIRST(&spare);
    if (parked)
        LIST_REMOVE(parked, by_age);
    else
        parked = memory_allocate(sizeof(*parked));
    *parked = wanted;
    LIST_INSERT_HEAD(same_slot, parked, by_slot);
    LIST_INSERT_HEAD(bucket_of(by_return, parked->resumes_at), parked, by_return);
    LIST_INSERT_HEAD(&all, parked, by_age);
    count++;
    return ended;
}

static bool is_intact(const struct parked *parked, uintptr_t target, uintptr_t moved)
{
    return parked->resumes_at == target &&
           parked->signature == signature_of(parked->fibre.top, moved);
}

/* With a target, only one whose stack is as it was left. */
static struct parked *find_in_place(uintptr_t rsp, uintptr_t target)
{
    for (uintptr_t slot = rsp; slot + sizeof(slot) >= rsp; slot -= sizeof(slot)) {
        struct parked *parked;
        LIST_FOREACH (parked, bucket_of(by_slot, slot), by_slot) {
            if (parked->fibre.top->slot == slot && (!target || is_intact(parked, target, 0)))
                return parked;
        }
    }
    return NULL;
}

/* Fibres with the same path are not told apart, and need not be. */
static struct parked *find_moved(uintptr_t slot, uintptr_t target)
{
    struct parked *parked;
    LIST_FOREACH (parked, bucket_of(by_return, target), by_return) {
        if (is_intact(parked, target, slot - parked->fibre.top->slot))
            return parked;
    }
    return NULL;
}

static struct fibre moved_by(struct fibre fibre, uintptr_t distance)
{
    for (struct call_frame *frame = fibre.top; frame; frame = frame->outer)
        *(frame_is_bottom(frame) ? &frame->base : &frame->slot) += distance;
    fibre.base += distance;
    return fibre;
}

struct fibre fibres_take_in_place(uintptr_t rsp)
{
    if (!count)
        return (struct fibre){ 0 };
    MODEL_LOCKED;
    struct parked *parked = find_in_place(rsp, 0);
    return parked ? take(parked) : (struct fibre){ 0 };
}

struct fibre fibres_take_resumed(uintptr_t rsp, uintptr_t slot, uintptr_t target)
{
    MODEL_LOCKED;
    struct parked *parked = find_in_place(rsp, target);
    if (!parked && (parked = find_moved(slot, target)))
        return moved_by(take(parked), slot - parked->fibre.top->slot);
    if (!parked)
        parked = find_in_place(rsp, 0);
    return parked ? take(parked) : (struct fibre){ 0 };
}

struct fibre fibres_take_holding(uintptr_t rsp)
{
    MODEL_LOCKED;
    struct parked *parked;
    LIST_FOREACH (parked, &all, by_age) {
        if (rsp >= parked->fibre.top->slot && rsp <= parked->fibre.base)
            return take(parked);
    }
    return (struct fibre){ 0 };
}
