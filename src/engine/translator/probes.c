#include "engine/translator/probes.h"

#include <cpuid.h>

#include "engine/journal/shared.h"
#include "engine/support/memory.h"
#include "engine/translator/access_group.h"
#include "engine/translator/stolen.h"

enum {
    SELDOM_CROSSES = 8
}; /* bytes */

static bool is_constant(struct address address)
{
    return (address.base == RIP || address.base == NO_REGISTER) && address.index == NO_REGISTER &&
           !address.segment;
}

/* Into ADDRESS, without changing the flags. */
static void emit_address(struct address address, int64_t offset)
{
    enum segment segment = address.segment;
    address.segment = SEGMENT_NONE;
    address.displacement += offset;
    if (is_constant(address)) {
        emit_constant(ADDRESS, address.displacement);
    } else {
        if (is_stolen(address.base))
            emit_memory(WIDE | OP_LOAD, ADDRESS, stolen_home(address.base));
        if (is_stolen(address.index))
            emit_memory(WIDE | OP_LOAD, INDEX, stolen_home(address.index));
        address.base = is_stolen(address.base) ? ADDRESS : address.base;
        address.index = is_stolen(address.index) ? INDEX : address.index;
        emit_memory(WIDE | OP_LEA, ADDRESS, address);
    }
    if (segment == SEGMENT_FS)
        EMIT(0xf3, 0x49, 0x0f, 0xae, 0xc0 | (INDEX & 7)); /* rdfsbase */
    else if (segment == SEGMENT_GS)
        emit_reload(INDEX, guest.gs_base);
    if (segment)
        emit_memory(WIDE | OP_LEA, ADDRESS, (struct address){ 0, ADDRESS, INDEX });
}

static struct probe *new_probe(const struct builder *builder, const struct group *group)
{
    const struct shape *shape = builder->instruction->shape;
    struct probe *probe = memory_allocate(sizeof(*probe) + group->count * sizeof(*probe->sites));
    *probe = (struct probe){ .tier = group->tier,
                             .count = group->count,
                             .lane_kind = group->side == SIDE_DATA ? shape->lane_kind : LANES_NONE,
                             .lanes = shape->scaling.lanes,
                             .index_size = shape->index_size,
                             .index_shift = shape->shift };
    for (unsigned i = 0; i < group->count; i++) {
        const struct member *member = &group->members[i];
        probe->sites[i] = (struct access_site){ 0,
                                                builder->fragment->position + member->step,
                                                member->access.size,
                                                member->offset - group->low,
                                                member->access.flags,
                                                group->side };
    }
    probe_choose_server(probe);
    return probe;
}

static void emit_hand_over(const struct probe *probe, const struct group *group)
{
    emit_address(group->address, group->low);
    emit_constant(INDEX, (uintptr_t)probe);
    emit_memory(OP_JUMP, 0, GS_FIELD(probe_routine));
}

static const uint8_t *new_stub(struct arena *arena, const struct probe *probe,
                               const struct group *group)
{
    uint8_t *hot = emit_cursor, *stub = emit_cursor = arena->cold_next;
    emit_hand_over(probe, group);
    arena->cold_next = (uint8_t *)align_up((uintptr_t)emit_cursor, sizeof(void *));
    emit_cursor = hot;
    return stub;
}

static struct address slot_field(const struct group *group, size_t slot, size_t field)
{
    bool written = tier_has(group->tier, LEDGER_MODEL_FAULTS) &&
                   (group->members[0].access.flags & ACCESS_STORES);
    struct address address =
        MODEL_FIELD(slots[group->tier][written ? SIDE_FETCH : group->side][slot]);
    address.displacement += (int64_t)field;
    return address;
}

static void emit_stamp(struct address pointer)
{
    emit_memory(WIDE | OP_LOAD, INDEX, pointer);
    emit_memory(WIDE | OP_STORE, CLOCK, at_register(INDEX, 0));
}

static void emit_known_test(const struct group *group, uint64_t address, const uint8_t *stub)
{
    unsigned shift = tier_shift(group->tier);
    uint64_t start = address >> shift << shift;
    size_t slot = slot_index(start, shift);
    if (fits_int32((int64_t)start)) {
        emit_memory(WIDE | OP_COMPARE_IMMEDIATE, 0, slot_field(group, slot, 0));
        emit32(start);
    } else {
        emit_constant(ADDRESS, start);
        emit_memory(WIDE | OP_COMPARE, ADDRESS, slot_field(group, slot, 0));
    }
    emit_branch(IF_NOT_EQUAL, stub);
    emit_stamp(slot_field(group, slot, offsetof(struct slot, stamp)));
}

static bool has_rorx(void)
{
    static unsigned features;
    unsigned unused;
    if (!features)
        features = __get_cpuid_count(7, 0, &unused, &features, &unused, &unused) ? features | 1 : 1;
    return features & bit_BMI2;
}

/* Twice the number of ADDRESS's slot, into INDEX. */
static void emit_slot_index(unsigned shift)
{
    if (has_rorx()) {
        EMIT(0xc4, 0x43, 0xfb, 0xf0, 0xc0 | (INDEX & 7) << 3 | (ADDRESS & 7));
    } else {
        emit_registers(WIDE | OP_LOAD, INDEX, ADDRESS);
        emit_registers(WIDE | OP_SHIFT_RIGHT, 0, INDEX);
    }
    EMIT(shift - 1);
    emit_registers(OP_AND_IMMEDIATE, 0, INDEX);
    emit32((FRONT_SLOTS - 1) << 1);
}

/* A hit if the `size` bytes at an offset all lie in the line or page of their slot. */
static void emit_test(const struct group *group, int64_t offset, int64_t size, const uint8_t *stub)
{
    unsigned shift = tier_shift(group->tier);
    struct address field = slot_field(group, 0, 0);
    field.index = INDEX;
    field.shift = 3;
    emit_address(group->address, offset);
    emit_slot_index(shift);
    emit_memory(WIDE | OP_SUBTRACT, ADDRESS, field);
    int64_t room = (INT64_C(1) << shift) - size;
    emit_registers(WIDE | (fits_int8(room) ? OP_COMPARE_SMALL : OP_COMPARE_IMMEDIATE), 0, ADDRESS);
    store32(emit_cursor, room);
    emit_cursor += fits_int8(room) ? 1 : 4;
    emit_branch(IF_ABOVE, stub);
    field.displacement += offsetof(struct slot, stamp);
    emit_stamp(field);
}

/* Where the two ends are in different sets, they can share a stamp. */
static void emit_tests(const struct group *group, const uint8_t *stub)
{
    unsigned shift = tier_shift(group->tier);
    int64_t size = group->high - group->low;
    uint64_t first = group->address.displacement + group->low, last = first + size - 1;
    bool apart = neighbours_are_apart(group->tier, group->side);
    if (is_constant(group->address)) {
        emit_known_test(group, first, stub);
        if (first >> shift != last >> shift && apart)
            emit_known_test(group, last, stub);
        else if (first >> shift != last >> shift)
            emit_branch(ALWAYS, stub);
    } else if (group->tier == TIER_CACHES && size > SELDOM_CROSSES && !group->aligned && apart) {
        emit_test(group, group->low, 1, stub);
        emit_test(group, group->high - 1, 1, stub);
    } else {
        emit_test(group, group->low, size, stub);
    }
    emit_registers(WIDE | OP_INCREMENT, 0, CLOCK);
}

/* The stub works the address out again, so rax must be the guest's if that needs it. */
static void emit_keep_flags(bool needs_rax)
{
    if (!needs_rax) {
        emit_save_flags();
        return;
    }
    emit_registers(WIDE | OP_LOAD, INDEX, RAX);
    emit_flags_to_rax();
    emit_spill(scratch, RAX);
    emit_registers(WIDE | OP_LOAD, RAX, INDEX);
}

static void emit_recover_flags(bool needs_rax)
{
    if (!needs_rax) {
        emit_restore_flags();
        return;
    }
    emit_registers(WIDE | OP_LOAD, INDEX, RAX);
    emit_reload(RAX, scratch);
    emit_flags_from_rax();
    emit_registers(WIDE | OP_LOAD, RAX, INDEX);
}

static void emit_probe(struct builder *builder, const struct group *group)
{
    struct probe *probe = new_probe(builder, group);
    bool flags_live =
        builder_liveness(builder, builder->instruction->address).dead_flags != FLAGS_ARITHMETIC;
    bool needs_rax = group->address.base == RAX || group->address.index == RAX;
    uint8_t flags = group->members[0].access.flags;
    bool watched = (tier_has(group->tier, LEDGER_MODEL_SHARING) && (flags & ACCESS_STORES)) ||
                   (tier_has(group->tier, LEDGER_MODEL_FAULTS) && (flags & ACCESS_LOCKS));
    if (flags_live)
        emit_keep_flags(needs_rax);
    if (probe->lane_kind || watched ||
        group->high - group->low > INT64_C(1) << tier_shift(group->tier))
        emit_hand_over(probe, group);
    else
        emit_tests(group, new_stub(builder->arena, probe, group));
    probe->resume = emit_cursor;
    if (flags_live)
        emit_recover_flags(needs_rax);
}

static void emit_store_indices(const struct shape *shape)
{
    unsigned vector = shape->index_vector, modrm = (vector & 7) << 3 | RSP;
    unsigned inverted = (vector & 8 ? 0 : 0x80);
    if (shape->scaling.kind == ISA_OPMASK) /* vmovdqu32, of the zmm register */
        EMIT(SEGMENT_GS, 0x62, inverted | 0x61 | (vector & 16 ? 0 : 0x10), 0x7e, 0x48, 0x7f);
    else /* vmovdqu, of the ymm register */
        EMIT(SEGMENT_GS, 0xc5, inverted | 0x7e, 0x7f);
    EMIT(modrm, 0x25);
    emit32(MODEL_FIELD(models.lane_indices).displacement);
}

static void emit_data_probes(struct builder *builder, enum tier tier)
{
    const struct shape *shape = builder->instruction->shape;
    for (unsigned i = 0; i < shape->access_count && shape->scaling.kind != ISA_REPEATED; i++) {
        if (!access_is_modelled(tier, shape->accesses[i]))
            continue;
        if (shape->lane_kind)
            emit_keep_mask(shape, MODEL_FIELD(models.lane_mask));
        if (shape->lane_kind == LANES_INDEXED)
            emit_store_indices(shape);
        struct group group = group_from(builder->plan, builder->index, shape->accesses[i], tier);
        builder->probed_steps[tier] = group.members[group.count - 1].step + 1;
        emit_probe(builder, &group);
    }
}

static uint64_t last_unit(const struct step *step, unsigned shift)
{
    return (instruction_next(&step->instruction) - 1) >> shift;
}

/* Whether control can come to a step from another line or page than its own. */
static bool comes_from_afar(const struct plan *plan, unsigned index, unsigned shift)
{
    uint64_t unit = plan->steps[index].instruction.address >> shift;
    if (index == 0 || last_unit(&plan->steps[index - 1], shift) != unit ||
        instruction_calls(&plan->steps[index - 1].instruction))
        return true;
    for (unsigned i = 0; plan->steps[index].joined && i < plan->count; i++) {
        if (plan->steps[i].local_target == index && last_unit(&plan->steps[i], shift) != unit)
            return true;
    }
    return false;
}

/* Returns whether it has probed for the instruction's first byte. */
static bool emit_fetch_probe(struct builder *builder, enum tier tier)
{
    unsigned shift = tier_shift(tier);
    uintptr_t first = builder->instruction->address;
    uintptr_t last = last_unit(&builder->plan->steps[builder->index], shift) << shift;
    bool whole = comes_from_afar(builder->plan, builder->index, shift);
    if (whole || last > first) {
        struct group group =
            group_of_fetch(builder->plan, builder->index, whole ? first : last, tier);
        emit_probe(builder, &group);
    }
    return whole;
}

bool emit_probes(struct builder *builder)
{
    bool enterable = true;
    for (enum tier tier = 0; tier < TIERS; tier++) {
        if (tier_has(tier, LEDGER_MODEL_FETCH))
            enterable &= emit_fetch_probe(builder, tier);
        if (builder->index < builder->probed_steps[tier])
            enterable = false;
        else if (tier_has(tier, LEDGER_MODEL_DATA))
            emit_data_probes(builder, tier);
    }
    return enterable;
}

void emit_repeat_begins(struct builder *builder)
{
    const struct shape *shape = builder->instruction->shape;
    struct group group = { .count = shape->access_count };
    for (unsigned i = 0; i < shape->access_count; i++) /* the offset names the register */
        group.members[i] =
            (struct member){ builder->index, shape->accesses[i].base, shape->accesses[i] };
    for (; group.tier < TIERS; group.tier++) {
        if (!tier_has(group.tier, LEDGER_MODEL_DATA))
            continue;
        emit_constant(ADDRESS, (uintptr_t)new_probe(builder, &group));
        emit_spill(repeats[group.tier], ADDRESS);
    }
    if (has_model_part(LEDGER_MODEL_FAULTS))
        emit_exit(builder, ALWAYS, EXIT_REPEATING)->operand = shape->narrow;
}

void emit_repeat_ends(struct builder *builder)
{
    if (has_model_part(LEDGER_MODEL_DATA))
        emit_exit(builder, ALWAYS, EXIT_REPEATED)->operand = builder->instruction->shape->narrow;
}
