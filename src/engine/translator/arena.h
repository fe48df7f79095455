/* Executable memory for translations. An arena lies within rel32 reach of the guest code that it
 * holds, so that a rip-relative operand needs only a new displacement. Nothing in it is reused. */
#pragma once

#include "engine/translator/fragment.h"

enum {
    FRAGMENT_ROOM = 1 << 16, /* the most host code that one fragment can have */
    INDEX_GRAIN = 256,
};

struct arena {
    uint8_t *start, *hot_next, *hot_end; /* fragments and the ways into them */
    uint8_t *cold_next, *end;            /* exits */
    struct fragment **last_starting_by;  /* for each INDEX_GRAIN of hot code */
    struct fragment *newest;
    uint32_t number;
    uint32_t constant_count;                 /* they grow down from hot_end */
    uint8_t *leave;                          /* to the runtime */
    uint8_t *stray_landing;                  /* for a twin that belongs to no call */
    uint8_t *return_miss, *return_miss_late; /* before and after a check has changed the flags */
    uint8_t *direct_call, *direct_call_with_flags, *indirect_call, *predicted_return;
};

/* The runtime's way in, for the stubs of all arenas. Set at start-up. */
extern const char *arena_exit_routine;

/* An arena with room for a fragment, near [start, end) if it can be. Needs the lock. */
struct arena *arena_near(uintptr_t start, uintptr_t end);
bool arena_has_room(const struct arena *arena);

/* These need the lock. */
struct exit *arena_new_exit(struct arena *arena, enum exit_kind kind);
void arena_add_fragment(struct arena *arena, struct fragment *fragment);

/* Eight bytes that the arena's code can read rip-relative. */
uintptr_t arena_add_constant(struct arena *arena, uint64_t value);

/* A jump to `target` that `site` can reach by rel32. */
uint8_t *arena_bridge(const uint8_t *site, const uint8_t *target);

/* These are safe in a signal handler. */
struct arena *arena_first(void);
struct arena *arena_holding(uintptr_t host);
struct exit *arena_exit(uint32_t arena_number, uint32_t offset);

/* The instruction whose host code holds an address; .fragment is NULL if there is none. */
struct place arena_place_of(const struct arena *arena, uintptr_t host);
