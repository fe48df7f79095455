#include "store/result.h"

#include "base/containers.h"
#include "store/admission.h"
#include "store/blobs.h"
#include "store/schema.h"
#include "symbols/binary.h"

#include <math.h>

/* Reads one row's columns from left to right. */
struct cursor {
    struct result *result;
    sqlite3_stmt *query;
    int column;
    int64_t bytes_read; /* in the whole table */
    bool failed;
};

/* Rows that share their pages would let a small file fill the memory. */
static void count_bytes(struct cursor *row, int64_t count)
{
    row->bytes_read += count;
    row->failed |= row->bytes_read > row->result->size;
}

static int64_t take_integer(struct cursor *row)
{
    row->failed |= sqlite3_column_type(row->query, row->column) != SQLITE_INTEGER;
    return sqlite3_column_int64(row->query, row->column++);
}

static uint32_t take_below(struct cursor *row, uint32_t limit)
{
    uint64_t number = take_integer(row);
    row->failed |= number >= limit;
    return number < limit ? number : 0;
}

static long double take_number(struct cursor *row)
{
    int column = row->column++, type = sqlite3_column_type(row->query, column);
    if (type == SQLITE_INTEGER)
        return sqlite3_column_int64(row->query, column);
    double number = type == SQLITE_FLOAT ? sqlite3_column_double(row->query, column) : NAN;
    row->failed |= type != SQLITE_NULL && !isfinite(number);
    return number;
}

static void *keep(struct cursor *row, void *allocation)
{
    g_ptr_array_add(row->result->allocations, allocation);
    return allocation;
}

static const char *take_text_or(struct cursor *row, const char *otherwise)
{
    const char *text = (const char *)sqlite3_column_text(row->query, row->column);
    count_bytes(row, sqlite3_column_bytes(row->query, row->column++));
    return text ? keep(row, g_strdup(text)) : otherwise;
}

static const char *take_text(struct cursor *row)
{
    const char *text = take_text_or(row, NULL);
    row->failed |= !text;
    return text ? text : "";
}

static const char *const *take_list(struct cursor *row)
{
    const uint8_t *bytes = sqlite3_column_blob(row->query, row->column);
    int size = sqlite3_column_bytes(row->query, row->column++);
    count_bytes(row, size);
    struct unpacker in = { bytes, bytes ? bytes + size : NULL };
    GPtrArray *list = g_ptr_array_new();
    while (in.at != in.end)
        g_ptr_array_add(list, keep(row, g_strdup(unpack_string(&in))));
    g_ptr_array_add(list, NULL);
    row->failed |= in.failed;
    return keep(row, g_ptr_array_free(list, false));
}

static struct provenance take_provenance(struct cursor *row)
{
    struct provenance provenance = { .origin = take_below(row, ORIGIN_COUNT) };
    bool needs_reason = provenance.origin == ORIGIN_UNAVAILABLE;
    provenance.note = take_text_or(row, needs_reason ? "it was not measured" : NULL);
    provenance.running_percent = (double)take_number(row);
    provenance.samples = take_integer(row);
    row->failed |= isnan(provenance.running_percent);
    return provenance;
}

static void read_run(struct result *result, struct cursor *row)
{
    struct run run = { .measurement = take_text(row) };
    run.command = take_list(row);
    run.source = take_text(row);
    run.host = take_text_or(row, "");
    run.processor = take_text_or(row, "");
    run.started = take_integer(row);
    run.rank = (int32_t)take_integer(row);
    run.exit_status = (int32_t)take_integer(row);
    run.cut_short = take_below(row, 2);
    g_array_append_val(result->runs, run);
}

static void read_named_text(GArray *texts, struct cursor *row)
{
    struct stored_text text = { .name = take_text(row) };
    text.text = take_text_or(row, "");
    g_array_append_val(texts, text);
}

static void read_setting(struct result *result, struct cursor *row)
{
    read_named_text(result->settings, row);
    row->failed |= result->settings->len > RESULT_MAX_SETTINGS;
}

static void read_definitions(struct result *result, struct cursor *row)
{
    read_named_text(result->definitions, row);
}

static void read_finding(struct result *result, struct cursor *row)
{
    struct finding finding = { .id = take_text(row) };
    finding.severity = take_below(row, SEVERITY_ERROR + 1);
    finding.text = take_text(row);
    g_array_append_val(result->findings, finding);
}

static void read_event(struct result *result, struct cursor *row)
{
    struct event_count event = { .name = take_text(row) };
    event.value = take_number(row);
    event.provenance = take_provenance(row);
    g_array_append_val(result->events, event);
    row->failed |= result->events->len > RESULT_MAX_EVENTS;
}

static void read_quantity(struct result *result, struct cursor *row)
{
    struct stored_quantity quantity = { .name = take_text(row) };
    quantity.total = take_number(row);
    quantity.provenance = take_provenance(row);
    quantity.has_values = take_below(row, 2);
    quantity.value_provenance = take_provenance(row);
    row->failed |= !isnan(quantity.total) == (quantity.provenance.origin == ORIGIN_UNAVAILABLE);
    row->failed |= result->quantities->len > RESULT_MAX_QUANTITIES;
    g_array_append_val(result->quantities, quantity);
}

static void read_run_total(struct result *result, struct cursor *row)
{
    struct run_total total = { .run = take_below(row, result->runs->len) };
    total.kind = take_below(row, TOTAL_OF_EVENT + 1);
    total.name = take_text(row);
    total.value = take_number(row);
    row->failed |= !isfinite(total.value);
    g_array_append_val(result->run_totals, total);
}

static void read_process(struct result *result, struct cursor *row)
{
    struct process process = { .run = take_below(row, result->runs->len) };
    process.parent = take_below(row, result->processes->len);
    process.pid = (int32_t)take_integer(row);
    process.name = take_text_or(row, "[unknown]");
    process.command = take_list(row);
    process.state = take_below(row, PROCESS_RUNNING + 1);
    process.wait_status = (int32_t)take_integer(row);
    process.unmeasured = take_text_or(row, NULL);
    g_array_append_val(result->processes, process);
}

static void read_thread(struct result *result, struct cursor *row)
{
    struct thread thread = { .process = take_below(row, result->processes->len) };
    thread.tid = (int32_t)take_integer(row);
    thread.name = take_text_or(row, NULL);
    g_array_append_val(result->threads, thread);
}

static void read_module(struct result *result, struct cursor *row)
{
    struct stored_module module = { .module.path = take_text(row) };
    module.module.build_id = take_text_or(row, NULL);
    module.name = keep(row, g_path_get_basename(module.module.path));
    g_array_append_val(result->modules, module);
}

static void read_file(struct result *result, struct cursor *row)
{
    struct fingerprint file = { take_text(row) };
    file.size = take_integer(row);
    file.checksum = take_integer(row);
    file.is_newer = take_integer(row);
    g_array_append_val(result->fingerprints, file);
}

static void read_label(struct result *result, struct cursor *row)
{
    struct label label = { .kind = take_below(row, LABEL_KIND_COUNT) };
    label.parent = take_below(row, result->labels->len);
    label.name = take_text_or(row, NULL);
    label.module = take_below(row, result->modules->len);
    label.address = take_integer(row);
    label.size = take_integer(row);
    label.facts = take_list(row);
    g_array_append_val(result->labels, label);
}

static void read_blob_row(struct result *result, struct cursor *row)
{
    int64_t kind = take_integer(row);
    uint32_t module = take_below(row, result->modules->len);
    count_bytes(row, take_integer(row));
    row->failed |= !blobs_take(result, sqlite3_column_int64(row->query, 0), kind, module);
}

static void (*const readers[TABLE_COUNT])(struct result *, struct cursor *) = {
    [TABLE_RUNS] = read_run,
    [TABLE_SETTINGS] = read_setting,
    [TABLE_DEFINITIONS] = read_definitions,
    [TABLE_FINDINGS] = read_finding,
    [TABLE_EVENTS] = read_event,
    [TABLE_QUANTITIES] = read_quantity,
    [TABLE_RUN_TOTALS] = read_run_total,
    [TABLE_PROCESSES] = read_process,
    [TABLE_THREADS] = read_thread,
    [TABLE_MODULES] = read_module,
    [TABLE_FILES] = read_file,
    [TABLE_LABELS] = read_label,
    [TABLE_BLOBS] = read_blob_row,
};

struct error *result_damaged(const struct result *result, const char *what)
{
    if (result->database.error_number)
        return error_from_errno(result->database.error_number, "check the disk that holds it",
                                "cannot read %s", result->path);
    return error_create("copy it again from where it came, or repeat the measurement",
                        "%s is damaged: %s", result->path, what);
}

static struct error *read_table(struct result *result, enum table table)
{
#define DESCRIBE_TABLE(identifier, name, columns) { name, columns },
    static const struct {
        const char *name, *columns;
    } tables[] = { RESULT_TABLES(DESCRIBE_TABLE) };
    const char *columns = table == TABLE_BLOBS
                              ? "kind, module, iif(typeof(bytes) = 'blob', length(bytes), NULL)"
                              : tables[table].columns;
    g_autofree char *sql = g_strdup_printf("SELECT rowid, %s FROM %s NOT INDEXED ORDER BY rowid",
                                           columns, tables[table].name);

    struct cursor row = { .result = result };
    int status = sqlite3_prepare_v2(result->database.handle, sql, -1, &row.query, NULL);
    for (int64_t number = 1; row.query && !row.failed; number++) {
        status = sqlite3_step(row.query);
        if (status != SQLITE_ROW)
            break;
        row.column = 0;
        row.failed = take_integer(&row) != number;
        readers[table](result, &row);
    }
    sqlite3_finalize(row.query);
    database_note(&result->database, status);
    if (status == SQLITE_DONE)
        return NULL;
    g_autofree char *what = g_strdup_printf("its %s cannot be read", tables[table].name);
    return result_damaged(result, what);
}

static void clear_module(void *element)
{
    struct stored_module *module = element;
    g_clear_pointer(&module->functions, g_array_unref);
    g_clear_pointer(&module->lines, g_array_unref);
    g_clear_pointer(&module->functions_by_symbol, g_hash_table_destroy);
    binary_close(module->debug_file);
    g_free(module->recent_lines);
    g_free(module->function_index.firsts);
    g_free(module->line_index.firsts);
}

static struct result *create(const char *path)
{
    struct result *result = g_new(struct result, 1);
    *result = (struct result){
        .path = g_strdup(path),
        .runs = numbered_array_create(sizeof(struct run)),
        .processes = numbered_array_create(sizeof(struct process)),
        .threads = numbered_array_create(sizeof(struct thread)),
        .modules = numbered_array_create(sizeof(struct stored_module)),
        .labels = numbered_array_create(sizeof(struct label)),
        .scopes = numbered_array_create(sizeof(struct scope)),
        .stacks = numbered_array_create(sizeof(struct stack_node)),
        .quantities = numbered_array_create(sizeof(struct stored_quantity)),
        .forms = numbered_array_create(sizeof(struct stored_form)),
        .settings = g_array_new(false, false, sizeof(struct stored_text)),
        .definitions = g_array_new(false, false, sizeof(struct stored_text)),
        .findings = g_array_new(false, false, sizeof(struct finding)),
        .events = g_array_new(false, false, sizeof(struct event_count)),
        .run_totals = g_array_new(false, false, sizeof(struct run_total)),
        .fingerprints = g_array_new(false, false, sizeof(struct fingerprint)),
        .weights = g_array_new(false, false, sizeof(struct weight)),
        .database.descriptor = -1,
        .value_blobs = g_array_new(false, false, sizeof(int64_t)),
        .allocations = g_ptr_array_new_with_free_func(g_free),
    };
    g_array_set_clear_func(result->modules, clear_module);
    return result;
}

/* Each run labels its own data objects and locks. Those that agree are one thing to a user. */
static void unite_labels(struct result *result)
{
    g_autoptr(GHashTable) firsts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree uint32_t *united = g_new0(uint32_t, result->labels->len);
    for (guint number = 1; number < result->labels->len; number++) {
        const struct label *label = result_label(result, number);
        char *key =
            g_strdup_printf("%d %u %u %" G_GUINT64_FORMAT " %s", label->kind, united[label->parent],
                            label->module, label->address, label->name ?: "");
        united[number] = GPOINTER_TO_UINT(g_hash_table_lookup(firsts, key)) ?: number;
        g_hash_table_insert(firsts, key, GUINT_TO_POINTER(united[number]));
    }
    for (guint number = 1; number < result->scopes->len; number++) {
        uint32_t *labels = g_array_index(result->scopes, struct scope, number).labels;
        for (int kind = 0; kind < LABEL_KIND_COUNT; kind++)
            labels[kind] = united[labels[kind]];
    }
}

struct error *result_open(const char *path, struct result **ret)
{
    SCOPED(result) struct result *result = create(path);
    TRY(admit_result(result));
    for (int table = 0; table < TABLE_COUNT; table++)
        TRY(read_table(result, table));
    if (result->runs->len < 2)
        return result_damaged(result, "it describes no run");
    if (result->run_totals->len)
        unite_labels(result);
    *ret = g_steal_pointer(&result);
    return NULL;
}

void result_close(struct result *result)
{
    if (!result)
        return;
    GArray *arrays[] = { result->runs,        result->processes,   result->threads,
                         result->modules,     result->labels,      result->scopes,
                         result->quantities,  result->forms,       result->settings,
                         result->definitions, result->findings,    result->events,
                         result->weights,     result->run_totals,  result->value_blobs,
                         result->stacks,      result->fingerprints };
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_array_unref(arrays[i]);
    g_ptr_array_unref(result->allocations);
    database_close(&result->database);
    release_descriptor(&result->database.descriptor);
    g_free(result->path);
    g_free(result);
}

uint32_t result_find_quantity(const struct result *result, const char *name)
{
    for (guint number = 1; number < result->quantities->len; number++) {
        if (g_str_equal(result_quantity(result, number)->name, name))
            return number;
    }
    return 0;
}

bool result_has_labels(const struct result *result, enum label_kind kind)
{
    for (guint number = 1; number < result->labels->len; number++) {
        if (result_label(result, number)->kind == kind)
            return true;
    }
    return false;
}

const char *label_fact(const struct label *label, const char *name)
{
    for (const char *const *fact = label->facts; fact && fact[0] && fact[1]; fact += 2) {
        if (g_str_equal(fact[0], name))
            return fact[1];
    }
    return NULL;
}

bool result_has_exit_status(const struct result *result)
{
    return !g_str_equal(result_run(result, 1)->source, "import") &&
           !result_find_setting(result, "attached");
}

const char *result_find_setting(const struct result *result, const char *name)
{
    for (guint i = 0; i < result->settings->len; i++) {
        const struct stored_text *setting = &g_array_index(result->settings, struct stored_text, i);
        if (g_str_equal(setting->name, name))
            return setting->text;
    }
    return NULL;
}
