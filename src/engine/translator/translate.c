#include "engine/translator/translate.h"

#include "engine/journal/journal.h"
#include "engine/journal/shared.h"
#include "engine/model/model.h"
#include "engine/support/failure.h"
#include "engine/support/memory.h"
#include "engine/translator/call_events.h"
#include "engine/translator/frames.h"
#include "engine/translator/generate.h"
#include "engine/translator/link.h"
#include "engine/translator/lookup.h"
#include "engine/translator/shapes.h"
#include "engine/translator/stolen.h"

size_t slab_size, model_size;
uint16_t stolen_registers;
bool predict_returns, returns_carry_flags;

/* Host code that leads to a place. */
struct way_in {
    struct place place;
    uint8_t *host;
};

void translator_init(const char *exit_routine, int ledger_descriptor)
{
    slab_size = journal_counter_limit() * sizeof(uint64_t);
    predict_returns = !memory_is_scarce && !has_option(LEDGER_PLAIN_RETURNS);
    arena_exit_routine = exit_routine;
    model_size = models_memory_size();
    if (model_size)
        stolen_registers = 1U << CLOCK | 1U << ADDRESS | (models_memory() ? 1U << INDEX : 0);
    lookup_init();
    shapes_init(ledger_descriptor);
}

void translator_start(uintptr_t entry)
{
    arena_near(entry, entry);
    frames_init();
}

static uint32_t arrivals_at(struct place place)
{
    return journal_counter(LEDGER_ARRIVE, LEDGER_NONE, place_position(place));
}

/* A pad has rcx to spare. A jump that does not need it leaves a way in for direct jumps too. */
static uint8_t *emit_looked_up_arrival(struct place place, enum arrival arrival,
                                       struct liveness liveness)
{
    uintptr_t target = place_guest(place);
    if (arrival == ARRIVAL_LOOKUP_RETURN && liveness.reads_flags)
        engine_fail("a return that matches no call goes to code that reads the flags",
                    "set ASSAY_ENGINE=plain-returns in the environment", 0);
    uint8_t *pad = zone_add_entry(place, arrival)->host = lookup_emit_pad(target);
    if (arrival == ARRIVAL_LOOKUP_CALL) {
        emit_take_slot(RCX);
        emit_memory(WIDE | OP_STORE, RCX, TWIN_OF_TOP);
    }
    bool counts_in_pad = arrival == ARRIVAL_LOOKUP_CALL || count_needs_spill(liveness);
    if (counts_in_pad)
        emit_count(arrivals_at(place), with_only_dead(liveness, RCX));
    lookup_emit_reloads(liveness.dead_registers);
    if (arrival == ARRIVAL_LOOKUP_JUMP)
        emit_tail_call_event(LEDGER_NONE, target);
    if (counts_in_pad)
        return pad;
    if (!zone_find_entry(place.fragment->zone, target, ARRIVAL_JUMP))
        zone_add_entry(place, ARRIVAL_JUMP)->host = emit_cursor;
    emit_count(arrivals_at(place), liveness);
    return pad;
}

/* Emits what an arrival needs before the target's code, and returns where that starts. */
static uint8_t *emit_arrival(struct place place, enum arrival arrival, uint32_t from)
{
    uintptr_t target = place_guest(place);
    struct liveness liveness = (arrival == ARRIVAL_CALL || arrival == ARRIVAL_LOOKUP_CALL
                                    ? liveness_at_entry
                                    : liveness_at)(place.fragment->zone, target);
    if (arrival < LOOKUP_KINDS)
        return emit_looked_up_arrival(place, arrival, liveness);
    uint8_t *start = emit_cursor;
    if (arrival == ARRIVAL_TAKEN) {
        emit_tail_call_event(from, target);
        emit_count(journal_counter(LEDGER_TAKEN, from, place_position(place)), liveness);
        return start;
    }
    zone_add_entry(place, arrival)->host = start;
    if (arrival == ARRIVAL_CALL)
        emit_count_of_call(arrivals_at(place), liveness);
    else
        emit_count(arrivals_at(place), liveness);
    return start;
}

static struct way_in translate(struct zone *zone, uintptr_t target, enum arrival arrival,
                               struct place source)
{
    static struct plan plan;
    uint32_t from = source.fragment ? place_position(source) : LEDGER_NONE;
    bool loops = source.fragment && arrival == ARRIVAL_TAKEN && target >= source.fragment->guest &&
                 target <= place_guest(source);
    plan.round = loops ? source.fragment->round + 1 : 0;
    struct way_in way = { zone_find(zone, target) };
    if (arrival == ARRIVAL_TAIL && way.place.fragment)
        return (struct way_in){ way.place, place_host(way.place) };
    if (!plan_fragment(zone, target, way.place.fragment, &plan))
        return way;
    if (!zone->arena || !arena_has_room(zone->arena))
        zone->arena = arena_near(zone->start, zone->end);
    emit_cursor = zone->arena->hot_next;
    if (plan.count)
        way.place = (struct place){ fragment_create(&plan), 0 };
    if (arrival != ARRIVAL_TAIL)
        way.host = emit_arrival(way.place, arrival, from);
    if (plan.count)
        fragment_generate(way.place.fragment, &plan);
    else
        emit_jump_anywhere(place_host(way.place));
    zone->arena->hot_next = emit_cursor;
    if (arrival == ARRIVAL_TAIL)
        way.host = place_host(way.place);
    return way;
}

static bool is_linked(const struct exit *exit, uint8_t **host)
{
    int32_t distance;
    __builtin_memcpy(&distance, exit_resume(exit) - sizeof(distance), sizeof(distance));
    *host = exit_resume(exit) + distance;
    return *host != exit->stub;
}

uint8_t *translate_exit(struct exit *exit)
{
    uint8_t *host;
    if (is_linked(exit, &host)) /* by another thread, while this one waited for the lock */
        return host;
    struct zone *zone = zone_at(exit->target);
    if (!zone || exit->fragment->dead)
        return NULL;
    uint32_t from = place_position(exit_place(exit));
    const struct entry *entry = exit->arrival == ARRIVAL_JUMP || exit->arrival == ARRIVAL_CALL
                                    ? zone_find_entry(zone, exit->target, exit->arrival)
                                    : NULL;
    struct way_in way = entry ? (struct way_in){ { entry->fragment, entry->index }, entry->host }
                              : translate(zone, exit->target, exit->arrival, exit_place(exit));
    if (!way.host)
        return NULL;
    if (exit->arrival == ARRIVAL_TAIL)
        journal_uncounted_edge(LEDGER_TAIL, from, place_position(way.place));
    link_exit(exit, way.place.fragment, way.host);
    return way.host;
}

uint8_t *translate_lookup(enum arrival kind, uintptr_t target)
{
    struct zone *zone = zone_at(target);
    if (!zone)
        return NULL;
    if (!zone_find_entry(zone, target, kind) &&
        !translate(zone, target, kind, (struct place){ 0 }).host)
        return NULL;
    struct entry *pad = zone_find_entry(zone, target, kind);
    lookup_insert(pad);
    return pad->host;
}
