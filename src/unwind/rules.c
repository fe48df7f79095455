#include "unwind/rules.h"

#include "base/containers.h"
#include "symbols/frame_rules.h"
#include "symbols/go_table.h"

#include <dwarf.h>
#include <stdlib.h>

enum {
    RECENT_BITS = 13
};

struct unwinder {
    GHashTable *all;
    GHashTable *returning; /* by rules: whether their function does */
    GPtrArray *frames;     /* libdw lends an expression for the CFA only while its frame lives */
    const struct rules *recent[1 << RECENT_BITS];
};

static guint hash_rules(const void *pointer)
{
    const struct rules *rules = pointer;
    return hash_of_word(rules->address ^ (uintptr_t)rules->binary << 16);
}

static gboolean equal_rules(const void *first, const void *second)
{
    const struct rules *a = first, *b = second;
    return a->address == b->address && a->binary == b->binary;
}

struct unwinder *unwinder_create(void)
{
    struct unwinder *unwinder = g_new0(struct unwinder, 1);
    unwinder->all = g_hash_table_new_full(hash_rules, equal_rules, g_free, NULL);
    unwinder->returning = g_hash_table_new(NULL, NULL);
    unwinder->frames = g_ptr_array_new_with_free_func(free);
    return unwinder;
}

void unwinder_destroy(struct unwinder *unwinder)
{
    if (!unwinder)
        return;
    g_hash_table_destroy(unwinder->all);
    g_hash_table_destroy(unwinder->returning);
    g_ptr_array_unref(unwinder->frames);
    g_free(unwinder);
}

/* False if the register is unchanged or undefined. */
static bool read_saving(Dwarf_Frame *frame, int number, struct saved_register *ret,
                        bool *is_undefined)
{
    Dwarf_Op simple[3], *ops = NULL;
    size_t count = 0;
    bool failed = dwarf_frame_register(frame, number, simple, &ops, &count) != 0;
    *is_undefined = !failed && !count && ops;
    if (failed || !count)
        return false;
    if (ops != simple) {
        *ret = (struct saved_register){ number, SAVED_BY_EXPRESSION, (int32_t)count, ops };
    } else if (ops[0].atom == DW_OP_regx) {
        *ret = (struct saved_register){ number, SAVED_IN_REGISTER, (int32_t)ops[0].number };
    } else {
        bool has_offset = count > 1 && ops[1].atom == DW_OP_plus_uconst;
        bool is_value = ops[count - 1].atom == DW_OP_stack_value;
        *ret = (struct saved_register){ number, is_value ? SAVED_AS_OFFSET : SAVED_AT_OFFSET,
                                        has_offset ? (int32_t)ops[1].number : 0 };
    }
    return true;
}

static bool read_rules(const struct machine *machine, Dwarf_Frame *frame, struct rules *rules)
{
    Dwarf_Op *cfa = NULL;
    size_t count = 0;
    int column = dwarf_frame_info(frame, NULL, NULL, &rules->is_signal_frame);
    if (column < 0 || column >= REGISTER_COUNT || dwarf_frame_cfa(frame, &cfa, &count) || !count)
        return false;
    rules->return_column = column;
    if (count == 1 && cfa->atom == DW_OP_bregx) {
        rules->cfa_register = MIN(cfa->number, REGISTER_COUNT);
        rules->cfa_offset = (int32_t)cfa->number2;
    } else {
        rules->cfa_expression = (struct rule_expression){ cfa, count };
    }
    uint64_t wanted = rules->is_signal_frame ? (UINT64_C(2) << machine->pc) - 1
                                             : machine->preserved | UINT64_C(1) << machine->sp;
    for (wanted |= UINT64_C(1) << column; wanted; wanted &= wanted - 1) {
        int number = __builtin_ctzll(wanted);
        bool is_undefined;
        struct saved_register *saved = &rules->saved[rules->saved_count];
        if (read_saving(frame, number, saved, &is_undefined))
            rules->saved_count += number != machine->sp || saved->how != SAVED_AS_OFFSET;
        rules->is_outermost |= number == column && is_undefined;
    }
    return true;
}

static bool is_entry_point(struct binary *binary, uint64_t address)
{
    struct function_range function;
    return binary_is_entry_code(binary, address) &&
           (!binary_find_function(binary, address, &function) || !function.symbol ||
            !binary_is_entry_code(binary, function.start - 1));
}

/* Go's runtime marks neither where its stacks begin, nor where it changes to another one. */
static void add_go_rules(const struct machine *machine, struct binary *binary, struct rules *rules)
{
    static const char *const outermost[] = { "runtime.goexit", "runtime.mstart", "runtime.rt0_go",
                                             "runtime.mcall", NULL };
    static const char *const switching[] = { "runtime.systemstack", "runtime.morestack",
                                             "runtime.asmcgocall", "runtime.nanotime1", NULL };
    struct go_function function;
    int32_t size;
    if (!go_function_find(binary, rules->address, &function))
        return;
    if (g_strv_contains(outermost, function.name)) {
        rules->exist = rules->is_outermost = true;
    } else if (g_strv_contains(switching, function.name)) {
        *rules =
            (struct rules){ binary, rules->address, .exist = true, .cfa_register = REGISTER_COUNT };
    } else if (!rules->exist && machine == &machine_x86_64 &&
               go_frame_size(binary, &function, rules->address, &size)) {
        *rules = (struct rules){ binary,
                                 rules->address,
                                 .exist = true,
                                 .return_column = machine->pc,
                                 .cfa_register = machine->sp,
                                 .cfa_offset = size + 8,
                                 .saved_count = 1 };
        rules->saved[0] = (struct saved_register){ machine->pc, SAVED_AT_OFFSET, -8 };
    }
}

static struct rules *compile(struct unwinder *unwinder, const struct machine *machine,
                             struct binary *binary, uint64_t address)
{
    struct rules *rules = g_alloca(sizeof(*rules) + REGISTER_COUNT * sizeof(rules->saved[0]));
    *rules = (struct rules){ binary, address };
    Dwarf_Frame *frame = binary_frame_rules(binary, address);
    rules->exist = frame && read_rules(machine, frame, rules);
    if (rules->cfa_expression.count)
        g_ptr_array_add(unwinder->frames, frame);
    else
        free(frame);
    add_go_rules(machine, binary, rules);
    /* The loader's entry point has no rules, or the default ones. */
    if (!rules->exist && is_entry_point(binary, address))
        rules->exist = rules->is_outermost = true;
    rules->lacks_frame_pointer =
        !rules->exist && machine == &machine_x86_64 && frame_pointer_is_unset(binary, address);
    return g_memdup2(rules, sizeof(*rules) + rules->saved_count * sizeof(rules->saved[0]));
}

const struct rules *rules_find(struct unwinder *unwinder, const struct machine *machine,
                               struct binary *binary, uint64_t address)
{
    struct rules key = { binary, address };
    const struct rules **recent = &unwinder->recent[hash_rules(&key) >> (32 - RECENT_BITS)];
    if (*recent && equal_rules(*recent, &key))
        return *recent;
    struct rules *rules = g_hash_table_lookup(unwinder->all, &key);
    if (!rules) {
        rules = compile(unwinder, machine, binary, address);
        g_hash_table_add(unwinder->all, rules);
    }
    return *recent = rules;
}

bool rules_expect_caller(struct unwinder *unwinder, const struct rules *rules,
                         struct binary *binary)
{
    void *returns;
    if (!g_hash_table_lookup_extended(unwinder->returning, rules, NULL, &returns)) {
        returns = binary_function_returns(binary, rules->address) ? unwinder : NULL;
        g_hash_table_insert(unwinder->returning, (void *)rules, returns);
    }
    return returns;
}
