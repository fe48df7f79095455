/* The fragment that is being written, shared by the files that write its parts. */
#pragma once

#include "engine/translator/arena.h"
#include "engine/translator/emit.h"
#include "engine/translator/liveness.h"
#include "engine/translator/plan.h"

struct builder {
    const struct plan *plan;
    struct fragment *fragment;
    struct arena *arena;
    unsigned index; /* of the step at hand */
    const struct instruction *instruction;
    bool top_written, stack_loaded; /* a return now would not match a call */
    struct liveness after_call;
    unsigned unclocked;       /* see struct point */
    unsigned probed_steps[2]; /* the data of steps before this one has been probed for, by tier */
    uint8_t *loop_heads[MAX_STEPS]; /* where back edges go, by their target */
    uint8_t *skips[MAX_STEPS];      /* forward branches that wait for their target, by source */
    struct hazard hazards[4 * MAX_STEPS];
    unsigned hazard_count;
};

static inline uint32_t builder_position(const struct builder *builder)
{
    return builder->fragment->position + builder->index;
}

/* What is dead once control has come to an address. */
static inline struct liveness builder_liveness(const struct builder *builder, uintptr_t address)
{
    struct liveness found = liveness_at(builder->plan->zone, address);
    return builder->plan->checked ? (struct liveness){ .reads_flags = found.reads_flags } : found;
}

/* A branch to the runtime, on behalf of the step at hand. */
struct exit *emit_exit(struct builder *builder, enum condition condition, enum exit_kind kind);

/* The same, if a word is not zero; without changing the flags. */
struct exit *emit_exit_if_set(struct builder *builder, struct address word, enum exit_kind kind);

/* Host code from `from` up to the cursor can fault, or be stopped, with this to undo. */
void builder_add_hazard(struct builder *builder, const uint8_t *from, struct hazard hazard);

/* operands.c: works out the memory operand's address in a register, and says how to reach it. */
struct address emit_operand_address(struct builder *builder, enum reg reg);

/* operands.c: returns the address just after the copy of the instruction itself. */
uint8_t *emit_copy(struct builder *builder);

/* plain.c: an instruction after which control goes on to the next. */
void emit_plain(struct builder *builder);

/* plain.c: puts the mask that enables its lanes somewhere. */
void emit_keep_mask(const struct shape *shape, struct address place);

/* branches.c */
void emit_control(struct builder *builder);
void emit_run_on(struct builder *builder);

/* check.c */
void emit_code_check(struct builder *builder);
