/* The statistics and sparklines of a result that has intervals. */
#include "report/text_parts.h"

#include "analysis/statistics.h"
#include "report/numbers.h"

#include <math.h>

enum {
    INDENT = 2,
    NAME_END = 31,
    FIGURE_WIDTH = 9,
    LINE_INDENT = 4,
    MAX_BARS = 200
};

/* Bars start from zero, so that noise on a steady value stays flat. */
static void write_sparkline(struct page *page, const struct breakdown *rows, guint column)
{
    static const char *const bars[] = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
    const int top = G_N_ELEMENTS(bars) - 1;
    long double values[MAX_BARS], most = 0;
    guint count =
        statistics_outline(rows, column, CLAMP(page->width - LINE_INDENT, 1, MAX_BARS), values);
    for (guint i = 0; i < count; i++)
        most = fmaxl(most, values[i]);
    if (count < 2 || most <= 0 || isinf(most))
        return;
    g_autoptr(GString) line = g_string_new(NULL);
    for (guint i = 0; i < count; i++) {
        long height = values[i] > 0 ? lroundl(top * values[i] / most) : 0;
        g_string_append(line, isnan(values[i]) ? " " : bars[height]);
    }
    page_move_to(page, LINE_INDENT);
    page_write(page, STYLE_PLAIN, "%s", line->str);
    page_end_line(page);
}

static void write_column(struct page *page, const struct breakdown *rows, guint column)
{
    const struct column *it = breakdown_column(rows, column);
    struct statistics statistics = statistics_of(rows, column);
    const long double figures[] = { statistics.mean, statistics.deviation, statistics.minimum,
                                    statistics.maximum };
    if (isnan(statistics.mean)) /* its total says why */
        return;
    page_move_to(page, INDENT);
    page_write_fitted(page, STYLE_PLAIN, NAME_END - INDENT, it->definition->name);
    for (int i = 0; i < (int)G_N_ELEMENTS(figures); i++)
        page_write_right(page, STYLE_PLAIN, NAME_END + (i + 1) * FIGURE_WIDTH,
                         numeral_in_unit(figures[i], it->definition->unit, true).text);
    g_autofree char *source = page_cite(page, &it->provenance);
    page_write(page, STYLE_FAINT, " %s", source);
    page_end_line(page);
    write_sparkline(page, rows, column);
}

void text_write_series(struct page *page, const struct breakdown *rows)
{
    static const char *const headings[] = { "mean", "std dev", "minimum", "maximum" };
    guint count = 0;
    for (guint i = 0; i < rows->rows->len; i++)
        count += ((const struct row *)rows->rows->pdata[i])->key.owner != 0;
    if (!count)
        return;
    page_end_line(page);
    page_write(page, STYLE_STRONG, "Over %s interval%s", numeral_grouped(count).text,
               count == 1 ? "" : "s");
    for (int i = 0; i < (int)G_N_ELEMENTS(headings); i++)
        page_write_right(page, STYLE_FAINT, NAME_END + (i + 1) * FIGURE_WIDTH, headings[i]);
    page_end_line(page);
    for (guint column = 0; column < rows->columns->len; column++)
        write_column(page, rows, column);
}
