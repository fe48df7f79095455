/* The JSON report (docs/format.md). It is written a member at a time, one to a line, as rows can
 * be too many to hold as Jansson values. */
#include "report/report.h"

#include "analysis/statistics.h"
#include "report/advice.h"
#include "report/callers.h"
#include "report/findings.h"
#include "report/imbalance.h"
#include "report/json_values.h"
#include "report/numbers.h"
#include "report/sentences.h"
#include "report/spread.h"
#include "report/waiters.h"

#include <math.h>

enum {
    SCHEMA = 1
};

static void write_member(FILE *out, const char *name, json_t *value)
{
    fprintf(out, "  \"%s\": ", name);
    json_write(value, out);
    fputs(",\n", out);
}

/* Writes an array, or an object if the items have keys. */
struct list {
    FILE *out;
    char close;
    bool is_empty;
};

static struct list list_begin(FILE *out, const char *name, const char brackets[2])
{
    fprintf(out, "  \"%s\": %c", name, brackets[0]);
    return (struct list){ out, brackets[1], true };
}

static void list_begin_item(struct list *list, const char *key)
{
    fputs(list->is_empty ? "\n    " : ",\n    ", list->out);
    list->is_empty = false;
    if (key) {
        json_write(json_from_text(key), list->out);
        fputs(": ", list->out);
    }
}

static void list_add(struct list *list, const char *key, json_t *value)
{
    list_begin_item(list, key);
    json_write(value, list->out);
}

static void list_end(const struct list *list, const char *after)
{
    fprintf(list->out, "%s%c%s\n", list->is_empty ? "" : "\n  ", list->close, after);
}

static json_t *with_unit(json_t *object, const struct definition *definition)
{
    if (definition->unit)
        json_object_set_new(object, "unit", json_from_text(definition->unit));
    return object;
}

static void write_run(FILE *out, const struct result *result)
{
    const struct run *run = result_run(result, 1);
    write_member(out, "schema", json_integer(SCHEMA));
    write_member(out, "measurement", json_from_text(run->measurement));
    write_member(out, "command", json_from_list(run->command));
    write_member(out, "exit_status",
                 result_has_exit_status(result) ? json_integer(run->exit_status) : json_null());
    write_member(out, "cut_short", json_boolean(run->cut_short));
    write_member(out, "started", json_integer(run->started));
    write_member(out, "host", json_from_text(run->host));
    write_member(out, "processor", json_from_text(run->processor));
    struct list list = list_begin(out, "settings", "{}");
    for (guint i = 0; i < result->settings->len; i++) {
        const struct stored_text *setting = &g_array_index(result->settings, struct stored_text, i);
        list_add(&list, setting->name, json_from_text(setting->text));
    }
    list_end(&list, ",");
}

static void write_figures(FILE *out, const char *name, const struct summary *summary,
                          enum definition_kind kind)
{
    const GPtrArray *figures = summary->figures;
    struct list list = list_begin(out, name, "{}");
    for (guint i = 0; i < figures->len; i++) {
        const struct figure *figure = figures->pdata[i];
        if (figure->definition->kind != kind)
            continue;
        json_t *object = json_pack("{so}", "value", json_from_number(figure->value));
        if (kind == DEFINITION_METRIC)
            json_object_set_new(object, "unit", json_string(""));
        json_add_provenance(with_unit(object, figure->definition), &figure->provenance);
        if (figure->is_lower_bound)
            json_object_set_new(object, "lower_bound", json_true());
        if (figure->definition->traits & TRAIT_UPPER_BOUND)
            json_object_set_new(object, "upper_bound", json_true());
        list_add(&list, figure->name,
                 json_add_spread(object, spread_of_figure(summary->result, figure)));
    }
    list_end(&list, ",");
}

static void write_events(FILE *out, const struct result *result)
{
    const GArray *events = result->events;
    struct list list = list_begin(out, "events", "[]");
    for (guint i = 0; i < events->len; i++) {
        const struct event_count *event = &g_array_index(events, struct event_count, i);
        json_t *object = json_pack("{soso}", "name", json_from_text(event->name), "value",
                                   json_from_number(event->value));
        json_add_spread(object, spread_of_event(result, event->name));
        list_add(&list, NULL, json_add_provenance(object, &event->provenance));
    }
    list_end(&list, ",");
}

static void write_findings(FILE *out, const GArray *findings)
{
    struct list list = list_begin(out, "findings", "[]");
    for (guint i = 0; i < findings->len; i++)
        list_add(&list, NULL, json_from_finding(&g_array_index(findings, struct finding, i)));
    list_end(&list, ",");
}

static void write_processes(FILE *out, const struct result *result)
{
    struct list list = list_begin(out, "processes", "[]");
    for (guint number = 1; number < result->processes->len; number++) {
        const struct process *process = result_process(result, number);
        g_autofree char *ending = process_ending(process);
        long double parent = process->parent ? result_process(result, process->parent)->pid : NAN;
        long double status =
            process->state == PROCESS_ENDED ? exit_status_of(process->wait_status) : NAN;
        list_add(&list, NULL,
                 json_pack("{si so so so so ss sb so}", "pid", process->pid, "parent",
                           json_from_number(parent), "name", json_from_text(process->name),
                           "command", json_from_list(process->command), "exit_status",
                           json_from_number(status), "status", ending, "outlived",
                           process->state == PROCESS_RUNNING, "unmeasured",
                           json_from_text(process->unmeasured)));
    }
    list_end(&list, ",");
}

static void write_next_steps(FILE *out, const struct summary *summary)
{
    if (!summary->measurement->next_steps->len)
        return;
    g_auto(GStrv) steps = sentences_for_next_steps(summary);
    struct list list = list_begin(out, "next", "[]");
    for (char **step = steps; *step; step++)
        list_add(&list, NULL, json_from_text(*step));
    list_end(&list, ",");
}

static void write_columns(FILE *out, const struct breakdown *rows)
{
    struct list list = list_begin(out, "columns", "{}");
    for (guint i = 0; i < rows->columns->len; i++) {
        const struct column *column = breakdown_column(rows, i);
        json_t *object = json_add_provenance(json_object(), &column->provenance);
        json_object_set_new(object, "additive", json_boolean(column->is_additive));
        list_add(&list, column->definition->name, with_unit(object, column->definition));
    }
    list_end(&list, ",");
}

static void write_statistics(FILE *out, const struct breakdown *intervals)
{
    struct list list = list_begin(out, "statistics", "{}");
    for (guint i = 0; i < intervals->columns->len; i++) {
        const struct column *column = breakdown_column(intervals, i);
        struct statistics it = statistics_of(intervals, i);
        json_t *object =
            json_pack("{so so so so si}", "mean", json_from_number(it.mean), "deviation",
                      json_from_number(it.deviation), "minimum", json_from_number(it.minimum),
                      "maximum", json_from_number(it.maximum), "intervals", it.count);
        json_add_provenance(with_unit(object, column->definition), &column->provenance);
        list_add(&list, column->definition->name, object);
    }
    list_end(&list, ",");
}

/* What goes before each column's value. An imported event may have any name. */
static GStrv column_keys(const struct breakdown *rows)
{
    GStrv keys = g_new0(char *, rows->columns->len + 1);
    for (guint i = 0; i < rows->columns->len; i++) {
        json_t *name = json_from_text(breakdown_column(rows, i)->definition->name);
        g_autofree char *quoted = json_dumps(name, JSON_ENCODE_ANY);
        keys[i] = g_strconcat(i ? ", " : "", quoted, ": ", NULL);
        json_decref(name);
    }
    return keys;
}

/* After the opening brace. Names of fields need no escaping. */
// NOLINTNEXTLINE(misc-no-recursion)
static void write_row(FILE *out, const struct breakdown *rows, const struct row *row, GStrv keys,
                      struct parties *parties, const struct call_graph *graph)
{
    SCOPED(description)
    struct description description = breakdown_describe(rows, row, DEMANGLE_SIGNATURE);
    const char *name = rows->grouping->name;
    for (int i = 0; name; name = rows->grouping->fields[i++]) {
        const struct field *field = &description.fields[i];
        fprintf(out, "\"%s\": ", name);
        if (field->is_number)
            fputs(field->text, out);
        else
            json_write_text(field->text, out);
        fputs(", ", out);
    }
    for (enum role role = ROLE_WAITER; parties && role <= ROLE_HOLDER; role++) {
        fputs(role == ROLE_WAITER ? "\"waiters\": " : "\"holders\": ", out);
        json_write(row->key.owner ? waiters_json(parties, row->key.owner, role) : json_array(),
                   out);
        fputs(", ", out);
    }
    if (graph)
        callers_write_json(out, graph, row);
    fputs("\"values\": {", out);
    for (guint i = 0; i < rows->columns->len; i++) {
        long double value = breakdown_value(rows, row, i);
        fputs_unlocked(keys[i], out);
        fputs_unlocked(isnan(value) ? "null" : numeral_plain(value).text, out);
    }
    fputs(rows->parts ? "}, \"code\": [" : "}", out);
    for (const struct row *part = row; rows->parts && (part = part->next_part);) {
        fputc('{', out);
        write_row(out, rows->parts, part, keys, NULL, NULL);
        fputs(part->next_part ? ", " : "", out);
    }
    fputs(rows->parts ? "]}" : "}", out);
}

struct error *report_write_json(const struct report *report, FILE *out)
{
    const struct summary *summary = report->summary;
    SCOPED(breakdown) struct breakdown *rows = NULL, *intervals = NULL;
    TRY(report_intervals(report, true, &intervals));
    TRY(report_rows(report, true, &rows));
    json_auto_t *ranks = NULL;
    if (report->grouping->key_of_run)
        TRY(imbalance_json(rows, &ranks));
    TRY(arrange_rows(&report->arrangement, rows));
    SCOPED(parties) struct parties *parties = NULL;
    bool is_snapshot = result_is_snapshot(summary->result);
    if (is_snapshot || report->grouping->has_waiters)
        TRY(parties_collect(summary->result, false, &parties));
    SCOPED(call_graph) struct call_graph *graph = NULL;
    if (g_str_equal(report->grouping->name, "function"))
        TRY(call_graph_create(summary, &graph));
    SCOPED(counsel) struct counsel *counsel = NULL;
    TRY(counsel_for_report(report->summary, &counsel));

    fputs("{\n", out);
    write_run(out, summary->result);
    write_figures(out, "totals", summary, DEFINITION_QUANTITY);
    write_figures(out, "metrics", summary, DEFINITION_METRIC);
    write_events(out, summary->result);
    write_findings(out, summary->findings);
    write_member(out, "advice", json_from_advice(counsel));
    write_next_steps(out, summary);
    write_processes(out, summary->result);
    if (intervals)
        write_statistics(out, intervals);
    if (ranks)
        write_member(out, "ranks", json_incref(ranks));
    if (is_snapshot)
        write_member(out, "threads", snapshot_json(parties));
    write_member(out, "by", json_string(report->grouping->name));
    if (summary->filter)
        write_member(out, "filter", json_from_text(summary->filter->text));
    write_columns(out, rows);
    g_auto(GStrv) keys = column_keys(rows);
    struct list list = list_begin(out, "rows", "[]");
    guint count = report_row_count(report, rows->rows->len, 0);
    long double sum = 0;
    for (guint i = 0; i < count && !ferror(out); i++) {
        list_begin_item(&list, NULL);
        fputc('{', out);
        if (report->arrangement.is_cumulative) {
            fputs("\"cumulative_percent\": ", out);
            json_write(
                json_from_number(cumulative_percent(&sum, rows->rows->pdata[i], rows_total(rows))),
                out);
            fputs(", ", out);
        }
        write_row(out, rows, rows->rows->pdata[i], keys, is_snapshot ? NULL : parties, graph);
    }
    list_end(&list, "\n}");
    return NULL;
}
