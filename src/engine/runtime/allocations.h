/* Follows allocators and mmap, to label memory with the place that asked for it.
 *
 * It finds callers without unwind tables: with objects, a landing clears its twin, so the twins
 * that are left mark the live frames. To hear of a return, it points the frame's twin at an exit.
 */
#pragma once

#include "engine/model/callers.h"
#include "engine/runtime/thread.h"

/* At the entry of a hooked function; `hooks` is a set of 1 << enum hook_kind. */
void allocator_entered(struct thread *thread, uint32_t hooks);

/* A frame whose twin we took has returned, to thread->guest.rip. */
void frame_returned(struct thread *thread);

/* Who is calling mmap; NULL if an allocator is. May take the lock. */
struct caller *mapping_callers(const struct thread *thread, long mmap_flags);

/* The object for memory that they are mapping; NULL without objects. Needs the lock. */
struct object *mapping_object(struct thread *thread, struct caller *callers,
                              const long mmap_arguments[static 6], uintptr_t start);
struct object *heap_object(void);

/* An object that holds no memory, and only names the thread's callers; NULL if they are unknown. */
struct object *callers_object(struct thread *thread);
