#include "report/report.h"

#include "analysis/call_graph.h"
#include "analysis/groupings/region_grouping.h"
#include "base/order.h"
#include "base/suggest.h"
#include "report/numbers.h"

static const struct {
    const char *name;
    report_writer *write;
} formats[] = {
    { "text", report_write_text },
    { "json", report_write_json },
    { "csv", report_write_csv },
    { "html", report_write_html },
};

struct error *report_format_find(const char *name, report_writer **ret)
{
    SCOPED(names) struct names known = { 0 };
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (g_ascii_strcasecmp(formats[i].name, name) == 0) {
            *ret = formats[i].write;
            return NULL;
        }
        names_add(&known, formats[i].name);
    }
    return error_unknown("format", name, names_of(known), NULL);
}

struct error *report_set_summary(struct report *report, struct summary *summary)
{
    report->summary = summary;
    TRY(filter_create(summary->result, &report->filter, &summary->filter));
    if (report->grouping)
        return NULL;
    return grouping_find(summary->measurement->by ?: "function", &report->grouping);
}

struct error *report_check_columns(const struct report *report, const struct breakdown *rows)
{
    for (guint i = 0; report->grouping->locate && report->columns[i]; i++) {
        guint column = 0;
        while (column < rows->columns->len &&
               !g_str_equal(breakdown_column(rows, column)->definition->name, report->columns[i]))
            column++;
        if (column == rows->columns->len)
            return error_create("leave it out of --columns", "this result has no '%s' by %s",
                                report->columns[i], report->grouping->name);
    }
    return NULL;
}

static struct names own_columns(const struct definition *measurement,
                                const struct grouping *grouping)
{
    for (guint i = 0; i < measurement->tables->len; i++) {
        const struct section *table = &g_array_index(measurement->tables, struct section, i);
        if (g_ascii_strcasecmp(table->title, grouping->name) == 0)
            return table->names;
    }
    return measurement->columns;
}

static void add_sampled_quantities(const struct result *result, struct names *names)
{
    for (guint number = 1; number < result->quantities->len; number++) {
        const struct stored_quantity *quantity = result_quantity(result, number);
        if (quantity->has_values && quantity->value_provenance.origin == ORIGIN_SAMPLED)
            names_add_once(names, quantity->name);
    }
}

static void put_first(const char *name, struct names *names)
{
    if (!name)
        return;
    unsigned index = names_add_once(names, name);
    g_array_prepend_val(g_array_remove_index(names->array, index), name);
}

/* Text has the first column's inclusive value beside it; other formats have them all, at the end.
 */
static void add_inclusive_names(const struct summary *summary, bool all, GStringChunk *strings,
                                struct names *names)
{
    const struct result *result = summary->result;
    const struct figure *second =
        names_count(*names) > 1 ? summary_figure(summary, names_of(*names)[1]) : NULL;
    unsigned ordering = second && second->definition->traits & TRAIT_URGENT ? 2 : 1;
    for (unsigned i = 0, count = names_count(*names); i < count; i++) {
        uint32_t quantity = result_find_quantity(result, names_of(*names)[i]);
        if (!result_quantity(result, quantity)->has_values)
            continue;
        g_autofree char *name = g_strconcat(names_of(*names)[i], INCLUSIVE_SUFFIX, NULL);
        const char *kept = g_string_chunk_insert(strings, name);
        if (!all) {
            if (!g_strv_contains(names_of(*names), kept))
                g_array_insert_val(names->array, MAX(i + 1, ordering), kept);
            return;
        }
        names_add_once(names, kept);
    }
}

struct names report_columns(const struct report *report, bool all_quantities, GStringChunk *strings)
{
    const struct summary *summary = report->summary;
    struct names names = { 0 };
    FOR_EACH_NAME (name, report->columns)
        names_add(&names, name);
    if (!*report->columns && report->grouping->is_by_call &&
        result_has_call_graph(summary->result)) {
        names_add(&names, "instructions" INCLUSIVE_SUFFIX);
        names_add(&names, "calls");
    }
    if (*report->columns || report->grouping->is_by_call) {
        put_first(report->arrangement.sort, &names);
        return names;
    }
    FOR_EACH_NAME (name, names_of(own_columns(summary->measurement, report->grouping)))
        names_add(&names, name);
    bool add_quantities = all_quantities || !names_count(names);
    if (add_quantities)
        add_sampled_quantities(summary->result, &names);
    FOR_EACH_NAME (name, names_of(summary->shown)) {
        if (add_quantities &&
            summary_figure(summary, name)->definition->kind == DEFINITION_QUANTITY)
            names_add_once(&names, name);
    }
    put_first(report->arrangement.sort, &names);
    if (report->grouping->fold && !summary->filter)
        region_columns(summary->result, report->grouping, all_quantities, strings, &names);
    else
        FOR_EACH_NAME (name, ((const char *const[]){ "time.wall", "time.cpu", NULL })) {
            if (report->grouping->key_of_run)
                names_add_once(&names, name);
        }
    add_inclusive_names(summary, all_quantities, strings, &names);
    put_first(report->arrangement.sort, &names); /* regions choose an order of their own */
    return names;
}

static int by_urgency(const void *first, const void *second, void *rows)
{
    const struct row *a = *(struct row *const *)first, *b = *(struct row *const *)second;
    return ORDER(urgency_of(breakdown_value(rows, b, 0), breakdown_value(rows, b, 1)),
                 urgency_of(breakdown_value(rows, a, 0), breakdown_value(rows, a, 1)));
}

static bool has_attributed_value(const struct breakdown *rows, guint column)
{
    for (guint i = 0; i < rows->rows->len; i++) {
        const struct row *row = rows->rows->pdata[i];
        if (row->key.owner && breakdown_value(rows, row, column) > 0)
            return true;
    }
    return false;
}

/* Of a recording's events only some have data addresses, and the others must not order the rows. */
static struct error *keep_columns_with_data(const struct report *report, struct breakdown **rows)
{
    if (report->grouping->label_kind != LABEL_DATA || *report->columns ||
        report->arrangement.sort || !(*rows)->columns->len || has_attributed_value(*rows, 0))
        return NULL;
    SCOPED(names) struct names names = { 0 };
    for (guint i = 1; i < (*rows)->columns->len; i++) {
        if (has_attributed_value(*rows, i))
            names_add(&names, breakdown_column(*rows, i)->definition->name);
    }
    if (!names_count(names))
        return NULL;
    SCOPED(breakdown) G_GNUC_UNUSED struct breakdown *owner_of_names = g_steal_pointer(rows);
    return breakdown_create(report->summary, report->grouping, names_of(names), rows);
}

struct error *report_rows(const struct report *report, bool all_quantities, struct breakdown **ret)
{
    g_autoptr(GStringChunk) strings = g_string_chunk_new(256);
    SCOPED(names) struct names names = report_columns(report, all_quantities, strings);
    TRY(breakdown_create(report->summary, report->grouping, names_of(names), ret));
    TRY(keep_columns_with_data(report, ret));
    if ((*ret)->columns->len > 1 && breakdown_column(*ret, 1)->definition->traits & TRAIT_URGENT &&
        !report->grouping->is_ordered)
        g_ptr_array_sort_with_data((*ret)->rows, by_urgency, *ret);
    return report_check_columns(report, *ret);
}

struct error *report_intervals(const struct report *report, bool all_quantities,
                               struct breakdown **ret)
{
    struct report other = *report;
    bool is_wanted = report->grouping->label_kind == LABEL_INTERVAL ||
                     g_strcmp0(report->summary->measurement->by, "interval") == 0;
    if (!is_wanted || !result_has_labels(report->summary->result, LABEL_INTERVAL))
        return NULL;
    TRY(grouping_find("interval", &other.grouping));
    return report_rows(&other, all_quantities, ret);
}

guint report_row_count(const struct report *report, guint count, guint default_limit)
{
    long limit = report->limit < 0 ? default_limit : report->limit;
    return limit && limit < count ? limit : count;
}

char *report_parts(const struct breakdown *rows, const struct row *row)
{
    enum {
        MAX_PARTS = 3
    };
    GString *text = g_string_new(NULL);
    bool has_shares = breakdown_column(rows, 0)->is_additive && row->rank > 0;
    const struct row *part = row->next_part;
    for (int i = 0; part && i < MAX_PARTS; i++, part = part->next_part) {
        if (i > 0 && has_shares && part->rank < row->rank / 100)
            break;
        SCOPED(description)
        struct description description = breakdown_describe(rows->parts, part, DEMANGLE_NAME);
        g_string_append_printf(text, "%s%s", i ? ", " : "", description.fields[1].text);
        if (has_shares)
            g_string_append_printf(text, " %s",
                                   numeral_percent(percentage(part->rank, row->rank)).text);
    }
    return g_string_free(text, false);
}
