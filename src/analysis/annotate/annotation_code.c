#include "analysis/annotate/annotation_parts.h"

#include "base/order.h"
#include "isa/disassemble.h"
#include "symbols/binary.h"

#include <inttypes.h>

static struct annotated_instruction *instruction_at(const GArray *instructions, guint index)
{
    return &g_array_index(instructions, struct annotated_instruction, index);
}

static int by_address(const void *first, const void *second)
{
    const struct annotated_instruction *a = first, *b = second;
    return ORDER(a->address, b->address);
}

struct listing {
    const struct breakdown *columns;
    struct binary *binary;
    uint64_t entry;
    GArray *counted; /* what had values; those before `next` have been taken */
    guint next;
    GArray *out, *targets;
};

/* A caller's frame has an address within its call, which belongs to that instruction. */
static void take_values(struct listing *listing, uint64_t end, struct annotated_values *sum)
{
    for (; listing->next < listing->counted->len; listing->next++) {
        struct annotated_instruction *counted = instruction_at(listing->counted, listing->next);
        if (counted->address >= end)
            return;
        for (guint i = 0; sum->of_column && i < listing->columns->columns->len; i++) {
            const struct column *column = breakdown_column(listing->columns, i);
            if (!column->formula || column->is_additive)
                sum->of_column[i] += counted->values.of_column[i];
        }
        sum->of_column = sum->of_column ?: g_steal_pointer(&counted->values.of_column);
    }
}

/* Only in a program that is linked to a fixed address can a plain number be one. */
static char *text_with_variable(const struct listing *listing, const struct disassembly *code)
{
    bool is_movable = binary_offset_of(listing->binary, 0, &(uint64_t){ 0 });
    uint64_t address = code->datum ?: is_movable ? 0 : code->number;
    const struct variable *variable =
        address ? binary_find_variable(listing->binary, address) : NULL;
    if (!variable)
        return g_strdup(code->text);
    g_autofree char *name = demangle(variable->symbol, DEMANGLE_NAME);
    if (address == variable->address)
        return g_strdup_printf("%s <%s>", code->text, name);
    return g_strdup_printf("%s <%s+0x%" PRIx64 ">", code->text, name, address - variable->address);
}

static char *text_with_name(const struct listing *listing, const struct disassembly *code)
{
    struct function_range callee;
    if (!code->target || !binary_find_function(listing->binary, code->target, &callee) ||
        !callee.symbol || (callee.start == listing->entry && code->target != callee.start))
        return text_with_variable(listing, code);
    g_autofree char *name = demangle(callee.symbol, DEMANGLE_NAME);
    return g_strdup_printf("%s <%s%s>", code->text, name, code->target == callee.start ? "" : "+");
}

/* Code may jump over a prefix or into data, so an address with values starts an instruction too,
 * unless it is within a call. Returns where the next one is. */
static uint64_t list_one(struct listing *listing, uint64_t address, uint64_t end)
{
    enum {
        MAX_LENGTH = 15
    };
    uint64_t size = MIN(end - address, MAX_LENGTH);
    const uint8_t *bytes = binary_bytes(listing->binary, address, size);
    struct disassembly code;
    if (!bytes || !disassemble(bytes, size, address, &code))
        code = (struct disassembly){ bytes ? 1 : size, .text = "(bad)" };
    struct annotated_instruction it = { address, text_with_name(listing, &code) };
    bool is_call = strstr(code.text, "call") != NULL;
    take_values(listing, address + (is_call ? code.length : 1), &it.values);
    g_array_append_val(listing->out, it);
    g_array_append_val(listing->targets, code.target);
    uint64_t next = address + code.length;
    return listing->next < listing->counted->len
               ? MIN(next, instruction_at(listing->counted, listing->next)->address)
               : next;
}

static void list_code(struct listing *listing)
{
    struct function_range range = { 0 };
    uint64_t address = listing->entry;
    for (;;) {
        bool has_more = listing->next < listing->counted->len;
        uint64_t counted =
            has_more ? instruction_at(listing->counted, listing->next)->address : UINT64_MAX;
        if (address >= range.end || counted < address) {
            bool is_within = counted >= address &&
                             binary_find_function(listing->binary, address, &range) &&
                             range.start == listing->entry && range.end > address;
            if (!is_within && (!has_more || counted == UINT64_MAX))
                return;
            if (!is_within) {
                address = counted;
                if (!binary_find_function(listing->binary, address, &range) || range.end <= address)
                    range.end = address + 1;
            }
        }
        address = list_one(listing, address, range.end);
    }
}

static void mark_targets(GArray *instructions, const GArray *targets)
{
    for (guint i = 0; i < targets->len; i++) {
        struct annotated_instruction key = { g_array_index(targets, uint64_t, i) };
        struct annotated_instruction *target =
            key.address
                ? bsearch(&key, instructions->data, instructions->len, sizeof(key), by_address)
                : NULL;
        if (target)
            target->is_target = true;
    }
}

void annotation_add_code(struct annotations *all, struct annotation *annotation)
{
    uint32_t module = annotation->key.owner;
    const struct program_file *program = originals_program(&all->originals, module);
    GArray *instructions = annotation->instructions;
    g_array_sort(instructions, by_address);
    if (program->binary) {
        g_autoptr(GArray) out = g_array_new(false, false, sizeof(struct annotated_instruction));
        g_autoptr(GArray) targets = g_array_new(false, false, sizeof(uint64_t));
        list_code(&(struct listing){ all->columns, program->binary, annotation->key.number,
                                     instructions, 0, out, targets });
        g_array_set_size(instructions, 0);
        g_array_append_vals(instructions, out->data, out->len);
        mark_targets(instructions, targets);
    }
    if (program->notice)
        names_add(&annotation->notices, program->notice);
    for (guint i = 0; i < instructions->len; i++) {
        struct annotated_instruction *it = instruction_at(instructions, i);
        struct span stored;
        struct source_line read;
        if (result_find_line(all->originals.result, module, it->address, &stored)) {
            it->file = stored.name;
            it->line = stored.number;
        } else if (program->binary && !result_module(all->originals.result, module)->debug_file &&
                   binary_find_line(program->binary, it->address, &read)) {
            it->file = read.file;
            it->line = read.line;
        }
    }
}
