/* The table of the text report: numbers on the left, and names in the room that remains. */
#include "report/text_parts.h"

#include "base/text.h"
#include "report/naming_hint.h"
#include "report/numbers.h"
#include "report/short_name.h"
#include "report/waiters.h"

#include <math.h>

#define INLINED " (inlined)"

enum {
    DEFAULT_ROWS = 15,
    ROWS_ALWAYS_SHOWN = 3,
    PARTIES_SHOWN = 3,
    GAP = 2,
    SHARE_WIDTH = 6,
    DETAIL_INDENT = 6,
    MIN_NAME_ROOM = 28,
    MIN_ASIDE_ROOM = sizeof("[generated]") - 1,
    MAX_HEADING_WIDTH = 32,
};

struct layout {
    const struct breakdown *rows;
    GPtrArray *shown;  /* struct row */
    GArray *ends;      /* int: where each column that fits ends */
    long double total; /* of the first column, or NAN if its rows are no shares of anything */
    bool is_cumulative;
    long double sum; /* of the rows so far */
    int name_start, name_width, aside_width;
};

static bool is_by(const struct grouping *grouping, const char *name)
{
    return g_str_equal(grouping->name, name);
}

static const char *heading_of(const struct column *column)
{
    return column->definition->heading ?: column->definition->name;
}

static char *fitted_heading(const struct column *column)
{
    return text_fit(heading_of(column), MAX_HEADING_WIDTH);
}

/* Samples can estimate something of which the kernel has counted nothing. */
static struct numeral share_of(const struct layout *layout, long double value)
{
    return numeral_percent(layout->total ? percentage(value, layout->total) : NAN);
}

static struct numeral cell(const struct breakdown *rows, const struct row *row, guint column)
{
    const struct definition *definition = breakdown_column(rows, column)->definition;
    return numeral_in_unit(breakdown_value(rows, row, column), definition->unit,
                           column > 0 || definition->traits & TRAIT_UPPER_BOUND);
}

/* A stack goes by its innermost function, with its callers beneath. */
static const char *name_of(const struct breakdown *rows, const struct description *description)
{
    const struct field *fields = description->fields;
    return rows->grouping->steps && fields[1].text ? fields[1].text : fields[0].text;
}

/* The field after the name, or for an instruction its function and line together. A library's
 * version, and the loader's architecture, are left out to make room. */
static char *aside_of(const struct breakdown *rows, const struct description *description)
{
    const struct field *fields = description->fields;
    if (rows->parts || rows->grouping->is_by_call || is_by(rows->grouping, "nesting"))
        return g_strdup("");
    const char *grouping = rows->grouping->name;
    if (g_str_equal(grouping, "instruction") && fields[2].text)
        return g_strjoin(" ", fields[2].text, fields[4].text ? fields[1].text : NULL, NULL);
    if (g_str_equal(grouping, "line") && fields[5].text)
        return g_strconcat(fields[5].text, INLINED, NULL);
    const char *text = fields[rows->grouping->steps ? 2 : 1].text ?: "";
    const char *suffix = g_str_equal(grouping, "function") ? strstr(text, ".so.") : NULL;
    if (g_str_equal(text, "[kernel.kallsyms]"))
        return g_strdup("[kernel]");
    if (suffix && g_str_has_prefix(text, "ld-linux"))
        return g_strdup("ld.so");
    return g_strndup(text, suffix ? (size_t)(suffix - text) : strlen(text));
}

static const char *aside_heading(const struct grouping *grouping)
{
    return grouping->parts || grouping->is_by_call || grouping->fold ? "" : grouping->fields[grouping->steps ? 1 : 0] ?: "";
}

static int width_of(const char *text)
{
    g_autofree char *printable = text_printable(text);
    return (int)text_width(printable);
}

static void lay_out_numbers(struct layout *layout, const struct page *page, bool keep_all)
{
    bool has_short_names = is_by(layout->rows->grouping, "region");
    int position = 0, name_room = has_short_names ? MIN_NAME_ROOM / 2 : MIN_NAME_ROOM;
    for (guint column = 0; column < layout->rows->columns->len; column++) {
        const struct column *it = breakdown_column(layout->rows, column);
        g_autofree char *heading = fitted_heading(it);
        int width = width_of(heading);
        for (guint i = 0; i < layout->shown->len; i++)
            width = MAX(width, width_of(cell(layout->rows, layout->shown->pdata[i], column).text));
        int end = position + GAP + width;
        if (column > 0 && !keep_all && end + GAP + name_room > page->width)
            break;
        g_array_append_val(layout->ends, end);
        position = end + (column == 0 && !isnan(layout->total)
                              ? (1 + SHARE_WIDTH) * (1 + layout->is_cumulative)
                              : 0);
    }
    layout->name_start = position + GAP;
}

static void lay_out_names(struct layout *layout, const struct page *page)
{
    const struct grouping *grouping = layout->rows->grouping;
    int name = width_of(grouping->name), aside = width_of(aside_heading(grouping));
    for (guint i = 0; i < layout->shown->len; i++) {
        SCOPED(description)
        struct description description =
            breakdown_describe(layout->rows, layout->shown->pdata[i], DEMANGLE_NAME);
        g_autofree char *text = aside_of(layout->rows, &description);
        name = MAX(name, width_of(name_of(layout->rows, &description)));
        aside = MAX(aside, width_of(text));
    }
    int room = MAX(page->width - layout->name_start, MIN_NAME_ROOM / 2) - GAP;
    layout->name_width =
        MIN(name, grouping->fold ? room + GAP
                                 : room - MIN(aside, MAX(room / 4, MIN(room / 3, MIN_ASIDE_ROOM))));
    layout->aside_width = room - layout->name_width;
}

static void write_names(struct page *page, const struct layout *layout, enum style style,
                        const char *name, const char *aside)
{
    page_move_to(page, layout->name_start);
    bool is_symbol = grouping_names_functions(layout->rows->grouping) || strstr(name, "::");
    g_autofree char *fitted = (is_symbol ? name_fit : text_fit)(name, layout->name_width);
    page_write(page, style, "%s", fitted);
    if (is_by(layout->rows->grouping, "region")) { /* what it is in, where there is room for that */
        if (*aside && page->column + (int)strlen(" in ") + width_of(aside) <= page->width) {
            page_write(page, STYLE_FAINT, " in ");
            page_write_fitted(page, STYLE_FAINT, width_of(aside), aside);
        }
    } else if (*aside) {
        page_move_to(page, layout->name_start + layout->name_width + GAP);
        /* A cut would keep this mark, and lose the name. */
        bool drops_mark = width_of(aside) > layout->aside_width && g_str_has_suffix(aside, INLINED);
        g_autofree char *text = g_strndup(aside, strlen(aside) - drops_mark * strlen(INLINED));
        page_write_name(page, STYLE_FAINT, layout->aside_width, text);
    }
    page_end_line(page);
}

static void write_title(struct page *page, const struct layout *layout)
{
    g_autoptr(GString) sources = g_string_new(NULL);
    g_autofree char *first = page_cite(page, &breakdown_column(layout->rows, 0)->provenance);
    for (guint column = 1; column < layout->ends->len; column++) {
        const struct column *it = breakdown_column(layout->rows, column);
        g_autofree char *source = page_cite(page, &it->provenance);
        if (!g_str_equal(source, first))
            g_string_append_printf(sources, "; %s: %s", heading_of(it), source);
    }
    const struct filter *filter = layout->rows->summary->filter;
    if (filter)
        g_string_append_printf(sources, "; only %s; shares are of the whole run", filter->text);
    g_autofree char *all = g_strdup_printf("(%s%s)", first, sources->str);
    page_end_line(page);
    page_write(page, STYLE_STRONG, "By %s ", layout->rows->grouping->name);
    page_wrap(page, STYLE_FAINT, GAP, all);
}

/* Writes the headings if `row` is NULL. */
static void write_numbers(struct page *page, struct layout *layout, const struct row *row)
{
    enum style style = row ? STYLE_PLAIN : STYLE_FAINT;
    for (guint column = 0; column < layout->ends->len; column++) {
        int end = g_array_index(layout->ends, int, column);
        struct numeral value = row ? cell(layout->rows, row, column) : (struct numeral){ "" };
        g_autofree char *heading = fitted_heading(breakdown_column(layout->rows, column));
        page_write_right(page, style, end, row ? value.text : heading);
        if (column == 0 && !isnan(layout->total)) {
            value = row ? share_of(layout, breakdown_value(layout->rows, row, 0))
                        : (struct numeral){ "share" };
            page_write_right(page, style, end + 1 + SHARE_WIDTH, value.text);
        }
        if (column == 0 && layout->is_cumulative) {
            value = row ? numeral_percent(cumulative_percent(&layout->sum, row, layout->total))
                        : (struct numeral){ "cum." };
            page_write_right(page, style, end + 2 * (1 + SHARE_WIDTH), value.text);
        }
    }
}

static void write_remark(struct page *page, const char *remark)
{
    page_move_to(page, DETAIL_INDENT);
    page_wrap(page, STYLE_FAINT, DETAIL_INDENT, remark);
}

/* Beneath a row that has parts: its name if that was cut, what it is, and then those. */
static void write_details(struct page *page, const struct layout *layout, const struct row *row,
                          const struct description *description)
{
    if (!row->next_part)
        return;
    g_autofree char *parts = report_parts(layout->rows, row);
    g_autofree char *fitted = text_fit(parts, 2 * (size_t)(page->width - 2 * DETAIL_INDENT));
    bool was_cut = width_of(description->fields[0].text) > layout->name_width;
    g_autofree char *name = text_fit(was_cut ? description->fields[0].text : "", page->width);
    g_autofree char *text = g_strdup_printf("%s%s%s; in %s", name, was_cut ? ": " : "",
                                            description->remark ?: "", fitted);
    write_remark(page, text);
}

static void write_rest(struct page *page, const struct layout *layout, guint count, long double sum)
{
    page_move_to(page, GAP);
    page_write(page, STYLE_FAINT, "and %s more", numeral_grouped(count).text);
    if (layout->total > 0 && breakdown_column(layout->rows, 0)->is_additive)
        page_write(page, STYLE_FAINT, ", with %s", share_of(layout, sum).text);
    if (count > layout->rows->left_out)
        page_write(page, STYLE_FAINT, "; --limit 0 shows all");
    page_end_line(page);
}

/* The value below which a row only makes the table longer. Where a name is what the user looks
 * for, as among threads or regions, there is none. */
static long double trifle_bound(const struct report *report, const struct breakdown *rows)
{
    const struct arrangement *order = &report->arrangement;
    bool is_chosen = *report->columns || rows->summary->filter || order->by_name ||
                     order->is_reversed || order->min_share || order->up_to;
    bool has_many = rows->grouping->is_by_code || rows->grouping->label_kind == LABEL_DATA;
    return report->hides_trifles && has_many && !is_chosen && rows->rows->len > DEFAULT_ROWS &&
                   rows->columns->len
               ? rows_total(rows) / 2000
               : NAN;
}

struct error *text_write_rows(struct page *page, const struct report *report,
                              const struct breakdown *rows)
{
    g_autoptr(GPtrArray) shown = g_ptr_array_new();
    guint limit = report_row_count(report, rows->rows->len, DEFAULT_ROWS), hidden = rows->left_out;
    long double hidden_sum = rows->left_out_sum, least = trifle_bound(report, rows);
    for (guint i = 0; i < rows->rows->len; i++) {
        struct row *row = rows->rows->pdata[i];
        if (row_is_empty(rows, row) && !(rows->grouping->is_ordered && row->key.owner))
            continue;
        if (report->is_brief && !(row->rank > 0))
            continue;
        if (shown->len < limit && !(row->rank < least && shown->len >= ROWS_ALWAYS_SHOWN)) {
            g_ptr_array_add(shown, row);
        } else {
            hidden++;
            hidden_sum += isinf(row->rank) ? 0 : row->rank;
        }
    }
    if (!shown->len && !hidden && !(rows->summary->filter && rows->columns->len))
        return NULL;
    SCOPED(parties) struct parties *parties = NULL;
    if (rows->grouping->has_waiters && !report->is_brief)
        TRY(parties_collect(rows->summary->result, true, &parties));

    g_autoptr(GArray) ends = g_array_new(false, false, sizeof(int));
    struct layout layout = { rows, shown, ends, rows_total(rows),
                             report->arrangement.is_cumulative };
    lay_out_numbers(&layout, page, *report->columns != NULL);
    lay_out_names(&layout, page);

    write_title(page, &layout);
    write_numbers(page, &layout, NULL);
    write_names(page, &layout, STYLE_FAINT, rows->grouping->name, aside_heading(rows->grouping));
    for (guint i = 0; i < shown->len; i++) {
        SCOPED(description)
        struct description description = breakdown_describe(rows, shown->pdata[i], DEMANGLE_NAME);
        g_autofree char *aside = aside_of(rows, &description);
        write_numbers(page, &layout, shown->pdata[i]);
        write_names(page, &layout, STYLE_PLAIN, name_of(rows, &description), aside);
        if (rows->parts)
            write_details(page, &layout, shown->pdata[i], &description);
        else if (description.remark)
            write_remark(page, description.remark);
        if (parties)
            waiters_write(page, parties, ((struct row *)shown->pdata[i])->key.owner,
                          rows->grouping->has_holders, report->limit ? PARTIES_SHOWN : 0);
    }
    if (hidden)
        write_rest(page, &layout, hidden, hidden_sum);
    g_autofree char *hint = naming_hint(rows, shown, layout.total);
    if (hint) {
        page_move_to(page, GAP);
        page_wrap(page, STYLE_FAINT, 2 * GAP, hint);
    }
    return NULL;
}
