#include "isa/loops.h"

#include "isa/decoder.h"

#include <stdlib.h>
#include <string.h>

enum {
    GENERAL_REGISTERS = 16,
    REGISTERS = 32,
    SLOTS = 31,       /* of the frame, for code that keeps its variables there */
    WINDOW = 1 << 10, /* instructions that are looked at, around the one in question */
    MAX_ACCESSOR_SIZE = 128,
    MAX_SKID = 4, /* instructions that retire with a slow one, before the interrupt is taken */
};

/* A set of holders of values: the general registers, 16 vector registers, and slots of the frame.
 */
typedef uint64_t holders;
#define REACHED (UINT64_C(1) << 63)
#define SCRATCH_REGISTERS 0xffff0fc7 /* that a call may change */
#define FIRST_ARGUMENTS 0xc4         /* rdi, rsi and rdx */
#define RETURNED 1                   /* rax */

struct step {
    size_t offset;
    int64_t target; /* an offset, or -1 */
    int64_t callee; /* the offset of another function that it calls directly, or 0 */
    holders reads, writes, address, factors;
    bool loads, falls_through, calls, divides;
};

struct window {
    struct step steps[WINDOW];
    int count, subject;
    int64_t slots[SLOTS];
    int slot_count;
};

static holders register_bit(ZydisRegister name)
{
    name = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    if (name >= ZYDIS_REGISTER_ZMM0 && name <= ZYDIS_REGISTER_ZMM15)
        return UINT64_C(1) << (GENERAL_REGISTERS + name - ZYDIS_REGISTER_ZMM0);
    return name >= ZYDIS_REGISTER_RAX && name <= ZYDIS_REGISTER_R15 && name != ZYDIS_REGISTER_RSP
               ? UINT64_C(1) << (name - ZYDIS_REGISTER_RAX)
               : 0;
}

static holders bit_of(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? register_bit(operand->reg.value) : 0;
}

static bool is_in_frame(const ZydisDecodedOperandMem *memory)
{
    return !memory->index && (memory->base == ZYDIS_REGISTER_RSP ||
                              (memory->base == ZYDIS_REGISTER_RBP && memory->disp.value < 0));
}

static holders slot_bit(struct window *window, int64_t displacement)
{
    int slot = 0;
    while (slot < window->slot_count && window->slots[slot] != displacement)
        slot++;
    if (slot == SLOTS)
        return 0;
    window->slots[slot] = displacement;
    window->slot_count += slot == window->slot_count;
    return UINT64_C(1) << (REGISTERS + slot);
}

static void add_operand(struct window *window, const ZydisDecodedOperand *operand,
                        struct step *step)
{
    holders own = bit_of(operand);
    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && is_in_frame(&operand->mem)) {
        own = operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN
                  ? 0
                  : slot_bit(window, operand->mem.disp.value);
    } else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
        step->address |= register_bit(operand->mem.base) | register_bit(operand->mem.index);
        step->reads |= step->address;
        step->loads |= (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0;
    }
    if (operand->actions & (ZYDIS_OPERAND_ACTION_MASK_READ | ZYDIS_OPERAND_ACTION_CONDWRITE))
        step->reads |= own;
    if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
        step->writes |= own;
}

/* Tells factors from summands, and drops what is read only in form. */
static void refine(const ZydisDecodedInstruction *instruction, const ZydisDecodedOperand *operands,
                   struct step *step)
{
    const char *name = ZydisMnemonicGetString(instruction->mnemonic);
    unsigned count = instruction->operand_count_visible;
    if (count < 2)
        return;
    holders last = bit_of(&operands[count - 1]), other = bit_of(&operands[count - 2]);
    if (strstr(name, "xor") && last && last == other)
        step->reads = 0;
    else if (strstr(name, "cvts") || strstr(name, "sqrts")) /* which keep the other lanes */
        step->reads &= ~other | last;
    else if (strstr(name, "muls") || strstr(name, "divs") || strstr(name, "231s"))
        step->factors = last | other;
    else if (strstr(name, "132s") || strstr(name, "213s"))
        step->factors = bit_of(&operands[0]) | (strstr(name, "132s") ? last : other);
}

static bool is_division(const ZydisDecodedInstruction *instruction)
{
    return strstr(ZydisMnemonicGetString(instruction->mnemonic), "div") != NULL;
}

static struct step describe(struct window *window, const ZydisDecodedInstruction *instruction,
                            const ZydisDecodedOperand *operands, size_t offset)
{
    ZydisInstructionCategory category = instruction->meta.category;
    struct step step = { offset, -1,
                         .falls_through = category != ZYDIS_CATEGORY_UNCOND_BR &&
                                          category != ZYDIS_CATEGORY_RET };
    for (unsigned i = 0; i < instruction->operand_count; i++)
        add_operand(window, &operands[i], &step);
    if (instruction->raw.imm[0].is_relative)
        step.target = (int64_t)(offset + instruction->length) + instruction->raw.imm[0].value.s;
    if (category == ZYDIS_CATEGORY_CALL && step.target != 0)
        return (struct step){ offset,
                              -1,
                              .writes = SCRATCH_REGISTERS,
                              .falls_through = true,
                              .calls = true,
                              .callee = instruction->raw.imm[0].is_relative ? step.target : 0 };
    step.divides = is_division(instruction);
    refine(instruction, operands, &step);
    return step;
}

static size_t decode(const ZydisDecoder *decoder, const uint8_t *code, size_t size)
{
    ZydisDecodedInstruction instruction;
    return ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(decoder, NULL, code, size, &instruction))
               ? instruction.length
               : 1;
}

static void fill(struct window *window, const uint8_t *code, size_t size, size_t subject)
{
    enum {
        BYTES_BEFORE = 2 * WINDOW
    };
    ZydisDecoder decoder = isa_decoder();
    size_t at = 0;
    while (at + BYTES_BEFORE < subject)
        at += decode(&decoder, code + at, size - at);
    window->subject = -1;
    while (at < size && window->count < WINDOW) {
        ZydisDecodedInstruction instruction;
        ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
        if (ZYAN_FAILED(
                ZydisDecoderDecodeFull(&decoder, code + at, size - at, &instruction, operands)))
            return;
        if (at == subject)
            window->subject = window->count;
        window->steps[window->count++] = describe(window, &instruction, operands, at);
        at += instruction.length;
    }
}

static int by_offset(const void *key, const void *element)
{
    int64_t wanted = *(const int64_t *)key,
            offset = (int64_t)((const struct step *)element)->offset;
    return (wanted > offset) - (wanted < offset);
}

static int target_of(const struct window *window, int index)
{
    const struct step *found = bsearch(&window->steps[index].target, window->steps, window->count,
                                       sizeof(*found), by_offset);
    return found ? (int)(found - window->steps) : -1;
}

struct range {
    int first, last;
};

static bool join(holders *before, struct range range, int index, holders more)
{
    if (index < range.first || index > range.last || !(more & ~before[index]))
        return false;
    before[index] |= more;
    return true;
}

/* Sets, for each step, the holders whose values may stem from what `source` writes. */
static void follow(const struct window *window, struct range range, int source, holders *before)
{
    for (int i = range.first; i <= range.last; i++)
        before[i] = 0;
    for (bool changed = true; changed;) {
        changed = false;
        for (int i = range.first; i <= range.last; i++) {
            const struct step *step = &window->steps[i];
            if (!before[i] && i != source)
                continue;
            holders after = i == source || before[i] & step->reads ? before[i] | step->writes
                                                                   : before[i] & ~step->writes;
            changed |= step->falls_through && join(before, range, i + 1, after | REACHED);
            changed |=
                step->target >= 0 && join(before, range, target_of(window, i), after | REACHED);
        }
    }
}

/* The shortest stretch, from a target to its backward branch, in which the subject can run again.
 */
static bool find_loop(const struct window *window, holders *before, struct range *ret)
{
    bool found = false;
    for (int last = window->subject; last < window->count; last++) {
        struct range range = { target_of(window, last), last };
        if (range.first < 0 || range.first > window->subject ||
            (found && last - range.first >= ret->last - ret->first))
            continue;
        follow(window, range, window->subject, before);
        if (before[window->subject]) {
            *ret = range;
            found = true;
        }
    }
    return found;
}

/* Whether what step `source` writes may be the function's result. */
static bool is_returned(const struct window *window, int source)
{
    holders before[MAX_ACCESSOR_SIZE + 1];
    follow(window, (struct range){ 0, window->count - 1 }, source, before);
    for (int i = 0; i < window->count; i++) {
        if (!window->steps[i].falls_through && window->steps[i].target < 0 && before[i] & RETURNED)
            return true;
    }
    return false;
}

/* If the function is an accessor, makes `call` the load that it amounts to. */
static bool read_accessor(struct routine function, struct step *call)
{
    if (function.size > MAX_ACCESSOR_SIZE)
        return false;
    struct window window; /* its steps are too many to clear */
    window.steps[0] = (struct step){ SIZE_MAX, -1, .falls_through = true }; /* passes an argument */
    window.count = 1;
    window.slot_count = 0;
    fill(&window, function.code, function.size, 0);
    holders writes = 0, address = 0, before[MAX_ACCESSOR_SIZE + 1];
    for (int i = 1; i < window.count; i++) {
        if (window.steps[i].calls)
            return false;
        writes |= window.steps[i].writes & SCRATCH_REGISTERS;
    }
    for (holders left = FIRST_ARGUMENTS; left; left &= left - 1) {
        window.steps[0].writes = left & -left;
        follow(&window, (struct range){ 0, window.count - 1 }, 0, before);
        for (int i = 1; i < window.count; i++) {
            if (window.steps[i].loads && before[i] & window.steps[i].address &&
                is_returned(&window, i))
                address |= window.steps[0].writes;
        }
    }
    if (address)
        *call = (struct step){ call->offset,         -1,
                               .reads = address,     .writes = writes,
                               .address = address,   .loads = true,
                               .falls_through = true };
    return address != 0;
}

static void study_loop(const struct window *window, struct range loop, holders *before,
                       struct loop_role *role)
{
    for (int i = loop.first; i <= loop.last; i++) {
        const struct step *step = &window->steps[i];
        if (!step->writes || !(step->loads || step->factors))
            continue;
        follow(window, loop, i, before);
        role->is_chased |= before[i] & step->address &&
                           before[window->subject] & window->steps[window->subject].address;
        role->is_recurrent |= (before[i] & step->factors) != 0;
    }
}

bool loop_role_of(const struct program_code *program, uint64_t address, struct loop_role *ret)
{
    struct routine function, callee;
    if (!program->find(program->context, address, &function))
        return false;
    struct window window = { 0 };
    holders before[WINDOW];
    struct range loop = { 0 };
    *ret = (struct loop_role){ 0 };
    fill(&window, function.code, function.size, address - function.address);
    if (window.subject < 0)
        return true;
    ret->is_in_loop = find_loop(&window, before, &loop);
    if (!ret->is_in_loop) {
        ret->is_in_accessor = read_accessor(function, &(struct step){ 0 });
        return true;
    }
    for (struct step *step = &window.steps[loop.first]; step <= &window.steps[loop.last]; step++) {
        uint64_t entry = function.address + step->callee;
        if (step->callee && program->find(program->context, entry, &callee) &&
            callee.address == entry)
            read_accessor(callee, step);
    }
    study_loop(&window, loop, before, ret);
    return true;
}

/* Finding where instructions really start takes far longer than trying every byte. */
static bool may_follow_division(struct routine function, size_t offset)
{
    enum {
        USUAL_LONGEST = 8
    };
    ZydisDecoder decoder = isa_decoder();
    for (size_t back = 0; back <= offset && back <= (size_t)MAX_SKID * USUAL_LONGEST; back++) {
        ZydisDecodedInstruction instruction;
        size_t at = offset - back;
        if (ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, function.code + at,
                                                       function.size - at, &instruction)) &&
            is_division(&instruction))
            return true;
    }
    return false;
}

/* A sample lands just after what it waited for. A load on the way is the likelier cause. */
uint64_t division_before(struct routine function, uint64_t address)
{
    if (!may_follow_division(function, address - function.address))
        return 0;
    struct window window = { 0 };
    fill(&window, function.code, function.size, address - function.address);
    for (int i = window.subject; i >= 0 && i >= window.subject - MAX_SKID; i--) {
        const struct step *step = &window.steps[i];
        if (step->divides)
            return function.address + step->offset;
        if (i < window.subject && (step->loads || step->calls || !step->falls_through))
            break;
    }
    return 0;
}
