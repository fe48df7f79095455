#include "store/blobs.h"

#include "store/schema.h"

#include <libdeflate.h>

/* Returns the bytes for g_free, and sets `ret` to read them or to have failed. */
static void *read_blob(struct result *result, int64_t row, struct unpacker *ret)
{
    sqlite3_stmt *query = NULL;
    uint8_t *bytes = NULL;
    *ret = (struct unpacker){ .failed = true };
    sqlite3_prepare_v2(result->database.handle, "SELECT checksum, bytes FROM blobs WHERE rowid = ?",
                       -1, &query, NULL);
    if (query && !sqlite3_bind_int64(query, 1, row) && sqlite3_step(query) == SQLITE_ROW) {
        const void *stored = sqlite3_column_blob(query, 1);
        size_t size = sqlite3_column_bytes(query, 1);
        bytes = size ? g_memdup2(stored, size) : g_malloc0(1);
        if ((int64_t)libdeflate_crc32(0, bytes, size) == sqlite3_column_int64(query, 0))
            *ret = (struct unpacker){ bytes, bytes + size };
    }
    database_note(&result->database, sqlite3_errcode(result->database.handle));
    sqlite3_finalize(query);
    return bytes;
}

static void unpack_forms(struct result *result, struct unpacker *in)
{
    while (in->at != in->end) {
        struct stored_form form = { .first_weight = result->weights->len };
        form.length = unpack_below(in, UINT8_MAX + 1);
        form.weight_count = unpack_below(in, result->quantities->len);
        for (uint32_t i = 0; i < form.weight_count; i++) {
            struct weight weight = { .quantity = unpack_below(in, result->quantities->len) };
            weight.amount = unpack_below(in, UINT32_MAX);
            g_array_append_val(result->weights, weight);
        }
        g_array_append_val(result->forms, form);
    }
}

static void unpack_scopes(struct result *result, struct unpacker *in)
{
    while (in->at != in->end) {
        struct scope scope = { .thread = unpack_below(in, result->threads->len) };
        scope.phase = unpack_below(in, PHASE_STARTUP + 1);
        for (uint32_t label; (label = unpack_below(in, result->labels->len));)
            scope.labels[result_label(result, label)->kind] = label;
        g_array_append_val(result->scopes, scope);
    }
}

static void unpack_stacks(struct result *result, struct unpacker *in)
{
    while (in->at != in->end) {
        uint32_t count = result->stacks->len;
        struct stack_node node = { .caller = count - 1 - unpack_below(in, count) };
        node.module = unpack_below(in, result->modules->len);
        node.address = unpack_number(in);
        g_array_append_val(result->stacks, node);
    }
}

bool blobs_read_spans(struct result *result, int64_t row, GArray **ret)
{
    struct unpacker in;
    g_ptr_array_add(result->allocations, read_blob(result, row, &in));
    g_clear_pointer(ret, g_array_unref);
    *ret = spans_unpack(&in);
    return !in.failed;
}

bool blobs_take(struct result *result, int64_t row, int64_t kind, uint32_t module)
{
    struct stored_module *owner = &g_array_index(result->modules, struct stored_module, module);
    switch (kind) {
    case BLOB_VALUES:
        g_array_append_val(result->value_blobs, row);
        return true;
    case BLOB_LINES:
        owner->lines_blob = row;
        return module != 0;
    case BLOB_FUNCTIONS:
        return module != 0 && blobs_read_spans(result, row, &owner->functions);
    case BLOB_FORMS:
    case BLOB_STACKS:
    case BLOB_SCOPES: {
        struct unpacker in;
        g_autofree G_GNUC_UNUSED void *bytes = read_blob(result, row, &in);
        (kind == BLOB_FORMS    ? unpack_forms
         : kind == BLOB_STACKS ? unpack_stacks
                               : unpack_scopes)(result, &in);
        return !in.failed;
    }
    default:
        return false;
    }
}

bool result_find_function(const struct result *result, uint32_t module, uint64_t address,
                          struct span *ret)
{
    struct stored_module *owner = &g_array_index(result->modules, struct stored_module, module);
    const struct span *span = spans_find(owner->functions, address, &owner->function_index);
    if (span)
        *ret = *span;
    return span != NULL;
}

/* Returns their length. Forms take one byte or two in no order, so those are told apart without a
 * branch, which halves the time of a scan. */
static inline uint64_t unpack_run(const struct result *result, struct unpacker *in, uint32_t *forms,
                                  size_t count)
{
    const struct stored_form *known = result_form(result, 0);
    uint32_t limit = result->forms->len;
    uint64_t length = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t form;
        if (in->end - in->at >= 2 && !(in->at[0] & in->at[1] & 0x80)) {
            uint32_t is_long = in->at[0] >> 7;
            form = (in->at[0] & 0x7f) | (in->at[1] << 7 & -is_long);
            in->at += 1 + is_long;
        } else {
            form = unpack_number(in);
        }
        forms[i] = form < limit ? form : unpack_fail(in);
        length += known[forms[i]].length;
    }
    return length;
}

/* False if it is damaged. */
static bool scan_blob(const struct result *result, struct unpacker bytes,
                      const struct value_visitor *visitor, void *context)
{
    struct unpacker *in = &bytes;
    struct place place = { 0 };
    uint32_t forms[MAX_RUN_LENGTH];
    while (in->at != in->end) {
        uint64_t head = unpack_number(in);
        uint64_t type = head % (1 << RECORD_TYPE_BITS), argument = head >> RECORD_TYPE_BITS;
        if (type == RECORD_CONTEXT && argument < result->scopes->len) {
            place.scope = argument;
            place.module = unpack_below(in, result->modules->len);
        } else if (type == RECORD_VALUE && argument < result->quantities->len) {
            place.address = unpack_step(in, place.address);
            uint64_t value = unpack_number(in);
            if (argument) /* quantity 0 is none, and has no name */
                visitor->value(context, place, argument, value);
        } else if (type == RECORD_STACK_VALUE && argument < result->quantities->len) {
            uint32_t stack = unpack_below(in, result->stacks->len);
            const struct stack_node *node = result_stack(result, stack);
            uint64_t value = unpack_number(in);
            if (argument)
                visitor->value(context,
                               (struct place){ place.scope, node->module, node->address, stack },
                               argument, value);
        } else if (type == RECORD_EXECUTIONS && argument <= MAX_RUN_LENGTH) {
            place.address = unpack_step(in, place.address);
            uint64_t executions = unpack_number(in);
            uint64_t length = unpack_run(result, in, forms, argument);
            if (visitor->executions)
                visitor->executions(context, place, executions, forms, argument);
            place.address += length;
        } else {
            unpack_fail(in);
        }
    }
    return !in->failed;
}

struct error *result_scan(struct result *result, const struct value_visitor *visitor, void *context)
{
    for (guint i = 0; i < result->value_blobs->len; i++) {
        struct unpacker in;
        g_autofree G_GNUC_UNUSED void *bytes =
            read_blob(result, g_array_index(result->value_blobs, int64_t, i), &in);
        if (!scan_blob(result, in, visitor, context))
            return result_damaged(result, "its values cannot be read");
    }
    return NULL;
}
