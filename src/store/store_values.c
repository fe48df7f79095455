/* The part of store.h that packs values and stacks. */
#include "store/store_private.h"

#include "base/containers.h"
#include "store/packing.h"

enum {
    VALUE_BLOB_SIZE = 1 << 17
};

uint32_t store_scope(struct store *store, const struct scope *scope)
{
    GString *record = g_string_new(NULL);
    pack_number(record, scope->thread);
    pack_number(record, scope->phase);
    for (int kind = 0; kind < LABEL_KIND_COUNT; kind++) {
        if (scope->labels[kind])
            pack_number(record, scope->labels[kind]);
    }
    pack_number(record, 0);
    return record_set_add(&store->scope_set, record);
}

uint32_t store_form(struct store *store, uint8_t length, const struct weight *weights,
                    size_t weight_count)
{
    GString *record = g_string_new(NULL);
    pack_number(record, length);
    pack_number(record, weight_count);
    for (size_t i = 0; i < weight_count; i++) {
        pack_number(record, weights[i].quantity);
        pack_number(record, weights[i].amount);
    }
    uint32_t number = record_set_add(&store->form_set, record);
    if (number == store->forms->len) {
        struct form form = { 0, length, store->weights->len, weight_count };
        g_array_append_val(store->forms, form);
        g_array_append_vals(store->weights, weights, weight_count);
    }
    return number;
}

static void flush_values(struct store *store)
{
    if (store->values->len)
        tables_insert_blob(&store->tables, BLOB_VALUES, 0, store->values);
    g_string_truncate(store->values, 0);
    store->scope = store->module = 0;
    store->address = 0;
}

static void begin_record(struct store *store, enum record_type type, uint64_t argument,
                         uint32_t scope, uint32_t module, uint64_t address)
{
    if (store->values->len >= VALUE_BLOB_SIZE)
        flush_values(store);
    if (scope != store->scope || module != store->module) {
        pack_number(store->values, (uint64_t)scope << RECORD_TYPE_BITS | RECORD_CONTEXT);
        pack_number(store->values, module);
        store->scope = scope;
        store->module = module;
    }
    pack_number(store->values, argument << RECORD_TYPE_BITS | type);
    if (type == RECORD_STACK_VALUE)
        return;
    pack_step(store->values, store->address, address);
    store->address = address;
}

uint32_t store_divert(struct store *store, uint64_t *sums)
{
    store->diverted = sums;
    return store->quantities->len - 1;
}

static void divert_executions(struct store *store, uint64_t executions, const uint32_t *forms,
                              size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct form *form = &g_array_index(store->forms, struct form, forms[i]);
        for (uint32_t j = 0; j < form->weight_count; j++) {
            struct weight weight =
                g_array_index(store->weights, struct weight, form->first_weight + j);
            store->diverted[weight.quantity] += executions * weight.amount;
        }
    }
}

void store_add_executions(struct store *store, uint32_t scope, uint32_t module, uint64_t address,
                          uint64_t executions, const uint32_t *forms, size_t count)
{
    if (store->diverted) {
        divert_executions(store, executions, forms, count);
        return;
    }
    struct address_set *addresses = &code_of(store, module)->addresses;
    while (executions && count) {
        size_t length = MIN(count, MAX_RUN_LENGTH);
        begin_record(store, RECORD_EXECUTIONS, length, scope, module, address);
        uint8_t *at = pack_number_at(pack_reserve(store->values, length + 1), executions);
        for (size_t i = 0; i < length; i++) {
            struct form *form = &g_array_index(store->forms, struct form, forms[i]);
            at = pack_number_at(at, forms[i]);
            form->executions += executions;
            address_set_add(addresses, address);
            address += form->length;
        }
        pack_up_to(store->values, at);
        store->address = address;
        forms += length;
        count -= length;
    }
}

void store_add_value(struct store *store, uint32_t scope, uint32_t module, uint64_t address,
                     uint32_t quantity, uint64_t value)
{
    if (store->diverted)
        store->diverted[quantity] += value;
    quantity_of(store, quantity)->has_values = true;
    if (!value || store->diverted)
        return;
    begin_record(store, RECORD_VALUE, quantity, scope, module, address);
    pack_number(store->values, value);
    address_set_add(&code_of(store, module)->addresses, address);
    quantity_of(store, quantity)->sum += value;
}

void store_add_flag(struct store *store, uint32_t module, uint64_t address, uint32_t quantity)
{
    struct code *code = code_of(store, module);
    if (!code->flags) {
        code->flags = numbered_array_create(sizeof(struct address_set));
        g_array_set_clear_func(code->flags, (GDestroyNotify)address_set_clear);
    }
    if (quantity >= code->flags->len)
        g_array_set_size(code->flags, quantity + 1);
    struct address_set *raised = &g_array_index(code->flags, struct address_set, quantity);
    quantity_of(store, quantity)->is_flag = true;
    if (address_set_has(raised, address))
        return;
    address_set_add(raised, address);
    store_add_value(store, 0, module, address, quantity, 1);
}

/* ---- Stacks. ---- */

uint32_t store_frame(struct store *store, uint32_t caller, struct stack_frame frame)
{
    return stack_tree_add(&store->stacks, caller, frame);
}

uint32_t store_stack(struct store *store, const struct stack_frame *frames, size_t count,
                     bool is_cut)
{
    uint32_t stack =
        is_cut ? store_frame(store, 0, (struct stack_frame){ 0, CUT_STACK_ADDRESS }) : 0;
    while (count)
        stack = store_frame(store, stack, frames[--count]);
    return stack;
}

void store_add_stack_value(struct store *store, uint32_t scope, uint32_t stack, uint32_t quantity,
                           uint64_t value)
{
    if (!value)
        return;
    begin_record(store, RECORD_STACK_VALUE, quantity, scope, 0, 0);
    pack_number(store->values, stack);
    pack_number(store->values, value);
    quantity_of(store, quantity)->sum += value;
    quantity_of(store, quantity)->has_values = true;
}

static void write_stacks(struct store *store)
{
    g_autoptr(GString) bytes = g_string_new(NULL);
    for (uint32_t number = 1; number <= store->stacks.count; number++) {
        const struct stack_node *node = stack_tree_node(&store->stacks, number);
        pack_number(bytes, number - 1 - node->caller);
        pack_number(bytes, node->module);
        pack_number(bytes, node->address);
        address_set_add(&code_of(store, node->module)->addresses, node->address);
        code_of(store, node->module)->is_on_stacks = true;
        if (bytes->len >= VALUE_BLOB_SIZE || number == store->stacks.count) {
            tables_insert_blob(&store->tables, BLOB_STACKS, 0, bytes);
            g_string_truncate(bytes, 0);
        }
    }
    stack_tree_clear(&store->stacks);
}

void store_write_values(struct store *store)
{
    flush_values(store);
    write_stacks(store);
    tables_insert_blob(&store->tables, BLOB_FORMS, 0, store->form_set.bytes);
    tables_insert_blob(&store->tables, BLOB_SCOPES, 0, store->scope_set.bytes);
}
