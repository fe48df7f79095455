#include "engine/runtime/models.h"

#include "engine/journal/shared.h"
#include "engine/model/faults.h"
#include "engine/model/objects.h"
#include "engine/model/predictor.h"
#include "engine/translator/stolen.h"

static uint64_t *clock_of(struct models *models)
{
    return logs_in_clock() ? &models->log_used : &models->clock;
}

void models_enter_runtime(struct thread *thread)
{
    if (!thread->models)
        return;
    *clock_of(thread->models) = thread->guest.r[CLOCK];
    for (unsigned left = stolen_registers; left; left &= left - 1)
        thread->guest.r[__builtin_ctz(left)] =
            thread->area->guest.stolen[__builtin_ctz(left) - FIRST_STOLEN];
}

void models_leave_runtime(struct thread *thread)
{
    if (!thread->models)
        return;
    for (unsigned left = stolen_registers; left; left &= left - 1)
        thread->area->guest.stolen[__builtin_ctz(left) - FIRST_STOLEN] =
            thread->guest.r[__builtin_ctz(left)];
    thread->guest.r[CLOCK] = *clock_of(thread->models);
}

void models_settle(struct thread *thread)
{
    struct models *models = thread->models;
    if (!models)
        return;
    if (models->predictor)
        predictor_drain(models);
    for (enum tier tier = 0; tier < TIERS; tier++) {
        if (models->tiers[tier].queued)
            misses_drain(models, tier);
    }
}

bool models_absorb_fault(const struct thread *thread, uintptr_t address)
{
    return models_branches &&
           align_down(address, PAGE) == area_base(thread->area) + MODEL_FIELD(guard).displacement;
}

/* One that stores does all its rounds. Any other may stop early, so its faults are seen afterwards.
 */
void models_begin_repeat(struct thread *thread, uint64_t address_mask)
{
    const struct probe *probe = thread->area->repeats[TIER_TLBS];
    const uint64_t *r = thread->guest.r;
    bool stores = false;
    for (unsigned i = 0; i < probe->count; i++)
        stores |= (probe->sites[i].flags & ACCESS_STORES) != 0;
    for (unsigned i = 0; stores && i < probe->count; i++)
        faults_touch_ahead(thread->models, &probe->sites[i],
                           r[probe->sites[i].offset] & address_mask, r[RCX] & address_mask,
                           thread->guest.flags & FLAG_DIRECTION);
    thread->scan = (struct scan){ 0 };
    if (!stores)
        thread->scan =
            (struct scan){ probe->sites, r[probe->sites->offset] & address_mask, thread_usage() };
}

void models_finish_repeat(struct thread *thread, uint64_t rounds)
{
    if (thread->scan.site && rounds)
        faults_charge(thread->models, thread->scan.site->position, thread->scan.start,
                      thread->scan.before, thread_usage());
    thread->scan.site = NULL;
    for (enum tier tier = 0; tier < TIERS && rounds; tier++) {
        struct probe *probe = thread->area->repeats[tier];
        uintptr_t ends[2];
        for (unsigned i = 0; probe && i < probe->count; i++)
            ends[i] = thread->guest.r[probe->sites[i].offset];
        if (probe)
            probe_serve_repeat(thread->models, probe, ends, rounds,
                               thread->guest.flags & FLAG_DIRECTION);
    }
}

void models_note_fork(struct thread *thread)
{
    if (!has_model_part(LEDGER_MODEL_FAULTS))
        return;
    pages_forget_writes();
    faults_forget(thread->models, PAGE, UINT64_MAX);
}

void models_forget(struct thread *thread, uintptr_t start, uintptr_t end, enum memory_change change)
{
    if (!page_root || start == end)
        return;
    pages_forget(start, end, change == MEMORY_EMPTIED);
    if (change == MEMORY_UNMAPPED)
        objects_forget_variables(start, end);
    if (has_model_part(LEDGER_MODEL_FAULTS))
        faults_forget(thread->models, start, end);
    else if (tier_settings[TIER_TLBS])
        tlbs_forget(thread->models, start, end);
}
