/* The engine's state for each thread and process of the guest. Assembly includes this file too. */
#pragma once

#define THREAD_FLAGS 128
#define THREAD_ATTENTION 144
#define THREAD_STACK_TOP 152
#define THREAD_BUSY 160

#ifndef __ASSEMBLER__
#include <signal.h>

#include "engine/ledger.h"
#include "engine/model/faults.h"
#include "engine/support/cpu.h"
#include "engine/translator/area.h"
#include "engine/translator/fragment.h"

enum {
    SIGNAL_COUNT = 64
};

/* Valid while the thread is in the runtime. */
struct registers {
    uint64_t r[REGISTER_COUNT];
    uint64_t flags, rip;
};

/* The kernel's own layout. */
struct signal_action {
    uintptr_t handler;
    uint64_t flags;
    uintptr_t restorer;
    uint64_t mask;
};

struct signal_actions {
    uint64_t known; /* the rest are still as the process inherited them */
    struct signal_action of[SIGNAL_COUNT + 1];
};

struct process {
    uint32_t serial;
    int ledger_descriptor; /* -1 if the program has left no number for it */
    struct ledger_process *entry;
    struct signal_actions *actions;
    uint64_t random_state;
};

/* What the child of a clone needs to know of it. */
struct birth {
    uint64_t flags;
    bool has_stack, in_scope;
    struct process process; /* after a fork */
};

/* A signal that the guest's own instruction raised. */
struct fault {
    siginfo_t info; /* si_signo is 0 if there is none */
    uint64_t trap, error, address;
};

struct thread_signals {
    uint64_t blocked;         /* as the guest sees it */
    _Atomic uint64_t pending; /* caught by the engine, and not yet delivered */
    uint64_t blocked_in_call; /* the mask of an interrupted sigsuspend, ppoll or the like */
    bool has_blocked_in_call, stepping;
    stack_t alternate_stack;
    struct place interrupted; /* .fragment is NULL if no instruction was cut off */
    uint64_t repeated_rounds; /* of a rep that was cut off */
    struct fault fault;
    siginfo_t caught[SIGNAL_COUNT + 1];
};

/* An allocator that is running. */
struct allocator_call {
    uintptr_t slot; /* of its return address */
    size_t size;
    uintptr_t result_at; /* for posix_memalign */
    uintptr_t old_block; /* these are for realloc */
    size_t old_size;
    struct object *old_object;
};

/* A caller of an allocator, which is a wrapper if it returns the block. */
struct watched_frame {
    uintptr_t slot, block;
    uint32_t object, depth;
};

struct allocations {
    struct allocator_call call;
    struct watched_frame watched[8];
    unsigned next_watched;
};

/* A rep that only reads, while its page faults are watched. */
struct scan {
    const struct access_site *site;
    uintptr_t start;
    struct usage before;
};

/* See banks.h. */
struct bank {
    struct gs_area *area;
    uint32_t stretch, region;
    uint64_t slab_offset;
    struct bank *next, *next_in_bucket;
};

struct thread_regions {
    struct region *innermost, *scope_owner;
    uint64_t timed;     /* by depth: those entered inside the scope */
    uint64_t inherited; /* by depth: those open at a fork, which its child need not end */
    unsigned too_deep;
    bool paused;
};

struct thread {
    struct registers guest;
    volatile uint64_t attention; /* signals must be seen to before more guest code runs */
    uintptr_t stack_top;
    _Atomic uint32_t busy; /* cleared as the very last thing that a thread does */

    struct gs_area *area;       /* the one at the GS base */
    struct bank own_bank;       /* and the list of its others */
    struct bank **bank_buckets; /* the others, by region; NULL until there is one */
    struct thread_regions regions;
    uint64_t untimed[LEDGER_ARC_COUNTERS];
    bool models_are_shared;
    uint32_t last_position; /* at which it left translated code */
    uint32_t serial;
    enum ledger_phase phase;
    char name[LEDGER_NAME_SIZE];

    struct models *models; /* NULL if there is none */
    uintptr_t stack_base;  /* the guest's first rsp */
    struct allocations allocations;
    struct scan scan;

    struct process *process;
    struct birth birth;
    struct thread *next, *next_idle;
    uint32_t watched_flags; /* MXCSR's DE and UE from before a watched instruction */
    uint64_t no_rseq_cs;
    void *exec_buffer; /* which the parent frees after a vfork */
    size_t exec_buffer_size;

    struct thread_signals signals;
    struct process own_process; /* if it is the first thread of one */
    struct signal_actions own_actions;
};

_Static_assert(offsetof(struct thread, guest.flags) == THREAD_FLAGS, "layout");
_Static_assert(offsetof(struct thread, attention) == THREAD_ATTENTION, "layout");
_Static_assert(offsetof(struct thread, stack_top) == THREAD_STACK_TOP, "layout");
_Static_assert(offsetof(struct thread, busy) == THREAD_BUSY, "layout");

static inline struct thread *thread_current(void)
{
    struct thread *thread;
    __asm__("mov %%gs:%c1, %0" : "=r"(thread) : "i"(GS_THREAD));
    return thread;
}

static inline uintptr_t area_base(const struct gs_area *area)
{
    return (uintptr_t)area + GS_AREA_SIZE;
}

static inline uint64_t *thread_counter(const struct thread *thread, uint32_t counter)
{
    return (uint64_t *)(area_base(thread->area) + gs_counter_offset(counter));
}

/* In the ledger's slab, even outside the scope of --only. */
static inline uint64_t *thread_kept_counter(const struct thread *thread, uint32_t counter)
{
    return (uint64_t *)(area_base(thread->own_bank.area) + gs_counter_offset(counter));
}

static inline bool thread_is_counting(const struct thread *thread)
{
    return !thread->area->guest.scope_wanted && !thread->regions.paused;
}

/* All the rest need the lock. */

/* The state for a new thread, outside the scope of --only; NULL if there is no room for it. */
struct thread *thread_create(struct process *process);

/* Called by the new thread itself, with its signals blocked. */
void thread_attach(struct thread *thread);

void thread_note_name(struct thread *thread); /* of the calling thread */

/* Its state is reused once `busy` is clear. */
void thread_retire(struct thread *thread);

/* Empties every window, so that each pending return is looked up. */
void threads_forget_twins(void);

/* In the child of a fork: drops the other threads, and stops counting into the parent's slab. */
void thread_survive_fork(struct thread *thread);

/* Opens the ledger again if its descriptor had to go. */
int process_ledger(struct process *process);
#endif
