#include "cli/commands.h"

#include "analysis/functions.h"
#include "report/annotation.h"
#include "report/json_values.h"

enum {
    DEFAULT_CONTEXT = 3,
    DEFAULT_FUNCTIONS = 3
};

/* Those of the report's first rows that are functions. */
static struct error *find_largest(const struct report *report, GArray *keys)
{
    SCOPED(breakdown) struct breakdown *rows = NULL;
    TRY(report_rows(report, false, &rows));
    if (report->summary->result->modules->len < 2)
        return error_create("measure with count, profile or another that has rows by function",
                            "this result has no values by code");
    guint count = report_row_count(report, rows->rows->len, DEFAULT_FUNCTIONS);
    for (guint i = 0; i < rows->rows->len && keys->len < count; i++) {
        const struct row *row = rows->rows->pdata[i];
        if (row->key.tag && row->key.number && row->rank > 0)
            g_array_append_val(keys, row->key);
    }
    return keys->len ? NULL
                     : error_create("name one with --function, or choose other --columns",
                                    "no function in this result has a value to show");
}

/* perf annotate takes a function where this takes a result. */
static struct error *require_no_function(const char *const *operands)
{
    FOR_EACH_NAME (word, operands) {
        if (!strpbrk(word, "./") && !g_file_test(word, G_FILE_TEST_EXISTS))
            return error_create("check the name; a function is named with --function",
                                "there is no result '%s'", word);
    }
    return NULL;
}

struct error *command_annotate(const struct options *options, int *ret)
{
    (void)ret;
    struct report report;
    bool as_json;
    guint64 context = DEFAULT_CONTEXT;
    TRY(read_report_options(options, &report));
    TRY(wants_json(options, &as_json));
    if (options->context &&
        !g_ascii_string_to_unsigned(options->context, 10, 0, G_MAXINT, &context, NULL))
        return error_create("give a number of lines", "--context cannot be '%s'", options->context);
    TRY(require_no_function(options->operands));
    SCOPED(summary) struct summary *summary = NULL;
    TRY(open_summary(options, &summary));
    report.filter.functions = names_of((struct names){ 0 }); /* those are chosen below */
    TRY(grouping_find("function", &report.grouping));
    TRY(report_set_summary(&report, summary));

    g_autoptr(GArray) keys = g_array_new(false, false, sizeof(struct row_key));
    FOR_EACH_NAME (name, names_of(options->functions))
        TRY(functions_find(summary->result, name, keys));
    if (!keys->len)
        TRY(find_largest(&report, keys));
    for (guint i = keys->len; summary->filter && summary->filter->modules && i-- > 0;) {
        if (!summary->filter->modules[g_array_index(keys, struct row_key, i).owner])
            g_array_remove_index(keys, i);
    }
    if (!keys->len)
        return error_create("leave out --module", "that module has no such function");

    g_autoptr(GStringChunk) strings = g_string_chunk_new(256);
    SCOPED(names) struct names columns = report_columns(&report, false, strings);
    struct annotation_request request = {
        keys, names_of(columns), context, { names_of(options->source_directories), options->force }
    };
    SCOPED(annotations) struct annotations *all = NULL;
    TRY(annotations_create(summary, &request, &all));
    TRY(report_check_columns(&report, all->columns));
    struct annotation_view view = { options->shows_source || !options->shows_code,
                                    options->shows_code || !options->shows_source,
                                    *report.columns != NULL,
                                    MAX(report.limit, 0),
                                    !names_count(options->functions),
                                    context };
    if (as_json)
        json_write_document(json_from_annotations(all, &view), stdout);
    else
        annotations_write_text(all, &view, stdout);
    return NULL;
}
