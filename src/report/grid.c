#include "report/grid.h"

#include "base/text.h"
#include "report/short_name.h"

enum {
    GAP = 2,
    REMARK_INDENT = 6,
    MIN_NAME_WIDTH = 10,
    MAX_MARKDOWN_NAME = 120
};

struct grid grid_create(const char *kinds)
{
    return (struct grid){ kinds, g_ptr_array_new_with_free_func(g_free),
                          g_ptr_array_new_with_free_func(g_free) };
}

void release_grid(struct grid *grid)
{
    g_ptr_array_unref(grid->cells);
    g_ptr_array_unref(grid->remarks);
}

void grid_add(struct grid *grid, const char *text)
{
    g_ptr_array_add(grid->cells, text_printable(text ?: ""));
}

guint grid_row_count(const struct grid *grid)
{
    return grid->cells->len / strlen(grid->kinds) - 1;
}

void grid_add_remark(struct grid *grid, const char *text)
{
    g_ptr_array_set_size(grid->remarks, (int)grid_row_count(grid));
    g_ptr_array_add(grid->remarks, g_strdup(text));
}

static const char *cell(const struct grid *grid, guint row, guint column)
{
    return grid->cells->pdata[row * strlen(grid->kinds) + column];
}

static char *fit_cell(const struct grid *grid, guint row, guint column, size_t width)
{
    bool is_function = grid->has_functions && column == strcspn(grid->kinds, "u");
    return (is_function ? name_fit : text_fit)(cell(grid, row, column), width);
}

/* 0 for a column that is left out. */
static int *measure_columns(const struct grid *grid)
{
    int *widths = g_new0(int, strlen(grid->kinds));
    for (guint column = 0; grid->kinds[column]; column++) {
        for (guint row = 1; row <= grid_row_count(grid); row++)
            widths[column] = MAX(widths[column], (int)text_width(cell(grid, row, column)));
        if (widths[column])
            widths[column] = MAX(widths[column], (int)text_width(cell(grid, 0, column)));
    }
    return widths;
}

/* The first name gets about three times the room of the others. */
static void shrink_names(const struct grid *grid, int *widths, int room)
{
    const char *kinds = grid->kinds;
    for (guint column = 0; kinds[column]; column++)
        room -= widths[column] ? widths[column] + GAP : 0;
    for (; room < 0; room++) {
        int *widest = NULL, most = 0;
        for (guint column = 0; kinds[column]; column++) {
            int weighted = widths[column] * (kinds + column == strchr(kinds, 'u') ? 1 : 3);
            if (kinds[column] == 'u' && widths[column] > MIN_NAME_WIDTH && weighted > most) {
                widest = &widths[column];
                most = weighted;
            }
        }
        if (!widest)
            return;
        --*widest;
    }
}

void grid_write_text(const struct grid *grid, struct page *page)
{
    g_autofree int *widths = measure_columns(grid);
    g_autofree int *wanted = measure_columns(grid);
    shrink_names(grid, widths, page->width);
    /* A second name gives way altogether before the first becomes unreadable. */
    const char *first = strchr(grid->kinds, 'u'), *last = strrchr(grid->kinds, 'u');
    if (first != last &&
        widths[first - grid->kinds] < MIN(wanted[first - grid->kinds], 2 * MIN_NAME_WIDTH)) {
        widths[first - grid->kinds] = wanted[first - grid->kinds];
        widths[last - grid->kinds] = 0;
        shrink_names(grid, widths, page->width);
    }
    for (guint row = 0; row <= grid_row_count(grid); row++) {
        enum style style = row ? STYLE_PLAIN : STYLE_FAINT;
        int end = 0;
        for (guint column = 0; grid->kinds[column]; column++) {
            const char *text = cell(grid, row, column);
            end += widths[column] ? GAP + widths[column] : 0;
            if (!widths[column] || !*text)
                continue;
            if (grid->kinds[column] == 'n') {
                page_write_right(page, style, end, text);
            } else {
                page_move_to(page, end - widths[column]);
                g_autofree char *fitted = fit_cell(grid, row, column, widths[column]);
                page_write(page, style, "%s", fitted);
            }
        }
        page_end_line(page);
        if (row < grid->remarks->len && grid->remarks->pdata[row]) {
            page_move_to(page, REMARK_INDENT);
            page_wrap(page, STYLE_FAINT, REMARK_INDENT, grid->remarks->pdata[row]);
        }
    }
}

char *markdown_words(const char *text)
{
    g_autofree char *printable = text_printable(text);
    GString *out = g_string_new(NULL);
    for (const char *at = printable; *at; at++) {
        if (strchr("\\`*_[]<>&|~$#@!", *at) || (*at == ':' && at[1] != ' '))
            g_string_append_c(out, '\\');
        g_string_append_c(out, *at);
    }
    return g_string_free(out, false);
}

char *markdown_code(const char *text)
{
    g_autofree char *fitted = text_fit(text, MAX_MARKDOWN_NAME);
    size_t longest = 0;
    for (const char *at = fitted; *at; at++)
        longest = MAX(longest, strspn(at, "`"));
    g_autofree char *fence = g_strnfill(longest + 1, '`');
    const char *space = longest ? " " : "";
    return *fitted ? g_strconcat(fence, space, fitted, space, fence, NULL) : g_strdup("");
}

static void write_markdown_cell(const char *text, bool is_code, FILE *out)
{
    g_autofree char *escaped = is_code ? markdown_code(text) : markdown_words(text);
    g_autoptr(GString) written = g_string_new(escaped);
    if (is_code) { /* a bar ends the cell even there, and so does one after a backslash */
        g_string_replace(written, "\\|", "\\ |", 0);
        g_string_replace(written, "|", "\\|", 0);
    }
    fprintf(out, "| %s ", written->str);
}

void grid_write_markdown(const struct grid *grid, FILE *out)
{
    g_autofree int *widths = measure_columns(grid);
    for (guint row = 0; row <= grid_row_count(grid); row++) {
        for (guint column = 0; grid->kinds[column]; column++) {
            g_autofree char *text = fit_cell(grid, row, column, MAX_MARKDOWN_NAME);
            if (widths[column])
                write_markdown_cell(text, row && grid->kinds[column] == 'u', out);
        }
        fputs("|\n", out);
        for (guint column = 0; !row && grid->kinds[column]; column++) {
            if (widths[column])
                fputs(grid->kinds[column] == 'n' ? "| ---: " : "| --- ", out);
        }
        fputs(row ? "" : "|\n", out);
    }
}
