#include "unwind/rules.h"

#include "symbols/frame_rules.h"

enum step {
    STEP_TO_CALLER,
    STEP_TO_INTERRUPTED, /* out of a signal frame: the pc is not a return address */
    STEP_AT_END,
    STEP_FAILED,
};

static bool find_cfa(struct walk *walk, const struct rules *rules, uint64_t *ret)
{
    struct registers *registers = &walk->registers;
    if (rules->cfa_expression.count)
        return rule_evaluate(walk, rules->cfa_expression, 0, false, ret);
    if (!registers_have(registers, rules->cfa_register) &&
        (rules->cfa_register != registers->machine->fp || !frame_pointer_recover(walk)))
        return false;
    *ret = registers->values[rules->cfa_register] + rules->cfa_offset;
    return true;
}

static bool find_saved(struct walk *walk, const struct saved_register *saved, uint64_t cfa,
                       uint64_t *ret)
{
    const struct registers *registers = &walk->registers;
    uint64_t source = saved->argument;
    switch (saved->how) {
    case SAVED_AT_OFFSET:
        /* Rules do not follow an epilogue's pops: what is below sp is back in its register. */
        if (cfa + source >= registers->values[registers->machine->sp])
            return walk_read(walk, cfa + source, ret);
        if (walk_read(walk, cfa + source, ret))
            return true;
        source = saved->number;
        break;
    case SAVED_AS_OFFSET:
        *ret = cfa + source;
        return true;
    case SAVED_BY_EXPRESSION:
        return rule_evaluate(walk, (struct rule_expression){ saved->operations, source }, cfa, true,
                             ret);
    default:
        break;
    }
    if (!registers_have(registers, source))
        return false;
    *ret = registers->values[source];
    return true;
}

static enum step step_by_rules(struct walk *walk, const struct rules *rules)
{
    struct registers *registers = &walk->registers;
    const struct machine *machine = registers->machine;
    uint64_t cfa, values[REGISTER_COUNT], found = 0;
    if (rules->is_outermost)
        return STEP_AT_END;
    if (!find_cfa(walk, rules, &cfa))
        return STEP_FAILED;
    for (unsigned i = 0; i < rules->saved_count; i++) {
        const struct saved_register *saved = &rules->saved[i];
        found |= (uint64_t)find_saved(walk, saved, cfa, &values[i]) << i;
        if (saved->number == rules->return_column && saved->how == SAVED_AT_OFFSET)
            walk->return_slot = cfa + saved->argument;
    }

    uint64_t old_sp = registers->values[machine->sp];
    registers->known &=
        machine->preserved | (UINT64_C(1) << machine->link & ~(UINT64_C(1) << machine->pc));
    registers_set(registers, machine->sp, cfa);
    for (unsigned i = 0; i < rules->saved_count; i++) {
        if (found >> i & 1)
            registers_set(registers, rules->saved[i].number, values[i]);
        else
            registers->known &= ~(UINT64_C(1) << rules->saved[i].number);
    }
    if (!registers_have(registers, rules->return_column) || !registers_have(registers, machine->sp))
        return STEP_FAILED;
    registers_set(registers, machine->pc, registers->values[rules->return_column]);
    if (rules->is_signal_frame)
        return STEP_TO_INTERRUPTED;
    if (machine->link != machine->pc)
        registers->known &= ~(UINT64_C(1) << machine->link);
    return registers->values[machine->sp] >= old_sp ? STEP_TO_CALLER : STEP_FAILED;
}

static enum step step_by_frame_pointer(struct walk *walk, bool follows_frame_pointer)
{
    struct registers *registers = &walk->registers;
    const struct machine *machine = registers->machine;
    if (!registers_have(registers, machine->fp))
        return STEP_FAILED;
    uint64_t fp = registers->values[machine->fp], word = machine->word_size, next, pc;
    walk->return_slot = fp + word;
    /* No thread starts in generated code, where a zero means only that rbp has another use. */
    bool can_end = follows_frame_pointer && walk->binary;
    if (!fp && can_end)
        return STEP_AT_END;
    if (fp < registers->values[machine->sp] || fp % word || !walk_read(walk, fp, &next) ||
        !walk_read(walk, fp + word, &pc) || (!pc && !can_end))
        return STEP_FAILED;
    registers->known = 0;
    registers_set(registers, machine->fp, next);
    registers_set(registers, machine->sp, fp + 2 * word);
    registers_set(registers, machine->pc, pc);
    return STEP_TO_CALLER;
}

/* AArch64's trampoline has no usable rules, so it is known by its two instructions. */
static bool is_aarch64_signal_return(const struct walk *walk, uint64_t address)
{
    static const uint32_t code[] = { 0xd2801168 /* mov x8, #139 */, 0xd4000001 /* svc #0 */ };
    const uint8_t *bytes = binary_bytes(walk->binary, address, sizeof(code));
    return bytes && memcmp(bytes, code, sizeof(code)) == 0;
}

static enum step step_out_of_aarch64_signal(struct walk *walk)
{
    /* siginfo, then in ucontext the fields before uc_mcontext, then its fault_address. */
    uint64_t at = walk->registers.values[machine_aarch64.sp] + 128 + 176 + 8, value;
    for (unsigned number = 0; number < REGISTER_COUNT; number++, at += 8) {
        if (!walk_read(walk, at, &value))
            return STEP_FAILED;
        registers_set(&walk->registers, number, value);
    }
    return STEP_TO_INTERRUPTED;
}

/* No call enters a signal's handler. */
static void note_return_slot(GArray *slots, uint64_t slot, enum step step)
{
    if (step == STEP_TO_INTERRUPTED && slots->len)
        g_array_index(slots, uint64_t, slots->len - 1) = slot = 0;
    g_array_append_val(slots, slot);
}

enum stack_end unwind(struct unwinder *unwinder, const struct unwind_target *target,
                      const struct registers *registers, GArray *frames)
{
    const struct machine *machine = registers->machine;
    struct walk walk = { target, *registers };
    enum step step = STEP_TO_INTERRUPTED;
    bool follows_frame_pointer = false;
    const struct rules *rules = NULL;
    if (!registers_have(registers, machine->pc) || !registers_have(registers, machine->sp)) {
        g_array_append_val(frames, walk.frame);
        return STACK_LOST;
    }
    for (unsigned depth = 0; depth < MAX_STACK_DEPTH; depth++) {
        uint64_t pc = walk.registers.values[machine->pc] & machine->code_mask;
        uint64_t back = step == STEP_TO_CALLER;
        /* A zero also comes of rules that do not fit their code, as in some assembly. */
        if (!pc && depth)
            return depth > 1 && (follows_frame_pointer ||
                                 !rules_expect_caller(unwinder, rules, walk.binary))
                       ? STACK_WHOLE
                       : STACK_LOST;
        walk.binary = NULL;
        walk.return_slot = 0;
        walk.lacked_memory = false;
        if (!target->locate(target->context, pc - back, &walk.frame, &walk.binary)) {
            if (depth)
                return STACK_LOST;
            walk.frame = (struct stack_frame){ 0 };
        }
        rules = walk.binary ? rules_find(unwinder, machine, walk.binary, walk.frame.address) : NULL;
        bool has_rules = rules && rules->exist;
        struct stack_frame frame = walk.frame;
        if (has_rules &&
            rules->is_signal_frame) /* no call lies before a handler's return address */
            frame.address += back;
        g_array_append_val(frames, frame);

        if (machine == &machine_aarch64 && rules && (!has_rules || rules->is_signal_frame) &&
            is_aarch64_signal_return(&walk, walk.frame.address + back))
            step = step_out_of_aarch64_signal(&walk);
        else if (has_rules)
            step = step_by_rules(&walk, rules);
        else if (rules && rules->lacks_frame_pointer)
            step = STEP_FAILED; /* what it holds would skip callers */
        else
            step = step_by_frame_pointer(&walk, follows_frame_pointer);
        if (target->return_slots)
            note_return_slot(target->return_slots, walk.return_slot, step);
        follows_frame_pointer = !has_rules;
        if (step == STEP_AT_END)
            return STACK_WHOLE;
        if (step == STEP_FAILED)
            return walk.lacked_memory ? STACK_OUT_OF_MEMORY : STACK_LOST;
    }
    return STACK_LOST;
}
