#include "report/callers.h"

#include "report/json_values.h"
#include "report/numbers.h"

#include <math.h>

enum {
    DEFAULT_ENTRIES = 10,
    DEFAULT_ARCS = 5,
    /* Where columns end, and where names start. */
    SHARE_END = 8,
    SELF_END = 17,
    INCLUSIVE_END = 28,
    CALLS_END = 52,
    NAME_START = 54,
    ARC_INDENT = 2,
};

static void write_name(struct page *page, const struct call_graph *graph,
                       const struct call_node *node, enum style style, int start)
{
    SCOPED(description) struct description name = call_graph_describe(graph, node, DEMANGLE_NAME);
    page_move_to(page, MAX(start, page->column + 1));
    page_write_name(page, style, MAX(page->width - page->column, 1), name.fields[0].text);
    page_end_line(page);
}

/* Those from other functions, and those from itself. */
static void count_calls(const struct call_node *node, uint64_t ret[2])
{
    ret[0] = ret[1] = 0;
    for (guint i = 0; i < node->callers->len; i++) {
        const struct call_arc *arc = node->callers->pdata[i];
        ret[arc->caller == node] += arc->calls;
    }
}

static void write_arcs(struct page *page, const struct call_graph *graph,
                       const struct call_node *node, const GPtrArray *arcs, guint limit)
{
    guint shown = 0, hidden = 0;
    for (guint i = 0; i < arcs->len; i++) {
        const struct call_arc *arc = arcs->pdata[i];
        if (arc->caller == arc->callee)
            continue;
        if (shown++ >= limit) {
            hidden++;
            continue;
        }
        uint64_t all[2];
        count_calls(arc->callee, all);
        g_autofree char *calls = g_strdup_printf("%s/%s", numeral_grouped(arc->calls).text,
                                                 numeral_grouped(all[0]).text);
        page_write_right(page, STYLE_PLAIN, INCLUSIVE_END, numeral_short(arc->inclusive).text);
        page_write_right(page, STYLE_PLAIN, CALLS_END, calls);
        write_name(page, graph, arc->caller == node ? arc->callee : arc->caller, STYLE_PLAIN,
                   NAME_START + ARC_INDENT);
    }
    if (hidden) {
        page_move_to(page, NAME_START + ARC_INDENT);
        page_write(page, STYLE_FAINT, "and %u more", hidden);
        page_end_line(page);
    }
}

static void write_entry(struct page *page, const struct call_graph *graph,
                        const struct breakdown *rows, const struct row *row, guint arc_limit)
{
    const struct call_node *node = call_graph_find(graph, &row->key);
    long double total = summary_figure(rows->summary, "instructions")->value;
    uint64_t all[2];
    count_calls(node, all);
    g_autofree char *calls =
        g_strdup_printf("%s%s%s", numeral_grouped(all[0]).text, all[1] ? "+" : "",
                        all[1] ? numeral_grouped(all[1]).text : "");
    write_arcs(page, graph, node, node->callers, arc_limit);
    page_write_right(page, STYLE_STRONG, SHARE_END,
                     numeral_percent(percentage(row->rank, total)).text);
    page_write_right(page, STYLE_STRONG, SELF_END,
                     numeral_short(breakdown_value(rows, row, 1)).text);
    page_write_right(page, STYLE_STRONG, INCLUSIVE_END, numeral_short(row->rank).text);
    page_write_right(page, STYLE_STRONG, CALLS_END, calls);
    write_name(page, graph, node, STYLE_STRONG, NAME_START);
    write_arcs(page, graph, node, node->callees, arc_limit);
}

/* Start-up code that only passes control on to main would fill the first screen. */
static bool is_start_up(const struct call_node *node)
{
    static const char *const names[] = { "_start", "__libc_start_main", "__libc_start_call_main",
                                         NULL };
    const struct call_arc *first = node->callees->len ? node->callees->pdata[0] : NULL;
    return g_strv_contains(names, node->function.key.tag ?: "") ||
           (first && !g_strcmp0(first->callee->function.key.tag, "main") &&
            !g_strcmp0(node->function.key.tag, ""));
}

struct error *callers_write_text(struct page *page, const struct report *report)
{
    static const char *const columns[] = { "instructions" INCLUSIVE_SUFFIX, "instructions", NULL };
    SCOPED(call_graph) struct call_graph *graph = NULL;
    SCOPED(breakdown) struct breakdown *rows = NULL;
    if (g_str_equal(report->grouping->name, "function"))
        TRY(call_graph_create(report->summary, &graph));
    if (graph)
        TRY(breakdown_create(report->summary, report->grouping, columns, &rows));
    if (!rows || rows->columns->len != 2)
        return NULL;

    page_end_line(page);
    page_write(page, STYLE_STRONG, "Call graph ");
    page_wrap(page, STYLE_FAINT, 2, "(exact; callers are above each function, and callees below)");
    page_write_right(page, STYLE_FAINT, SHARE_END, "share");
    page_write_right(page, STYLE_FAINT, SELF_END, "self");
    page_write_right(page, STYLE_FAINT, INCLUSIVE_END, "inclusive");
    page_write_right(page, STYLE_FAINT, CALLS_END, "calls");
    page_move_to(page, NAME_START);
    page_write(page, STYLE_FAINT, "function");
    page_end_line(page);
    guint limit = report_row_count(report, rows->rows->len, DEFAULT_ENTRIES);
    for (guint i = 0, shown = 0; i < rows->rows->len && shown < limit; i++) {
        const struct row *row = rows->rows->pdata[i];
        const struct call_node *node = call_graph_find(graph, &row->key);
        if (!node || !isfinite(row->rank) || (report->limit && is_start_up(node)))
            continue;
        if (shown++)
            page_end_line(page);
        write_entry(page, graph, rows, row, report->limit ? DEFAULT_ARCS : G_MAXUINT);
    }
    return NULL;
}

static void write_json_arcs(FILE *out, const struct call_graph *graph, const struct call_node *node,
                            bool are_callers)
{
    const GPtrArray *arcs = !node ? NULL : are_callers ? node->callers : node->callees;
    json_t *list = json_array();
    for (guint i = 0; arcs && i < arcs->len; i++) {
        const struct call_arc *arc = arcs->pdata[i];
        SCOPED(description)
        struct description other =
            call_graph_describe(graph, are_callers ? arc->caller : arc->callee, DEMANGLE_SIGNATURE);
        json_array_append_new(
            list,
            json_pack("{so so so s{sI sI sI}}", "function", json_from_text(other.fields[0].text),
                      "module", json_from_text(other.fields[1].text), "address",
                      json_from_text(other.fields[2].text), "values", "calls",
                      (json_int_t)arc->calls, "calls.tail", (json_int_t)arc->tail_calls,
                      "instructions" INCLUSIVE_SUFFIX, (json_int_t)arc->inclusive));
    }
    fputs(are_callers ? "\"callers\": " : "\"callees\": ", out);
    json_write(list, out);
    fputs(", ", out);
}

void callers_write_json(FILE *out, const struct call_graph *graph, const struct row *row)
{
    const struct call_node *node = call_graph_find(graph, &row->key);
    write_json_arcs(out, graph, node, true);
    write_json_arcs(out, graph, node, false);
}
