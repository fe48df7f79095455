/* The totals and metrics of the text report. */
#include "report/text_parts.h"

#include "base/order.h"
#include "report/numbers.h"
#include "report/sentences.h"

#include <math.h>

enum {
    INDENT = 2,
    VALUE_END = 46,
    UNIT_WIDTH = 15,
    SOURCE_COLUMN = 64,
    LINE_COLUMN = 10,
    PARTS_COLUMN = 16
};

void text_write_headline(struct page *page, const struct summary *summary)
{
    g_autofree char *line = sentence_fill(summary, summary->measurement->headline).text;
    if (*line)
        page_wrap(page, STYLE_STRONG, 0, line);
    if (summary->result->run_totals->len && summary->result->runs->len > 2) {
        page_write(page, STYLE_STRONG, "Totals and tables are sums of %u runs.",
                   summary->result->runs->len - 1);
        page_end_line(page);
    }
}

void text_write_next_steps(struct page *page, const struct summary *summary)
{
    g_auto(GStrv) steps = sentences_for_next_steps(summary);
    if (*steps)
        page_heading(page, "What to measure next");
    for (char **step = steps; *step; step++) {
        page_move_to(page, INDENT);
        page_wrap(page, STYLE_PLAIN, 2 * INDENT, *step);
    }
}

static void write_source(struct page *page, const struct provenance *provenance)
{
    g_autofree char *source = page_cite(page, provenance);
    page_move_to(page,
                 MAX(MIN(SOURCE_COLUMN, page->width - (int)strlen(source)), page->column + 1));
    page_write(page, STYLE_FAINT, "%s", source);
    page_end_line(page);
}

static void write_figure(struct page *page, const struct figure *figure, const char *unit)
{
    g_autofree char *value = g_strconcat(figure->is_lower_bound && figure->value ? ">" : "",
                                         numeral_in_unit(figure->value, unit, false).text, NULL);
    page_move_to(page, INDENT);
    page_write_fitted(page, STYLE_PLAIN, VALUE_END - INDENT - 1 - (int)strlen(value), figure->name);
    page_write_right(page, STYLE_PLAIN, VALUE_END, value);
    if (unit && !g_str_equal(unit, "%") && !isnan(figure->value)) {
        page_move_to(page, page->column + 1);
        page_write_fitted(page, STYLE_PLAIN, UNIT_WIDTH, unit);
    }
    write_source(page, &figure->provenance);
}

static int compare_parts(const void *first, const void *second)
{
    const struct figure *a = *(struct figure *const *)first, *b = *(struct figure *const *)second;
    return ORDER(b->value, a->value);
}

static void write_parts(struct page *page, const struct summary *summary,
                        const struct section *section)
{
    const struct figure *whole = summary_figure(summary, names_of(section->names)[0]);
    struct provenance provenance = whole->provenance;
    g_autoptr(GPtrArray) parts = g_ptr_array_new();
    FOR_EACH_NAME (name, names_of(section->names) + 1) {
        const struct figure *part = summary_figure(summary, name);
        if (part->value > 0) {
            g_ptr_array_add(parts, (void *)part);
            provenance = provenance_weakest(provenance, part->provenance);
        }
    }
    if (!parts->len || !(whole->value > 0))
        return;
    g_ptr_array_sort(parts, compare_parts);

    page_move_to(page, INDENT);
    page_write_fitted(page, STYLE_PLAIN, PARTS_COLUMN - INDENT - 1, section->title);
    for (guint i = 0; i < parts->len; i++) {
        const struct figure *part = parts->pdata[i];
        const char *dot = strrchr(part->name, '.');
        g_autofree char *text =
            g_strdup_printf("%s %s%s", numeral_percent(percentage(part->value, whole->value)).text,
                            dot ? dot + 1 : part->name, i + 1 < parts->len ? "," : "");
        if (page->column + 1 + strlen(text) >= SOURCE_COLUMN - 1)
            page_end_line(page);
        page_move_to(page, MAX(PARTS_COLUMN, page->column + 1));
        page_write(page, STYLE_PLAIN, "%s", text);
    }
    write_source(page, &provenance);
}

/* Of several lines in a row that are unavailable, the first says why. */
static void write_line(struct page *page, const struct summary *summary,
                       const struct section *section, bool *lacked_last)
{
    struct sentence sentence = sentence_fill(summary, section->text);
    g_autofree char *text = sentence.text;
    bool is_repeat = *lacked_last && !*text;
    *lacked_last = !*text;
    if (is_repeat)
        return;
    page_write(page, STYLE_STRONG, "%s ", section->title);
    page_move_to(page, LINE_COLUMN);
    if (*sentence.text) {
        page_write(page, STYLE_PLAIN, "%s", sentence.text);
        write_source(page, &sentence.provenance);
    } else {
        g_autofree char *reason = g_strconcat("unavailable: ", sentence.provenance.note, NULL);
        page_wrap(page, STYLE_FAINT, LINE_COLUMN, reason);
    }
}

/* One line stands for a long section that is all unavailable for one reason. */
static bool write_as_absent(struct page *page, const struct summary *summary,
                            const struct section *section)
{
    const struct figure *first = summary_figure(summary, names_of(section->names)[0]);
    FOR_EACH_NAME (name, names_of(section->names)) {
        const struct figure *figure = summary_figure(summary, name);
        if (!isnan(figure->value) || g_strcmp0(figure->provenance.note, first->provenance.note))
            return false;
    }
    if (names_count(section->names) < 3)
        return false;
    page_end_line(page);
    page_write_fitted(page, STYLE_STRONG, SOURCE_COLUMN - 2, section->title);
    write_source(page, &first->provenance);
    return true;
}

bool text_write_figures(struct page *page, const struct summary *summary, bool is_brief)
{
    const GArray *sections = summary->measurement->sections, *events = summary->result->events;
    bool lacked_last = false, has_words = false, has_more = false;
    bool is_in_words = false; /* parts go with the group before them */
    for (guint i = 0; i < sections->len; i++)
        has_words |= g_array_index(sections, struct section, i).text != NULL;
    for (guint i = 0; i < sections->len; i++) {
        const struct section *section = &g_array_index(sections, struct section, i);
        if (section->text && !is_in_words)
            page_end_line(page);
        is_in_words = section->text || (is_in_words && section->is_parts);
        if (section->text) {
            write_line(page, summary, section, &lacked_last);
            continue;
        }
        if (is_brief && has_words && !is_in_words) {
            has_more = true;
            continue;
        }
        if (section->is_parts) {
            write_parts(page, summary, section);
            continue;
        }
        if (write_as_absent(page, summary, section))
            continue;
        page_heading(page, *section->title ? section->title : "Totals");
        FOR_EACH_NAME (name, names_of(section->names)) {
            const struct figure *figure = summary_figure(summary, name);
            write_figure(page, figure, figure->definition->unit);
        }
    }
    if (events->len)
        page_heading(page, "Events");
    for (guint i = 0; i < events->len; i++) {
        const struct event_count *event = &g_array_index(events, struct event_count, i);
        write_figure(page, &(struct figure){ event->name, NULL, event->value, event->provenance },
                     NULL);
    }
    return has_more;
}
