/* The HTML report: the JSON report's totals, and all that the page's views need besides. */
#include "base/text.h"
#include "report/html/document.h"
#include "report/html/parts.h"
#include "report/sentences.h"

static json_t *json_from_sentence(const struct summary *summary, const char *pattern)
{
    struct sentence sentence = sentence_fill(summary, pattern);
    g_autofree char *text = sentence.text;
    return json_add_provenance(json_pack("{so}", "text", json_from_text(text)),
                               &sentence.provenance);
}

static json_t *json_from_sections(const struct summary *summary)
{
    json_t *array = json_array();
    const GArray *sections = summary->measurement->sections;
    for (guint i = 0; i < sections->len; i++) {
        const struct section *it = &g_array_index(sections, struct section, i);
        json_array_append_new(
            array,
            json_pack("{so so sb so}", "title", json_from_text(it->title), "names",
                      json_from_list(names_of(it->names)), "isParts", it->is_parts, "sentence",
                      it->text ? json_from_sentence(summary, it->text) : json_null()));
    }
    return array;
}

static json_t *json_from_meanings(const struct summary *summary)
{
    json_t *object = json_object();
    for (guint i = 0; i < summary->figures->len; i++) {
        const struct figure *it = summary->figures->pdata[i];
        if (it->definition->summary)
            json_object_set_new(object, it->name, json_from_text(it->definition->summary));
    }
    return object;
}

static struct error *write_summary(const struct report *report, FILE *out)
{
    const struct summary *summary = report->summary;
    const struct run *run = result_run(summary->result, 1);
    struct report totals = { report->summary, .columns = names_of((struct names){ 0 }) };
    TRY(grouping_find("total", &totals.grouping));
    fputs("\"report\":", out);
    TRY(report_write_json(&totals, out));
    g_autofree char *command = text_command(run->command);
    cell_member("command", json_from_text(command), out);
    cell_member("headline", json_from_sentence(summary, summary->measurement->headline), out);
    cell_member("sections", json_from_sections(summary), out);
    cell_member("meanings", json_from_meanings(summary), out);
    cell_member("runs", json_integer(summary->result->runs->len - 1), out);
    cell_member("choices",
                json_pack("{ss sb sb sb sb}", "by", report->grouping->name, "opensThere",
                          report->is_grouping_chosen, "byName", report->arrangement.by_name,
                          "reversed", report->arrangement.is_reversed, "cumulative",
                          report->arrangement.is_cumulative),
                out);
    return NULL;
}

static struct error *write_data(const void *subject, FILE *out)
{
    const struct report *report = subject;
    SCOPED(breakdown) struct breakdown *functions = NULL;
    TRY(page_rows(report, "function", &functions));
    g_autoptr(GHashTable) numbers = g_hash_table_new(row_key_hash, row_key_equal);
    struct page_source source = { report, functions,
                                  report_row_count(report, functions->rows->len, DEFAULT_PAGE_ROWS),
                                  numbers };
    for (guint i = 0; i < source.function_count; i++) {
        struct row *row = functions->rows->pdata[i];
        if (row->key.owner)
            g_hash_table_insert(numbers, &row->key, GUINT_TO_POINTER(i + 1));
    }
    TRY(write_summary(report, out));
    TRY(page_write_tables(&source, out));
    TRY(page_write_calls(&source, out));
    TRY(page_write_stacks(&source, out));
    TRY(page_write_listings(&source, out));
    return page_write_timeline(&source, out);
}

struct error *report_write_html(const struct report *report, FILE *out)
{
    return document_write(write_data, report, out);
}
