#include "engine/translator/plan.h"

#include "engine/model/model.h"
#include "engine/translator/area.h"
#include "engine/translator/rseq.h"

enum {
    MAX_COPIED = 12,
    LOOP_COPIES = 3
};

unsigned plan_step_at(const struct plan *plan, uintptr_t address)
{
    unsigned count = plan->count;
    if (address < plan->steps[0].instruction.address ||
        address > plan->steps[count - 1].instruction.address)
        return NO_STEP;
    while (plan->steps[count - 1].instruction.address > address)
        count--;
    return plan->steps[count - 1].instruction.address == address ? count - 1 : NO_STEP;
}

static bool ends_fragment(const struct plan *plan, const struct instruction *instruction)
{
    const struct shape *shape = instruction->shape;
    if (shape->kind >= KIND_JUMP || (!predict_returns && instruction_calls(instruction)))
        return true;
    /* A store may change what follows it, and what follows a branch may be data that changes. */
    return plan->checked && (shape->kind >= KIND_CONDITIONAL || (shape->traits & TRAIT_STORES));
}

static bool closes_loop(const struct plan *plan, const struct instruction *instruction)
{
    return instruction->shape->kind == KIND_CONDITIONAL &&
           plan_step_at(plan, instruction_target(instruction)) != NO_STEP;
}

/* An instruction that lies in two zones is a fragment of its own, always checked. */
static bool plan_straddler(struct plan *plan, uintptr_t address)
{
    struct zone *zone = plan->zone;
    struct instruction *instruction = &plan->steps[0].instruction;
    if (zone_at(zone->end))
        instruction_decode(address, zone->end + sizeof(instruction->bytes), instruction);
    else if (!(instruction->shape->traits & TRAIT_INVALID))
        return false;
    plan->checked = true;
    plan->count = plan->fresh = 1;
    return true;
}

/* Goes on to the first translated block, and through a short copy of it if that closes a loop or
 * comes to an end, where the copy needs no jump of its own. */
static bool choose_steps(struct plan *plan, uintptr_t address, bool translated)
{
    struct zone *zone = plan->zone;
    unsigned worthwhile = 0;
    bool copying = translated, starts_block = false;
    plan->count = plan->fresh = 0;
    while (plan->count < (models_memory() ? MAX_STEPS / 3 : MAX_STEPS) &&
           plan->count - plan->fresh < MAX_COPIED && address < zone->end) {
        if (starts_block && !copying)
            copying = zone_find(zone, address).fragment;
        struct instruction *instruction = &plan->steps[plan->count].instruction;
        if (!instruction_decode(address, zone->end, instruction)) {
            if (plan->count == 0 && !translated)
                return plan_straddler(plan, address);
            break;
        }
        plan->count++;
        if (!copying)
            plan->fresh = plan->count;
        bool last = ends_fragment(plan, instruction);
        if (!copying || last || closes_loop(plan, instruction))
            worthwhile = plan->count;
        if (last)
            break;
        if (copying && instruction_calls(instruction))
            break;
        starts_block = instruction->shape->kind >= KIND_CONDITIONAL;
        address = instruction_next(instruction);
    }
    plan->count = worthwhile;
    return true;
}

/* One counter would pace such a loop, since each increment waits for the last. Left as an exit, its
 * back edge leads through a few copies, which each have their own. */
static bool is_tight_loop(const struct plan *plan, unsigned head, unsigned back_edge)
{
    for (unsigned i = head; i < back_edge; i++) {
        if (instruction_calls(&plan->steps[i].instruction))
            return false;
    }
    return back_edge - head < MAX_COPIED && !models_memory() && !models_branches;
}

static void find_local_edges(struct plan *plan)
{
    for (unsigned i = 0; i < plan->count; i++) {
        struct step *step = &plan->steps[i];
        if (step->instruction.shape->kind != KIND_CONDITIONAL || plan->checked)
            continue;
        unsigned target = plan_step_at(plan, instruction_target(&step->instruction));
        if (target == NO_STEP || (target <= i && plan->steps[target].loop_from != NO_STEP))
            continue;
        if (target <= i && is_tight_loop(plan, target, i))
            continue;
        step->local_target = target;
        plan->steps[target].joined = true;
        if (target <= i)
            plan->steps[target].loop_from = i;
    }
}

bool plan_fragment(struct zone *zone, uintptr_t address, bool translated, struct plan *plan)
{
    plan->zone = zone;
    plan->checked = zone->checked;
    plan->count = 0;
    if (translated && (zone->checked || plan->round > LOOP_COPIES))
        return true;
    if (!choose_steps(plan, address, translated))
        return false;
    const struct hook *hook = module_hook_from(zone->module, address);
    for (struct step *step = plan->steps; step < plan->steps + plan->count; step++) {
        while (hook && hook->address < step->instruction.address)
            hook = hook->next;
        step->hooks = hook && hook->address == step->instruction.address ? hook->kinds : 0;
        step->local_target = step->loop_from = NO_STEP;
        step->joined = false;
        if (step->instruction.shape->traits & TRAIT_NAMES_DATA)
            rseq_look_for_section(zone, &step->instruction);
    }
    find_local_edges(plan);
    return true;
}
