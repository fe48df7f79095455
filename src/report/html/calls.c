/* Who called whom: the arcs of a counted call graph. */
#include "analysis/call_graph.h"
#include "report/html/parts.h"

struct error *page_write_calls(const struct page_source *source, FILE *out)
{
    SCOPED(call_graph) struct call_graph *graph = NULL;
    TRY(call_graph_create(source->report->summary, &graph));
    guint count = 0;
    cell_name("calls", out);
    fputc('[', out);
    for (guint i = 0; graph && i < source->function_count; i++) {
        const struct row *row = source->functions->rows->pdata[i];
        const struct call_node *node = call_graph_find(graph, &row->key);
        for (guint j = 0; node && j < node->callers->len; j++) {
            const struct call_arc *arc = node->callers->pdata[j];
            int caller = arc->caller ? page_function(source, &arc->caller->function.key) : -1;
            if (arc->caller && caller < 0)
                continue;
            cell_separate(count++, out);
            fprintf(out, "[%d,%u,%" G_GUINT64_FORMAT ",%" G_GUINT64_FORMAT "]", caller, i,
                    arc->calls, arc->inclusive);
        }
    }
    fputc(']', out);
    return NULL;
}
