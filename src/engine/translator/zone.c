#include "engine/translator/zone.h"

#include <sys/mman.h>

#include "engine/journal/journal.h"
#include "engine/space/access.h"
#include "engine/space/space.h"
#include "engine/support/memory.h"
#include "engine/support/sys.h"
#include "engine/support/text.h"
#include "engine/translator/link.h"

enum {
    BUCKET_BYTES = 64,
    FIRST_BUDGET = 1 << 12,
    MAX_DOUBLINGS = 12,
    DEMOTIONS_TO_DOUBLE = 4 /* a JIT patches a page many times while it warms up */
};

struct cover {
    struct cover *next;
    struct fragment *fragment;
    unsigned findable;
};

/* What is known of BUCKET_BYTES of guest code. Items of dead fragments go when next passed. */
struct bucket {
    struct cover *covers;
    struct entry *entries;
};

_Atomic size_t guarded_zone_count;

static struct zone **zones; /* sorted, and never overlapping */
static size_t count, capacity;
static struct zone *last_used, *with_constants;

static uintptr_t end_of(const void *all, size_t index)
{
    return ((struct zone *const *)all)[index]->end;
}

static size_t index_from(uintptr_t address)
{
    return first_ending_after(address, count, zones, end_of);
}

#define FOR_ZONES(zone, from, to)                                      \
    for (struct zone **each_ = zones + index_from(from), *zone = NULL; \
         each_ < zones + count && (zone = *each_)->start < (to); each_++)

static size_t buckets_size(const struct zone *zone)
{
    return (zone->end - zone->start) / BUCKET_BYTES * sizeof(struct bucket);
}

static void renew_budget(struct zone *zone)
{
    zone->budget = FIRST_BUDGET << zone->demotions / DEMOTIONS_TO_DOUBLE;
}

static struct zone *zone_create(const struct mapping *mapping, uintptr_t address, size_t index)
{
    struct module *module = mapping->module;
    struct zone shape = { .start = mapping->start, .end = mapping->end };
    shape.shared = mapping->shared || (module && module->changes_unseen);
    shape.paged = !module || mapping->was_writable || shape.shared;
    shape.checked = shape.shared || (mapping->protection & PROT_WRITE);
    shape.module = module && !module->changes_unseen ? module : module_anonymous();
    if (shape.paged) {
        shape.start = align_down(address, PAGE);
        shape.end = shape.start + PAGE;
    } else if (module->kind == LEDGER_MODULE_FILE) { /* reading past the file would raise SIGBUS */
        shape.end = smaller(shape.end, module->base + align_up(module->file.size, PAGE));
    }
    if (index > 0)
        shape.start = larger(shape.start, zones[index - 1]->end);
    if (index < count)
        shape.end = smaller(shape.end, zones[index]->start);
    uint8_t probe;
    if (!zone_holds(&shape, address) || !guest_read(&probe, address, sizeof(probe)))
        return NULL;

    struct zone *zone = memory_allocate(sizeof(*zone));
    *zone = shape;
    zone->buckets =
        zone->paged ? memory_allocate(buckets_size(zone)) : memory_map(buckets_size(zone));
    renew_budget(zone);
    zones = memory_make_room(zones, &capacity, count, sizeof(void *));
    memmove(&zones[index + 1], &zones[index], (count++ - index) * sizeof(void *));
    return zones[index] = zone;
}

struct zone *zone_at(uintptr_t address)
{
    if (last_used && zone_holds(last_used, address) && !last_used->checked)
        return last_used;
    const struct mapping *mapping = space_find(address);
    if (!mapping || !(mapping->protection & PROT_EXEC))
        return NULL;
    size_t index = index_from(address);
    bool exists = index < count && zone_holds(zones[index], address);
    return last_used = exists ? zones[index] : zone_create(mapping, address, index);
}

static struct bucket *bucket_of(const struct zone *zone, uintptr_t address)
{
    return &zone->buckets[(address - zone->start) / BUCKET_BYTES];
}

struct place zone_find(struct zone *zone, uintptr_t address)
{
    for (struct cover **link = &bucket_of(zone, address)->covers; *link;) {
        struct fragment *fragment = (*link)->fragment;
        if (fragment->dead) {
            *link = (*link)->next;
            continue;
        }
        uintptr_t offset = address - fragment->guest;
        if (offset < fragment->points[(*link)->findable].guest) {
            unsigned index = 0;
            while (fragment->points[index].guest < offset)
                index++;
            if (fragment->points[index].guest == offset && fragment->points[index].enterable)
                return (struct place){ fragment, index };
        }
        link = &(*link)->next;
    }
    return (struct place){ 0 };
}

struct entry *zone_find_entry(struct zone *zone, uintptr_t address, enum arrival arrival)
{
    for (struct entry **link = &bucket_of(zone, address)->entries; *link;) {
        struct entry *entry = *link;
        if (entry->fragment->dead)
            *link = entry->next_in_bucket;
        else if (entry->arrival == arrival &&
                 place_guest((struct place){ entry->fragment, entry->index }) == address)
            return entry;
        else
            link = &entry->next_in_bucket;
    }
    return NULL;
}

void zone_add_fragment(struct fragment *fragment, unsigned findable)
{
    struct zone *zone = fragment->zone;
    fragment->next_in_zone = zone->fragments;
    zone->fragments = fragment;
    if (!findable)
        return;
    struct bucket *last = bucket_of(zone, place_guest((struct place){ fragment, findable - 1 }));
    for (struct bucket *bucket = bucket_of(zone, fragment->guest); bucket <= last; bucket++) {
        struct cover *cover = memory_allocate(sizeof(*cover));
        *cover = (struct cover){ bucket->covers, fragment, findable };
        bucket->covers = cover;
    }
}

struct entry *zone_add_entry(struct place place, unsigned arrival)
{
    struct entry *entry = memory_allocate(sizeof(*entry));
    entry->fragment = place.fragment;
    entry->index = place.index;
    entry->arrival = arrival;
    entry->next_in_fragment = place.fragment->entries;
    place.fragment->entries = entry;
    if (arrival != ENTRY_DEPARTURE) {
        struct bucket *bucket = bucket_of(place.fragment->zone, place_guest(place));
        entry->next_in_bucket = bucket->entries;
        bucket->entries = entry;
    }
    return entry;
}

const struct watched_site *zone_watched_site(const struct zone *zone, uintptr_t address)
{
    const struct watched_site *site = zone->watched;
    while (site && site->address != address)
        site = site->next;
    return site;
}

void zone_watch(struct zone *zone, uintptr_t address)
{
    struct watched_site *site = memory_allocate(sizeof(*site));
    *site = (struct watched_site){ zone->watched, address, journal_next_position(),
                                   journal_counter(LEDGER_SCRATCH, LEDGER_NONE, LEDGER_NONE) };
    zone->watched = site;
}

void zone_flush(struct zone *zone)
{
    for (struct fragment *each = zone->fragments; each; each = each->next_in_zone)
        fragment_kill(each);
    zone->fragments = NULL;
}

uintptr_t zone_constant_target(struct zone *zone, const struct instruction *branch)
{
    const struct shape *shape = branch->shape;
    if ((shape->kind != KIND_CALL_INDIRECT && shape->kind != KIND_JUMP_INDIRECT) ||
        shape->base != RIP || shape->segment || shape->narrow || zone->paged)
        return 0;
    uintptr_t slot = instruction_address(branch).displacement, target;
    const struct mapping *mapping = space_find(slot);
    if (!mapping || mapping->protection != PROT_READ || mapping->shared || slot % sizeof(target) ||
        !guest_read(&target, slot, sizeof(target)))
        return 0;
    if (!zone->constants_end) {
        zone->constants_start = slot;
        zone->next_with_constants = with_constants;
        with_constants = zone;
    }
    zone->constants_start = smaller(zone->constants_start, slot);
    zone->constants_end = larger(zone->constants_end, slot + sizeof(target));
    return target;
}

static void forget_constants(uintptr_t start, uintptr_t end)
{
    for (struct zone **link = &with_constants; *link;) {
        struct zone *zone = *link;
        if (zone->constants_start >= end || zone->constants_end <= start) {
            link = &zone->next_with_constants;
            continue;
        }
        zone_flush(zone);
        zone->constants_end = 0;
        *link = zone->next_with_constants;
    }
}

static bool set_guard(struct zone *zone, bool guarded)
{
    int protection = PROT_READ | PROT_EXEC | (guarded ? 0 : PROT_WRITE);
    if (sys(SYS_mprotect, zone->start, PAGE, protection) < 0)
        return false;
    zone->guarded = guarded;
    guarded_zone_count += guarded ? 1 : -1;
    return true;
}

static void demote(struct zone *zone)
{
    if (zone->checked)
        return;
    zone_flush(zone);
    if (zone->guarded)
        set_guard(zone, false);
    zone->checked = true;
    zone->demotions += zone->demotions < MAX_DOUBLINGS * DEMOTIONS_TO_DOUBLE;
    renew_budget(zone);
}

void zone_handle_stale(struct fragment *fragment)
{
    struct zone *zone = fragment->zone;
    if (fragment->dead)
        return;
    const struct mapping *mapping = space_find(zone->start);
    if (zone->budget >= 0 || !mapping || !(mapping->protection & PROT_EXEC)) {
        fragment_kill(fragment);
        return;
    }
    renew_budget(zone);
    bool writable = mapping->protection & PROT_WRITE;
    if (zone->checked && !zone->shared && !mapping->stack && (!writable || set_guard(zone, true))) {
        zone_flush(zone);
        zone->checked = false;
    }
}

static void discard(uintptr_t start, uintptr_t end, bool keep_paged)
{
    forget_constants(start, end);
    size_t kept = index_from(start), next = kept;
    for (; next < count && zones[next]->start < end; next++) {
        struct zone *zone = zones[next];
        if (zone->paged && keep_paged) {
            zones[kept++] = zone;
            continue;
        }
        zone_flush(zone);
        if (zone->guarded)
            set_guard(zone, false);
        if (!zone->paged)
            memory_unmap(zone->buckets, buckets_size(zone));
        last_used = NULL;
    }
    memmove(&zones[kept], &zones[next], kept == next ? 0 : (count - next) * sizeof(void *));
    count -= next - kept;
}

void zones_discard(uintptr_t start, uintptr_t end)
{
    discard(start, end, false);
}

bool zones_unguard(uintptr_t start, uintptr_t end)
{
    size_t before = guarded_zone_count;
    FOR_ZONES (zone, start, end) {
        if (zone->guarded)
            demote(zone);
    }
    return guarded_zone_count != before;
}

void zones_distrust(uintptr_t start, uintptr_t end)
{
    forget_constants(start, end);
    FOR_ZONES (zone, start, end) {
        if (zone->paged)
            demote(zone);
    }
}

void zones_reprotect(uintptr_t start, uintptr_t end, int protection)
{
    if ((protection & (PROT_WRITE | PROT_EXEC)) != PROT_EXEC)
        discard(start, end, true);
    FOR_ZONES (zone, start, end) {
        if (!zone->paged)
            continue;
        if (zone->guarded || (protection & (PROT_WRITE | PROT_EXEC)) != PROT_EXEC)
            demote(zone);
        /* Checked code outlives the change, so flipping a page to write to it costs little. */
        if (protection & PROT_EXEC)
            renew_budget(zone);
        else
            zone->budget = -1;
    }
}
