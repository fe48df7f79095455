#include "report/page.h"

#include "analysis/summary.h"
#include "base/text.h"
#include "report/numbers.h"
#include "report/short_name.h"

#include <stdarg.h>
#include <sys/ioctl.h>

enum {
    DEFAULT_WIDTH = 80,
    MAX_WIDTH = 160
};

struct page page_create(FILE *out)
{
    struct page page = { out, DEFAULT_WIDTH };
    struct winsize size;
    if (ioctl(fileno(out), TIOCGWINSZ, &size))
        return page;
    page.width = CLAMP(size.ws_col, DEFAULT_WIDTH, MAX_WIDTH);
    page.has_colour = !*(getenv("NO_COLOR") ?: "") && g_strcmp0(getenv("TERM"), "dumb") != 0;
    return page;
}

void release_page(struct page *page)
{
    release_names(&page->footnotes);
}

void page_write(struct page *page, enum style style, const char *format, ...)
{
    static const char *const codes[] = {
        [STYLE_STRONG] = "1", [STYLE_FAINT] = "2", [STYLE_WARNING] = "1;33", [STYLE_ERROR] = "1;31"
    };
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *printable = text_printable(text);
    if (page->has_colour && style != STYLE_PLAIN)
        fprintf(page->out, "\033[%sm%s\033[0m", codes[style], printable);
    else
        fputs(printable, page->out);
    page->column += (int)text_width(printable);
}

void page_end_line(struct page *page)
{
    fputc('\n', page->out);
    page->column = 0;
}

void page_move_to(struct page *page, int column)
{
    for (; page->column < column; page->column++)
        fputc(' ', page->out);
}

void page_write_right(struct page *page, enum style style, int column, const char *text)
{
    g_autofree char *printable = text_printable(text);
    page_move_to(page, MAX(column - (int)text_width(printable), page->column + (page->column > 0)));
    page_write(page, style, "%s", printable);
}

void page_write_fitted(struct page *page, enum style style, int width, const char *text)
{
    g_autofree char *fitted = text_fit(text, MAX(width, 0));
    page_write(page, style, "%s", fitted);
}

void page_write_name(struct page *page, enum style style, int width, const char *name)
{
    g_autofree char *fitted = name_fit(name, MAX(width, 0));
    page_write(page, style, "%s", fitted);
}

void page_wrap(struct page *page, enum style style, int indent, const char *text)
{
    g_autofree char *printable = text_printable(text);
    g_auto(GStrv) words = g_strsplit(printable, " ", -1);
    for (char **word = words; *word; word++) {
        bool needs_space = word != words;
        if (page->column > indent &&
            page->column + needs_space + (int)text_width(*word) > page->width) {
            page_end_line(page);
            page_move_to(page, indent);
            needs_space = false;
        }
        page_write(page, style, "%s%s", needs_space ? " " : "", *word);
    }
    page_end_line(page);
}

void page_heading(struct page *page, const char *title)
{
    page_end_line(page);
    page_wrap(page, STYLE_STRONG, 0, title);
}

char *page_cite(struct page *page, const struct provenance *provenance)
{
    GString *text = g_string_new(origin_name(provenance->origin));
    if (provenance->origin == ORIGIN_SCALED)
        g_string_append_printf(
            text, " %.*f%%",
            provenance->running_percent < 1 || provenance->running_percent > 99 ? 2 : 0,
            provenance->running_percent);
    if (provenance->origin == ORIGIN_SAMPLED)
        g_string_append_printf(text, " n=%s", numeral_short(provenance->samples).text);
    if (provenance->note)
        g_string_append_printf(text, " [%u]",
                               names_add_once(&page->footnotes, provenance->note) + 1);
    return g_string_free(text, false);
}

void page_write_footnotes(struct page *page)
{
    for (unsigned i = 0; i < names_count(page->footnotes); i++) {
        if (i == 0)
            page_end_line(page);
        page_write(page, STYLE_FAINT, "[%u] ", i + 1);
        page_wrap(page, STYLE_FAINT, page->column, names_of(page->footnotes)[i]);
    }
}
