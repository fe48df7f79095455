#include "engine/translator/generate.h"

#include "engine/journal/journal.h"
#include "engine/journal/shared.h"
#include "engine/model/model.h"
#include "engine/support/failure.h"
#include "engine/support/memory.h"
#include "engine/support/text.h"
#include "engine/translator/call_events.h"
#include "engine/translator/probes.h"
#include "engine/translator/shapes.h"
#include "engine/translator/stolen.h"

struct fragment *fragment_create(const struct plan *plan)
{
    struct fragment *fragment =
        memory_allocate(sizeof(*fragment) + (plan->count + 1) * sizeof(struct point));
    fragment->guest = plan->steps[0].instruction.address;
    fragment->zone = plan->zone;
    fragment->count = plan->count;
    fragment->checked = plan->checked;
    fragment->round = plan->round;
    uint32_t shapes[MAX_STEPS];
    for (unsigned i = 0; i < plan->count; i++) {
        const struct instruction *instruction = &plan->steps[i].instruction;
        shapes[i] = shape_number(instruction);
        fragment->points[i + 1].guest = instruction_next(instruction) - fragment->guest;
    }
    fragment->position =
        journal_fragment(plan->zone->module->number, fragment->guest, shapes, plan->count);
    return fragment;
}

static void emit_preliminaries(struct builder *builder, uint32_t hooks)
{
    if (builder->index == 0 && builder->plan->checked)
        emit_code_check(builder);
    if (hooks & 1U << HOOK_MAIN)
        emit_exit(builder, ALWAYS, EXIT_MAIN);
    if (hooks & 1U << HOOK_SCOPE)
        emit_exit_if_set(builder, GS_FIELD(guest.scope_wanted), EXIT_SCOPE_ENTER);
    uint32_t allocator_hooks = hooks & ~(1U << HOOK_MAIN | 1U << HOOK_SCOPE);
    if (allocator_hooks)
        emit_exit(builder, ALWAYS, EXIT_ALLOCATOR)->operand = allocator_hooks;
    /* Stepping must stop here, or a pushf would show the guest our trap flag. */
    EMIT(0x90);
    builder_add_hazard(builder, emit_cursor - 1,
                       (struct hazard){ .undo = UNDO_AT_ONCE, .borrowed = NO_REGISTER });
}

/* The plain way to count, as a check on the edges. It comes after an instruction that may fault,
 * and before a branch that cannot. */
static void emit_audit(const struct builder *builder)
{
    if (has_option(LEDGER_AUDIT))
        emit_count(journal_counter(LEDGER_AUDITED, builder_position(builder), LEDGER_NONE),
                   (struct liveness){ 0 });
}

static void emit_step(struct builder *builder, const struct step *step)
{
    const struct shape *shape = step->instruction.shape;
    if (step->hooks || (builder->index == 0 && builder->plan->checked))
        emit_preliminaries(builder, step->hooks);
    builder->fragment->points[builder->index].enterable =
        (!models_memory() || emit_probes(builder)) && !builder->unclocked;
    if (shape->kind < KIND_CONDITIONAL) {
        const uint8_t *lent_from = emit_lend_stolen(builder);
        emit_note_rsp(shape, GS_FIELD(calls.rsp_before));
        emit_plain(builder);
        emit_note_rsp(shape, GS_FIELD(calls.rsp_after));
        emit_reclaim_stolen(builder, lent_from);
        emit_audit(builder);
        builder->unclocked += has_option(LEDGER_CALLS);
        if (shape->traits & (TRAIT_MOVES_STACK | TRAIT_WRITES_TOP))
            builder->top_written = shape->traits & TRAIT_WRITES_TOP;
        builder->stack_loaded |= (shape->traits & TRAIT_LOADS_STACK) != 0;
        return;
    }
    if (shape->kind == KIND_CONDITIONAL || shape->kind == KIND_JUMP)
        emit_audit(builder);
    struct hazard advanced = { .undo = UNDO_ADVANCE,
                               .borrowed = NO_REGISTER,
                               .counter = builder->unclocked + 1 };
    emit_clock_advance(builder, 1);
    const uint8_t *start = emit_cursor;
    emit_control(builder);
    if (has_option(LEDGER_CALLS) && shape->kind != KIND_CONDITIONAL)
        builder_add_hazard(builder, start, advanced);
}

static void emit_loop_head(struct builder *builder, const struct step *step)
{
    struct fragment *fragment = builder->fragment;
    uint8_t *past = NULL;
    if (builder->index == 0) /* the way into the fragment has its own counter */
        past = emit_short_branch(SHORT_JUMP);
    else if (place_host((struct place){ fragment, builder->index - 1 }) == emit_cursor)
        EMIT(0x90); /* the back edge must not come to the clean point of a dropped nop */
    builder->loop_heads[builder->index] = emit_cursor;
    emit_count(journal_counter(LEDGER_LOOP, fragment->position + step->loop_from,
                               builder_position(builder)),
               builder_liveness(builder, step->instruction.address));
    if (past) {
        emit_land(past);
        fragment->host = emit_cursor;
    }
}

static bool runs_on(const struct instruction *last)
{
    return last->shape->kind < KIND_JUMP && (predict_returns || !instruction_calls(last));
}

static void finish(struct builder *builder)
{
    struct fragment *fragment = builder->fragment;
    if (emit_cursor - fragment->host >= FRAGMENT_ROOM)
        engine_fail("a translation is larger than expected", REMEDY_REPORT, 0);
    fragment->points[fragment->count].host = emit_cursor - fragment->host;
    for (unsigned i = 0; i < fragment->count; i++) {
        struct place target = { fragment, builder->plan->steps[i].local_target };
        if (builder->skips[i])
            store32(builder->skips[i] - 4, place_host(target) - builder->skips[i]);
    }
    fragment->hazard_count = builder->hazard_count;
    fragment->hazards = memory_allocate(builder->hazard_count * sizeof(struct hazard));
    for (unsigned i = 0; i < builder->hazard_count; i++)
        fragment->hazards[i] = builder->hazards[i];
    arena_add_fragment(builder->arena, fragment);
}

void fragment_generate(struct fragment *fragment, const struct plan *plan)
{
    static struct builder builder;
    builder.plan = plan;
    builder.fragment = fragment;
    builder.arena = plan->zone->arena;
    builder.hazard_count = builder.probed_steps[TIER_CACHES] = builder.probed_steps[TIER_TLBS] = 0;
    builder.top_written = builder.stack_loaded = false;
    fragment->host = emit_cursor;
    for (unsigned i = 0; i < plan->count; i++) {
        const struct step *step = &plan->steps[i];
        builder.index = i;
        builder.instruction = &step->instruction;
        builder.skips[i] = NULL;
        if (step->joined || builder.unclocked == MOST_UNCLOCKED)
            emit_clock_advance(&builder, 0);
        if (step->loop_from != NO_STEP)
            emit_loop_head(&builder, step);
        fragment->points[i].host = emit_cursor - fragment->host;
        fragment->points[i].unclocked = builder.unclocked;
        emit_step(&builder, step);
    }
    emit_clock_advance(&builder, 0);
    if (runs_on(builder.instruction))
        emit_run_on(&builder);
    finish(&builder);
    zone_add_fragment(fragment, plan->checked ? 1 : plan->fresh);
}
