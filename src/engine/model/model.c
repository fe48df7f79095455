#include "engine/model/model.h"

#include "engine/journal/shared.h"
#include "engine/model/objects.h"
#include "engine/model/predictor.h"

const struct ledger_model *tier_settings[TIERS];
bool models_branches;

void models_setup(void)
{
    for (const struct ledger_model *model = engine_models;
         model < engine_models + LENGTH_OF(engine_models); model++) {
        if (model->kind == LEDGER_MODEL_CACHES || model->kind == LEDGER_MODEL_TLBS)
            tier_settings[model->kind == LEDGER_MODEL_CACHES ? TIER_CACHES : TIER_TLBS] = model;
        models_branches |= model->kind == LEDGER_MODEL_BRANCHES;
    }
    if (models_branches)
        predictor_setup();
    if (models_memory())
        pages_init();
    if (has_model_part(LEDGER_MODEL_OBJECTS))
        objects_init();
}

unsigned tier_shift(enum tier tier)
{
    if (tier == TIER_CACHES)
        return tier_settings[tier]->line_shift;
    return tier_settings[tier]->pages == LEDGER_PAGES_2M ? HUGE_PAGE_SHIFT : SMALL_PAGE_SHIFT;
}

static void *take(uintptr_t *next, size_t size)
{
    *next += align_up(size, 64);
    return (void *)(*next - align_up(size, 64));
}

static void lay_out_tier(struct model_memory *memory, enum tier tier, uintptr_t *next)
{
    const struct ledger_model *settings = tier_settings[tier];
    const struct ledger_level firsts[SIDES] = { settings->data_first, settings->fetch_first };
    struct ledger_level third = tier == TIER_TLBS ? settings->second : settings->third;
    size_t data_entries = (size_t)settings->data_first.sets * settings->data_first.ways;
    void *fronts[SIDES] = { take(next, front_memory(firsts[0])),
                            take(next, front_memory(firsts[1])) };
    void *fills = take(next, data_entries * sizeof(uint64_t));
    void *second_memory = take(next, level_memory(settings->second));
    void *third_memory = take(next, level_memory(third));
    void *strided =
        take(next, tier == TIER_CACHES ? sizeof(struct strided_line) << STRIDED_LINE_BITS : 0);
    if (!memory)
        return;
    struct hierarchy *own = &memory->models.tiers[tier];
    own->strided_lines = strided;
    for (size_t side = 0; side < SIDES; side++)
        front_init(&own->fronts[side], firsts[side], tier_shift(tier), memory->slots[tier][side],
                   fronts[side]);
    level_init(&own->second, settings->second, second_memory);
    level_init(&own->third, third, third_memory);
    own->filled_at = tier_has(tier, LEDGER_MODEL_IN_FLIGHT) ? fills : NULL;
    own->has_objects = tier_has(tier, LEDGER_MODEL_OBJECTS);
    own->has_huge_pages = tier == TIER_TLBS && settings->pages >= LEDGER_PAGES_HUGE_NEVER;
    own->watches_sharing = tier_has(tier, LEDGER_MODEL_SHARING);
}

/* Sets the models up in `memory` unless that is NULL. Returns the size that they take. */
static size_t lay_out(struct model_memory *memory)
{
    uintptr_t next = (uintptr_t)memory;
    take(&next, sizeof(*memory));
    void *predictor = models_branches ? take(&next, predictor_memory()) : NULL;
    if (memory)
        memory->models.predictor = predictor;
    for (enum tier tier = 0; tier < TIERS; tier++) {
        if (tier_settings[tier])
            lay_out_tier(memory, tier, &next);
    }
    return next - (uintptr_t)memory;
}

size_t models_memory_size(void)
{
    return models_branches || models_memory() || has_option(LEDGER_CALLS)
               ? align_up(lay_out(NULL), HUGE_PAGE)
               : 0;
}

struct models *models_create(struct model_memory *memory)
{
    lay_out(memory);
    memory->models.clock = 1; /* a stamp of 0 marks an empty entry */
    return &memory->models;
}
