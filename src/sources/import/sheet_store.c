/* From a sheet to a result: its events, and for each slice the quantities that they give. */
#include "sources/import/sheet_routes.h"
#include "sources/import/strays.h"
#include "store/lifecycle.h"

#include <math.h>
#include <sys/stat.h>

enum {
    MAX_EVENT_COLUMN_VALUES = 1 << 24
};

static void free_column(void *element)
{
    struct column *column = element;
    g_free(column->name);
    g_free(column->note);
    g_free(column);
}

/* ---- Values. ---- */

static void evaluate_slice(struct writer *writer, const struct sheet_slice *slice,
                           const GArray *routes)
{
    const struct sheet *sheet = writer->sheet;
    for (guint i = 0; i < sheet->events->len; i++)
        writer->counts[i].value = NAN;
    for (guint i = 0; i < slice->cell_count; i++) {
        const struct sheet_cell *cell = SHEET_AT(sheet, cell, slice->first_cell + i);
        if (cell->state == READING_COUNTED)
            writer->counts[cell->event] =
                (struct scaled_count){ cell->value, cell->running_percent };
    }
    for (guint i = 0; i < writer->columns->len; i++)
        ((struct column *)writer->columns->pdata[i])->value = NAN;
    for (guint i = 0; i < routes->len; i++) {
        const struct route *route = &g_array_index(routes, struct route, i);
        struct scaled_count estimate = meaning_evaluate(
            &route->meaning, writer->counts, SHEET_AT(sheet, run, slice->run)->is_system_wide);
        long double value = roundl(estimate.value * route->scale);
        if (!isnan(route->column->value) || !(fabsl(value) < 0x1p63L))
            continue;
        route->column->value = value;
        if (slice->kind != SLICE_NESTED_REGION)
            sheet_cell_add(
                &route->column->sum,
                &(struct sheet_cell){ value, estimate.running_percent, .state = READING_COUNTED });
    }
}

static void write_values(struct writer *writer, uint32_t scope)
{
    for (guint i = 0; i < writer->columns->len; i++) {
        struct column *column = writer->columns->pdata[i];
        if (!isnan(column->value)) {
            column->has_values |= column->value != 0;
            store_add_value(writer->store, scope, 0, 0, column->number, (int64_t)column->value);
            continue;
        }
        if (!column->gaps) {
            g_autofree char *name = g_strconcat(column->name, GAPS_SUFFIX, NULL);
            column->gaps =
                store_quantity(writer->store, name, &(struct provenance){ ORIGIN_EXACT });
        }
        store_add_value(writer->store, scope, 0, 0, column->gaps, 1);
    }
}

static uint32_t scope_of(struct writer *writer, const struct sheet_slice *slice, uint32_t thread,
                         GHashTable *regions, uint64_t offset)
{
    /* A nested region belongs to no thread, so that only rows by region have it. */
    struct scope scope = { slice->kind == SLICE_NESTED_REGION ? 0 : thread };
    if (slice->kind == SLICE_INTERVAL) {
        scope.labels[LABEL_INTERVAL] = store_add_label(
            writer->store, &(struct label){ LABEL_INTERVAL, .address = offset + slice->start,
                                            .size = slice->end - slice->start });
    } else if (slice->region) {
        uint32_t label =
            GPOINTER_TO_UINT(g_hash_table_lookup(regions, slice->region))
                ?: store_add_label(writer->store,
                                   &(struct label){ LABEL_REGION, .name = slice->region });
        g_hash_table_insert(regions, (void *)slice->region, GUINT_TO_POINTER(label));
        scope.labels[LABEL_REGION] = label;
    }
    return store_scope(writer->store, &scope);
}

/* Returns its one thread. */
static uint32_t write_run(struct writer *writer, const struct sheet_run *run, int64_t started)
{
    const struct sheet *sheet = writer->sheet;
    /* perf joins the arguments with spaces, so that is all that can be known of them. */
    g_auto(GStrv) command = g_strsplit(run->command ?: "", " ", -1);
    g_autofree char *name = *command ? g_path_get_basename(*command) : g_strdup("[unknown]");
    uint32_t process = store_add_process(
        writer->store, &(struct process){ .name = name, .command = (const char *const *)command });
    store_end_run(writer->store, &(struct run){ "import", (const char *const *)command, "import",
                                                .processor = sheet->processor_names[1]
                                                                 ?: sheet->processor_names[0],
                                                .started = started, .rank = -1 });
    return store_add_thread(writer->store, &(struct thread){ process });
}

static void write_slices(struct writer *writer, const GArray *const *routes, int64_t started)
{
    const struct sheet *sheet = writer->sheet;
    g_autoptr(GHashTable) regions = g_hash_table_new(NULL, NULL);
    uint32_t thread = 0;
    uint64_t offset = 0, end = 0; /* the intervals of a run follow those of the one before */
    for (guint i = 0; i < sheet->slices->len; i++) {
        const struct sheet_slice *slice = SHEET_AT(sheet, slice, i);
        if (i == 0 || slice->run != slice[-1].run) {
            thread = write_run(writer, SHEET_AT(sheet, run, slice->run), started);
            offset = end;
        }
        end = offset + slice->end;
        evaluate_slice(writer, slice, routes[i]);
        write_values(writer, scope_of(writer, slice, thread, regions, offset));
    }
}

/* ---- Totals. ---- */

static struct provenance provenance_of(const struct sheet_cell *sum, enum origin origin,
                                       const char *note)
{
    if (sum->state != READING_COUNTED)
        return (struct provenance){
            ORIGIN_UNAVAILABLE,
            sum->state == READING_UNCOUNTED
                ? "not counted: it got no counter, or the program never ran on that core"
                : "not supported by the machine that recorded it"
        };
    /* perf prints two decimals, so the shares of a hybrid's cores may miss 100 by a little. */
    bool is_scaled = origin == ORIGIN_HARDWARE && sum->running_percent < 99.985;
    return (struct provenance){ is_scaled ? ORIGIN_SCALED : origin, note && *note ? note : NULL,
                                is_scaled ? round(sum->running_percent * 100) / 100 : 0 };
}

static void write_events(struct writer *writer)
{
    for (guint i = 0; i < writer->sheet->events->len; i++) {
        const struct sheet_event *event = SHEET_AT(writer->sheet, event, i);
        const struct sheet_cell *sum = &writer->sums[i];
        if (event->is_quantity)
            continue;
        g_autoptr(GString) note = g_string_new(NULL);
        if (event->unit)
            g_string_printf(note, "in %s", event->unit);
        note_add_clause(note, event->has_copies ? "the mean of several counters" : NULL);
        enum origin origin = event_origin(interpreter_event(writer->interpreter, event->name));
        store_add_event(writer->store,
                        &(struct event_count){ event->name,
                                               sum->state == READING_COUNTED ? sum->value : NAN,
                                               provenance_of(sum, origin, note->str) });
    }
}

static void write_totals(struct writer *writer)
{
    for (guint i = 0; i < writer->columns->len; i++) {
        const struct column *column = writer->columns->pdata[i];
        g_autoptr(GString) note = g_string_new(column->note);
        note_add_clause(note, column->origin == ORIGIN_OS ? NULL : writer->sheet->caveat);
        struct provenance provenance = provenance_of(&column->sum, column->origin, note->str);
        store_quantity(writer->store, column->name, &provenance);
        if (column->sum.value || column->has_values)
            store_set_total(writer->store, column->number, column->sum.value, &provenance);
    }
}

/* Quantities that the file would give, had all its events been counted. */
static void write_missing(struct writer *writer)
{
    guint count = writer->sheet->events->len;
    g_autofree const struct named_event **events = g_new0(const struct named_event *, count);
    bool has_missing = false;
    for (guint i = 0; i < count; i++) {
        const struct sheet_event *event = SHEET_AT(writer->sheet, event, i);
        events[i] = event->is_quantity ? NULL : interpreter_event(writer->interpreter, event->name);
        has_missing |= writer->sums[i].state != READING_COUNTED;
    }
    g_autoptr(GArray) meanings = meanings_find(events, has_missing ? count : 0);
    for (guint i = 0; i < meanings->len; i++) {
        const struct meaning *meaning = &g_array_index(meanings, struct meaning, i);
        for (unsigned j = 0; j < meaning->parts[0].input_count; j++) {
            const struct sheet_cell *sum = &writer->sums[meaning->parts[0].inputs[j]];
            struct provenance reason = provenance_of(sum, ORIGIN_HARDWARE, NULL);
            if (sum->state != READING_COUNTED &&
                !store_has_quantity(writer->store, meaning->quantity))
                store_quantity(writer->store, meaning->quantity, &reason);
        }
    }
}

static void write_settings(struct writer *writer, const struct import *import)
{
    const struct sheet *sheet = writer->sheet;
    const struct processor *processor = writer->interpreter->processor;
    store_set_setting(writer->store, "imported_from", sheet->tool);
    if (import->cpu || processor->is_known)
        store_set_setting(writer->store, "cpu", import->cpu ?: processor->name);
    if (sheet->includes_kernel)
        store_set_setting(writer->store, "default_scope", "user and kernel");
    if (SHEET_AT(sheet, run, 0)->is_system_wide)
        store_set_setting(writer->store, "scope", "whole system");
    g_autofree char *repeats = g_strdup_printf("%u runs", sheet->repeats);
    if (sheet->repeats)
        store_set_setting(writer->store, "mean_of", repeats);
    if (sheet->stride > 1)
        store_add_finding(
            writer->store, "intervals-joined", SEVERITY_NOTE,
            "The log is long, so each interval here is up to %u of its own. The totals "
            "are whole. For finer rows, import a part of it.",
            sheet->stride);
}

static bool is_known_event(struct sheet *sheet, struct interpreter *interpreter, const char *word)
{
    const struct named_event *named = interpreter_event(interpreter, word);
    int fault = named->refusal ? named->refusal->number : 0;
    return sheet_find(sheet, word) || fault == EVENT_ELSEWHERE || fault == EVENT_NEEDS_CPU ||
           (!named->refusal && !named->is_raw);
}

static struct error *judge_suspects(struct sheet *sheet, struct interpreter *interpreter,
                                    const char *file, struct store *store)
{
    for (guint i = 0, warned_line = 0; i < sheet->suspects->len; i++) {
        const struct sheet_suspect *it = SHEET_AT(sheet, suspect, i);
        if (it->line == (int)warned_line || !is_known_event(sheet, interpreter, it->word))
            continue;
        if (it->is_in_table)
            return error_at(file, it->line, unreadable_count(it->word));
        warned_line = it->line;
        store_add_finding(store, "line-skipped", SEVERITY_WARNING,
                          "Line %d names %s, but is no row of counts, and was skipped as the "
                          "program's output. If it is a damaged row, correct it and import again.",
                          it->line, it->word);
    }
    return NULL;
}

struct error *sheet_store(struct sheet *sheet, const struct import *import, struct store *store)
{
    sheet_end_slice(sheet);
    SCOPED(interpreter) struct interpreter interpreter = interpreter_create();
    TRY(interpreter_find_processor(&interpreter, import->cpu, sheet->processor_names,
                                   G_N_ELEMENTS(sheet->processor_names)));
    interpreter.includes_kernel = sheet->includes_kernel;
    TRY(judge_suspects(sheet, &interpreter, import->name, store));
    uint64_t values = (uint64_t)sheet->slices->len * sheet->events->len;
    g_autoptr(GPtrArray) columns = g_ptr_array_new_with_free_func(free_column);
    g_autoptr(GHashTable) columns_by_name = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) all_routes = g_hash_table_new_full(
        g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, (GDestroyNotify)g_array_unref);
    g_autofree struct sheet_cell *sums = g_new0(struct sheet_cell, sheet->events->len);
    g_autofree struct scaled_count *counts = g_new0(struct scaled_count, sheet->events->len);
    g_autofree const GArray **routes = g_new(const GArray *, sheet->slices->len);
    bool has_rows = sheet->slices->len > 1 || SHEET_AT(sheet, slice, 0)->kind != SLICE_RUN;
    struct writer writer = {
        sheet,   store,           &interpreter,
        columns, columns_by_name, all_routes,
        sums,    counts,          has_rows && values <= MAX_EVENT_COLUMN_VALUES
    };
    TRY(sheet_find_routes(&writer, routes));
    struct stat status = { 0 };
    fstat(import->descriptor, &status);
    write_slices(&writer, routes, status.st_mtime);
    write_events(&writer);
    write_totals(&writer);
    write_missing(&writer);
    write_settings(&writer, import);
    return NULL;
}
