/* The process tree of the text report. */
#include "report/text_parts.h"

#include "base/text.h"
#include "report/numbers.h"

#include <math.h>

enum {
    VALUE_END = 19,
    PID_END = 28,
    STATUS_COLUMN = 30,
    TREE_COLUMN = 46,
    MAX_DEPTH_SHOWN = 8
};

struct node {
    uint32_t first_child, next_sibling, depth;
    long double value;
    bool is_notable; /* it or a descendant has a value, or has failed */
};

static void write_process(struct page *page, const struct process *process, const struct node *node)
{
    bool is_known = process->state != PROCESS_UNKNOWN;
    g_autofree char *ending = is_known ? process_ending(process) : g_strdup("unknown");
    g_autofree char *arguments =
        text_command(*process->command ? process->command + 1 : process->command);
    g_autofree char *command = g_strjoin(" ", process->name, *arguments ? arguments : NULL, NULL);
    g_autofree char *source =
        process->unmeasured
            ? g_strdup_printf(" [%u]", names_add_once(&page->footnotes, process->unmeasured) + 1)
            : g_strdup("");
    bool has_failed = process->state != PROCESS_ENDED || process->wait_status;
    bool has_no_value = process->unmeasured && node->value == 0;

    page_write_right(page, STYLE_PLAIN, VALUE_END,
                     numeral_grouped(has_no_value ? NAN : node->value).text);
    page_write_right(page, STYLE_FAINT, PID_END, numeral_plain(process->pid).text);
    page_move_to(page, STATUS_COLUMN);
    page_write(page,
               !is_known    ? STYLE_FAINT
               : has_failed ? STYLE_WARNING
                            : STYLE_PLAIN,
               "%s", ending);
    page_move_to(page, TREE_COLUMN + 2 * MIN((int)node->depth, MAX_DEPTH_SHOWN));
    page_write_fitted(page, STYLE_PLAIN, page->width - page->column - (int)strlen(source), command);
    page_write(page, STYLE_FAINT, "%s", source);
    page_end_line(page);
}

static void write_headings(struct page *page, const struct breakdown *rows)
{
    page_end_line(page);
    page_write(page, STYLE_STRONG, "Processes");
    if (rows->columns->len) {
        const struct column *column = breakdown_column(rows, 0);
        g_autofree char *source = page_cite(page, &column->provenance);
        page_write(page, STYLE_FAINT, " (%s)", source);
        page_end_line(page);
        g_autofree char *heading =
            text_fit(column->definition->heading ?: column->definition->name, VALUE_END);
        page_write_right(page, STYLE_FAINT, VALUE_END, heading);
    } else {
        page_end_line(page);
    }
    page_write_right(page, STYLE_FAINT, PID_END, "pid");
    page_move_to(page, STATUS_COLUMN);
    page_write(page, STYLE_FAINT, "%-*scommand", TREE_COLUMN - STATUS_COLUMN, "status");
    page_end_line(page);
}

void text_write_processes(struct page *page, const struct breakdown *rows, guint limit)
{
    const struct result *result = rows->summary->result;
    guint count = result->processes->len - 1;
    g_autofree struct node *nodes = g_new0(struct node, count + 1);
    for (uint32_t number = count; number > 0; number--) {
        struct node *parent = &nodes[result_process(result, number)->parent];
        nodes[number].next_sibling = parent->first_child;
        nodes[number].value = rows->columns->len ? 0 : NAN;
        parent->first_child = number;
    }
    for (guint i = 0; i < rows->rows->len; i++) {
        const struct row *row = rows->rows->pdata[i];
        nodes[row->key.owner].value = breakdown_value(rows, row, 0);
    }

    for (uint32_t number = count; number > 0; number--) {
        const struct process *process = result_process(result, number);
        nodes[number].is_notable |=
            nodes[number].value != 0 || process->wait_status || process->unmeasured;
        nodes[process->parent].is_notable |= nodes[number].is_notable;
    }
    bool hides_idle = count > limit && nodes[0].is_notable;

    write_headings(page, rows);
    guint hidden = 0, hidden_unusual = 0, written = 0;
    for (uint32_t number = nodes[0].first_child; number;) {
        const struct process *process = result_process(result, number);
        nodes[number].depth = process->parent ? nodes[process->parent].depth + 1 : 0;
        if (!limit || ((nodes[number].is_notable || !hides_idle) && written++ < limit)) {
            write_process(page, process, &nodes[number]);
        } else {
            hidden++;
            hidden_unusual += process->state == PROCESS_RUNNING || process->wait_status;
        }
        uint32_t next = nodes[number].first_child;
        for (; !next && number; number = result_process(result, number)->parent)
            next = nodes[number].next_sibling;
        number = next;
    }
    if (hidden) {
        page_write(page, STYLE_FAINT,
                   "  and %s more (%s failed or still running); see --by process",
                   numeral_grouped(hidden).text, numeral_grouped(hidden_unusual).text);
        page_end_line(page);
    }
}
