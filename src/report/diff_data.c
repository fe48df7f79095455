/* A diff for programs: JSON and CSV (docs/format.md). */
#include "report/diff.h"

#include "report/csv.h"
#include "report/findings.h"
#include "report/json_values.h"

#include <math.h>

struct error *diff_rows(const struct diff *diff, const struct grouping *grouping,
                        bool all_quantities, struct row_changes **ret)
{
    struct report report = *diff->report;
    report.grouping = grouping;
    g_autoptr(GStringChunk) strings = g_string_chunk_new(256);
    SCOPED(names) struct names names = report_columns(&report, all_quantities, strings);
    TRY(row_changes_create(diff->comparison, grouping, names_of(names), ret));
    FOR_EACH_SIDE(side)
    {
        if (grouping == diff->report->grouping)
            TRY(report_check_columns(&report, (*ret)->sides[side]));
    }
    return NULL;
}

const char *diff_row_status(const struct row_changes *rows, const struct row_change *row)
{
    return !row->rows[OLD]              ? "new"
           : !row->rows[NEW]            ? "gone"
           : row_has_changed(rows, row) ? "changed"
                                        : "same";
}

static json_t *json_from_change(const struct change *change)
{
    json_t *object = json_pack("{so so so so}", "old", json_from_number(change->values[OLD]), "new",
                               json_from_number(change->values[NEW]), "change",
                               json_from_number(change_difference(change)), "percent",
                               json_from_number(change_percent(change)));
    if (!isnan(change->noise))
        json_object_update_new(object,
                               json_pack("{so sb}", "noise", json_from_number(change->noise),
                                         "exceeds_noise", !change_is_noise(change)));
    return object;
}

static json_t *json_from_sources(json_t *object, const struct provenance *old,
                                 const struct provenance *new, const char *unit)
{
    struct provenance weakest = provenance_weakest(*old, *new);
    json_add_provenance(object, &weakest);
    json_object_set_new(object, "comparable", json_boolean(provenances_are_comparable(old, new)));
    if (unit)
        json_object_set_new(object, "unit", json_from_text(unit));
    return object;
}

static json_t *json_from_side(const struct comparison *comparison, enum side side)
{
    const struct result *result = comparison->summaries[side]->result;
    const struct run *run = result_run(result, 1);
    return json_pack("{so so so si si so}", "file", json_from_text(result->path), "measurement",
                     json_from_text(run->measurement), "command", json_from_list(run->command),
                     "exit_status", run->exit_status, "runs", comparison->repeats[side],
                     "processor", json_from_text(run->processor));
}

static json_t *json_from_gate(const GArray *judgements)
{
    json_t *array = json_array();
    for (guint i = 0; i < judgements->len; i++) {
        const struct judgement *it = &g_array_index(judgements, struct judgement, i);
        json_t *object =
            json_pack("{so ss ss so}", "limit", json_from_text(it->limit->text), "fails",
                      it->limit->is_upper ? "above" : "below", "verdict",
                      gate_verdict_name(it->verdict), "reason", json_from_text(it->reason));
        json_object_update_new(object, json_from_change(&it->change));
        json_array_append_new(array, object);
    }
    return array;
}

json_t *diff_json_columns(const struct row_changes *rows)
{
    json_t *columns = json_object();
    for (guint i = 0; i < rows->columns->len; i++) {
        const struct column *const *of = row_changes_column(rows, i)->of;
        json_set_by_text(columns, of[NEW]->definition->name,
                         json_from_sources(json_pack("{sb}", "additive", of[NEW]->is_additive),
                                           &of[OLD]->provenance, &of[NEW]->provenance,
                                           of[NEW]->definition->unit));
    }
    return columns;
}

static json_t *json_without_rows(const struct diff *diff, const struct row_changes *rows)
{
    const struct comparison *comparison = diff->comparison;
    json_t *totals = json_object(), *metrics = json_object(), *events = json_object();
    for (guint i = 0; i < comparison->figures->len; i++) {
        const struct figure_change *it =
            &g_array_index(comparison->figures, struct figure_change, i);
        json_set_by_text(it->is_metric  ? metrics
                         : it->is_event ? events
                                        : totals,
                         it->name,
                         json_from_sources(json_from_change(&it->change), &it->provenances[OLD],
                                           &it->provenances[NEW], it->unit));
    }
    return json_pack("{si so so sb sb so so so so so ss so}", "schema", 1, "old",
                     json_from_side(comparison, OLD), "new", json_from_side(comparison, NEW),
                     "comparable", comparison->is_comparable, "passed",
                     comparison->is_comparable && !gate_count_failures(diff->judgements),
                     "findings", json_from_findings(comparison->findings), "gate",
                     json_from_gate(diff->judgements), "totals", totals, "metrics", metrics,
                     "events", events, "by", rows->grouping->name, "columns",
                     diff_json_columns(rows));
}

/* Rows are written one by one, as they can be too many to hold as Jansson values. */
struct error *diff_write_json(const struct diff *diff, FILE *out)
{
    SCOPED(row_changes) struct row_changes *rows = NULL;
    TRY(diff_rows(diff, diff->report->grouping, false, &rows));
    json_t *head = json_without_rows(diff, rows), *value;
    const char *key;
    fputs("{\n", out);
    json_object_foreach (head, key, value) {
        fprintf(out, "  \"%s\": ", key);
        json_write(json_incref(value), out);
        fputs(",\n", out);
    }
    json_decref(head);
    fputs("  \"rows\": [", out);
    guint count = report_row_count(diff->report, rows->rows->len, 0);
    for (guint i = 0; i < count && !ferror(out); i++) {
        const struct row_change *row = rows->rows->pdata[i];
        json_t *values = json_object();
        for (guint j = 0; j < rows->columns->len; j++)
            json_set_by_text(values, row_changes_column(rows, j)->of[NEW]->definition->name,
                             json_from_change(&row->changes[j]));
        json_t *object =
            json_pack("{so}", rows->grouping->name, json_from_text(row->identity.name));
        if (row->identity.module)
            json_object_set_new(object, "module", json_from_text(row->identity.module));
        json_object_set_new(object, "status", json_string(diff_row_status(rows, row)));
        json_object_set_new(object, "values", values);
        fputs(i ? ",\n    " : "\n    ", out);
        json_write(object, out);
    }
    fputs("\n  ]\n}\n", out);
    return NULL;
}

static void write_csv_change(FILE *out, const char *name, const struct change *change,
                             const struct provenance *old, const struct provenance *new)
{
    long double percent = change_percent(change);
    csv_write_text(out, name, ',');
    csv_write_number(out, change->values[OLD]);
    csv_write_number(out, change->values[NEW]);
    csv_write_number(out, change_difference(change));
    csv_write_number(out, isinf(percent) ? NAN : percent);
    csv_write_number(out, change->noise);
    csv_write_text(out, origin_name(provenance_weakest(*old, *new).origin), '\n');
}

struct error *diff_write_csv(const struct diff *diff, FILE *out)
{
    SCOPED(row_changes) struct row_changes *rows = NULL;
    TRY(diff_rows(diff, diff->report->grouping, false, &rows));
    fprintf(out, "%s,module,name,old,new,change,percent,noise,source\n",
            g_str_equal(rows->grouping->name, "module") ? "row" : rows->grouping->name);
    for (guint i = 0; i < diff->comparison->figures->len; i++) {
        const struct figure_change *it =
            &g_array_index(diff->comparison->figures, struct figure_change, i);
        fputs("[total],,", out);
        write_csv_change(out, it->name, &it->change, &it->provenances[OLD], &it->provenances[NEW]);
    }
    guint count = report_row_count(diff->report, rows->rows->len, 0);
    for (guint i = 0; i < count && !ferror(out); i++) {
        const struct row_change *row = rows->rows->pdata[i];
        for (guint j = 0; j < rows->columns->len; j++) {
            const struct column *const *of = row_changes_column(rows, j)->of;
            csv_write_text(out, row->identity.name, ',');
            csv_write_text(out, row->identity.module, ',');
            write_csv_change(out, of[NEW]->definition->name, &row->changes[j], &of[OLD]->provenance,
                             &of[NEW]->provenance);
        }
    }
    return NULL;
}
