#include "analysis/improvised.h"

#include "plan/formula.h"

#include <math.h>

enum {
    MAX_MAIN_COLUMNS = 8
};

static bool is_available(const struct result *result, const char *name)
{
    uint32_t number = result_find_quantity(result, name);
    return number && !isnan(result_quantity(result, number)->total);
}

static bool can_compute(const struct definitions *definitions, const struct result *result,
                        const struct definition *metric)
{
    SCOPED(names) struct names inputs = { 0 };
    formula_list_inputs(definitions, metric, &inputs);
    FOR_EACH_NAME (input, names_of(inputs)) {
        if (!is_available(result, input))
            return false;
    }
    return names_count(inputs) > 0;
}

static const char *usual_grouping(const struct result *result)
{
    if (result->modules->len > 1)
        return "function";
    if (result->labels->len > 1)
        return result_label(result, 1)->kind == LABEL_INTERVAL ? "interval" : "region";
    return result->runs->len > 2 ? "run" : "total";
}

static bool is_event_column(const char *name)
{
    return g_str_has_prefix(name, EVENT_COLUMN_PREFIX) && !g_str_has_suffix(name, GAPS_SUFFIX);
}

/* Whether one of `columns` is just this event under another name. */
static bool is_repeated(const struct result *result, const struct stored_quantity *event,
                        struct names columns)
{
    FOR_EACH_NAME (name, names_of(columns)) {
        const struct stored_quantity *other =
            result_quantity(result, result_find_quantity(result, name));
        if (event->total && other->total == event->total && !is_event_column(name))
            return true;
    }
    return false;
}

static void add_event_columns(const struct result *result, struct definition *measurement)
{
    struct names *columns = &measurement->columns;
    for (guint number = 1; number < result->quantities->len; number++) {
        const struct stored_quantity *quantity = result_quantity(result, number);
        if (!is_event_column(quantity->name))
            continue;
        names_add_once(&measurement->required,
                       quantity->name); /* so that JSON and CSV have them all */
        if (!is_repeated(result, quantity, *columns))
            names_add_once(columns, quantity->name);
    }
}

void improvise_series(struct definitions *definitions, const struct result *result,
                      const struct definition *measurement)
{
    if (!g_strcmp0(measurement->by, "interval"))
        add_event_columns(result,
                          g_hash_table_lookup(definitions->measurements, measurement->name));
}

static void choose_columns(const struct result *result, struct definition *measurement,
                           struct names quantities, struct names metrics)
{
    static const char *const first[] = { "cycles", "instructions", "instructions.per_cycle", NULL };
    struct names *columns = &measurement->columns;
    FOR_EACH_NAME (name, first) {
        if (is_available(result, name) || g_strv_contains(names_of(metrics), name))
            names_add(columns, name);
    }
    FOR_EACH_NAME (name, names_of(quantities)) {
        bool is_time = g_str_has_prefix(name, "time.") && !g_str_equal(name, "time.cpu");
        if (names_count(*columns) < MAX_MAIN_COLUMNS && !is_time && is_available(result, name))
            names_add_once(columns, name);
    }
    add_event_columns(result, measurement);
}

static void add_section(struct definition *measurement, const char *title, struct names *names)
{
    if (names_count(*names))
        g_array_append_val(measurement->sections,
                           ((struct section){ title, { g_steal_pointer(&names->array) } }));
}

struct error *improvise_measurement(struct definitions *definitions, const struct result *result,
                                    const struct definition **ret)
{
    TRY(definitions_add_text(
        definitions, result->path,
        "[measurement unknown]\nheadline = {instructions} instructions, "
        "{cycles} cycles, {instructions.per_cycle} instructions a cycle, {time.wall} s\n"));
    struct definition *measurement = g_hash_table_lookup(definitions->measurements, "unknown");
    SCOPED(names) struct names quantities = { 0 }, metrics = { 0 };
    for (guint number = 1; number < result->quantities->len; number++) {
        const char *name = result_quantity(result, number)->name;
        if (definitions_find(definitions, DEFINITION_QUANTITY, name))
            names_add_once(&quantities, name);
    }
    const GPtrArray *defined = definitions_all(definitions);
    for (guint i = 0; i < defined->len; i++) {
        const struct definition *it = defined->pdata[i];
        bool is_advice = g_str_has_prefix(it->name, "next."); /* the overview's ranking */
        if (it->kind == DEFINITION_METRIC && !is_advice && can_compute(definitions, result, it))
            names_add(&metrics, it->name);
    }
    measurement->by = usual_grouping(result);
    choose_columns(result, measurement, quantities, metrics);
    add_section(measurement, "Totals", &quantities);
    add_section(measurement, "Metrics", &metrics);
    *ret = measurement;
    return NULL;
}
