#include "report/annotation.h"

#include "base/text.h"
#include "report/numbers.h"
#include "report/page.h"

#include <inttypes.h>
#include <math.h>

enum {
    GAP = 2,
    SHARE_WIDTH = 7,
    MIN_TEXT_ROOM = 48,
    TAB_WIDTH = 8,
    WARM_PERCENT = 2, /* of the largest value in its column keeps a line in an abridged text */
};

struct writer {
    struct page page;
    const struct annotations *all;
    const struct annotation_view *view;
    bool has_left_out;
    const struct annotation *function;
    GArray *ends; /* int: where each column that fits ends */
    bool has_shares;
    int text_start;
};

static const struct definition *definition_at(const struct writer *writer, guint column)
{
    return breakdown_column(writer->all->columns, column)->definition;
}

static const char *heading_at(const struct writer *writer, guint column)
{
    return definition_at(writer, column)->heading ?: definition_at(writer, column)->name;
}

static struct numeral cell(const struct writer *writer, const struct annotated_values *values,
                           guint column)
{
    long double value = values->of_column ? values->of_column[column] : NAN;
    if (isnan(value) || (value == 0 && column > 0))
        return (struct numeral){ "" };
    const struct definition *it = definition_at(writer, column);
    return numeral_in_unit(value, it->unit, column > 0 || it->traits & TRAIT_UPPER_BOUND);
}

static int column_width(const struct writer *writer, guint column)
{
    const struct annotation *it = writer->function;
    size_t width = 0;
    for (guint i = 0; i < it->lines->len; i++)
        width = MAX(
            width,
            strlen(cell(writer, &g_array_index(it->lines, struct annotated_line, i).values, column)
                       .text));
    for (guint i = 0; i < it->instructions->len; i++)
        width = MAX(
            width,
            strlen(cell(writer,
                        &g_array_index(it->instructions, struct annotated_instruction, i).values,
                        column)
                       .text));
    return (int)MAX(width, strlen(heading_at(writer, column)));
}

static void lay_out(struct writer *writer, bool keeps_all)
{
    const struct annotated_values *whole = &writer->function->values;
    const struct column *first = breakdown_column(writer->all->columns, 0);
    writer->has_shares =
        (first->is_additive || !first->formula) && whole->of_column && whole->of_column[0] > 0;
    g_array_set_size(writer->ends, 0);
    int position = 0;
    for (guint column = 0; column < writer->all->columns->columns->len; column++) {
        int end = position + GAP + column_width(writer, column);
        if (column > 1 && !keeps_all && end + MIN_TEXT_ROOM > writer->page.width)
            break;
        g_array_append_val(writer->ends, end);
        position = end + (column == 0 && writer->has_shares ? SHARE_WIDTH : 0);
    }
    writer->text_start = position + GAP;
}

static enum style style_of(const struct annotated_values *values)
{
    return values->is_hot ? STYLE_WARNING : values->of_column ? STYLE_PLAIN : STYLE_FAINT;
}

/* Writes the headings if `values` is NULL. */
static void write_numbers(struct writer *writer, const struct annotated_values *values)
{
    struct page *page = &writer->page;
    enum style style = values ? style_of(values) : STYLE_FAINT;
    if (values && values->is_hot)
        page_write(page, style, ">");
    for (guint column = 0; (!values || values->of_column) && column < writer->ends->len; column++) {
        int end = g_array_index(writer->ends, int, column);
        struct numeral value = values ? cell(writer, values, column) : (struct numeral){ "" };
        page_write_right(page, style, end, values ? value.text : heading_at(writer, column));
        if (column > 0 || !writer->has_shares || (values && values->of_column[0] == 0))
            continue;
        value = values ? numeral_percent(percentage(values->of_column[0],
                                                    writer->function->values.of_column[0]))
                       : (struct numeral){ "share" };
        page_write_right(page, style, end + SHARE_WIDTH, value.text);
    }
    page_move_to(page, writer->text_start);
}

static char *without_tabs(const char *text)
{
    GString *out = g_string_new(NULL);
    for (; *text; text++) {
        do
            g_string_append_c(out, *text == '\t' ? ' ' : *text);
        while (*text == '\t' && out->len % TAB_WIDTH);
    }
    return g_string_free(out, false);
}

static void write_title(struct writer *writer, const char *title)
{
    page_end_line(&writer->page);
    write_numbers(writer, NULL);
    page_write(&writer->page, STYLE_STRONG, "%s", title);
    page_end_line(&writer->page);
}

static const struct annotated_values *values_of_line(const GArray *lines, guint index)
{
    return &g_array_index(lines, struct annotated_line, index).values;
}

static const struct annotated_values *values_of_instruction(const GArray *instructions, guint index)
{
    return &g_array_index(instructions, struct annotated_instruction, index).values;
}

typedef const struct annotated_values *values_getter(const GArray *rows, guint index);

static long double value_at(const struct annotated_values *values, guint column)
{
    return values->of_column ? values->of_column[column] : 0;
}

/* Which lines or instructions to show, for g_free. A call counts with what it called. */
static bool *choose_rows(struct writer *writer, const GArray *rows, values_getter *get)
{
    guint context = MIN(writer->view->context, rows->len);
    bool *is_shown = g_new0(bool, rows->len + 1), has_any = false;
    for (guint column = 0; writer->view->is_abridged && column < writer->ends->len; column++) {
        if (column > 0 && !g_str_has_suffix(definition_at(writer, column)->name, INCLUSIVE_SUFFIX))
            continue;
        long double largest = 0;
        for (guint i = 0; i < rows->len; i++)
            largest = fmaxl(largest, value_at(get(rows, i), column));
        has_any |= largest > 0;
        for (guint i = 0; largest > 0 && i < rows->len; i++) {
            guint first = MAX(i, context) - context;
            if (100 * value_at(get(rows, i), column) >= WARM_PERCENT * largest)
                memset(is_shown + first, true, MIN(i + context + 1, rows->len) - first);
        }
    }
    for (guint i = 0; i < rows->len; i++) {
        /* The sign of a gap would take the room of a single row. */
        is_shown[i] |= !has_any || (i > 0 && is_shown[i - 1] && is_shown[i + 1]);
        writer->has_left_out |= !is_shown[i];
    }
    return is_shown;
}

static void write_gap(struct writer *writer)
{
    page_move_to(&writer->page, writer->text_start);
    page_write(&writer->page, STYLE_FAINT, "  ...");
    page_end_line(&writer->page);
}

static void write_source(struct writer *writer)
{
    const GArray *lines = writer->function->lines;
    g_autofree bool *is_shown = choose_rows(writer, lines, values_of_line);
    const struct annotated_line *last = NULL;
    for (guint i = 0; i < lines->len; i++) {
        const struct annotated_line *line = &g_array_index(lines, struct annotated_line, i);
        bool starts_file = !last || !g_str_equal(line->file, last->file);
        if (!is_shown[i])
            continue;
        if (starts_file)
            write_title(writer, line->file);
        else if (line->text && line->number > last->number + 1)
            write_gap(writer);
        last = line;
        g_autofree char *text = without_tabs(line->text ?: "");
        write_numbers(writer, &line->values);
        page_write(&writer->page, style_of(&line->values), "%5" PRIu32 "%s%s", line->number,
                   *text ? "  " : "", text);
        page_end_line(&writer->page);
    }
}

static void write_place(struct writer *writer, const struct annotated_instruction *instruction)
{
    g_autofree char *base = g_path_get_basename(instruction->file);
    const struct source_text *source =
        g_hash_table_lookup(writer->all->originals.sources, instruction->file);
    bool has_text = source && instruction->line && instruction->line <= source->count;
    g_autofree char *text = without_tabs(has_text ? source->lines[instruction->line - 1] : "");
    g_autofree char *place =
        g_strdup_printf("%s:%" PRIu32 "  %s", base, instruction->line, g_strstrip(text));
    page_move_to(&writer->page, writer->text_start);
    page_write_fitted(&writer->page, STYLE_FAINT,
                      MAX(writer->page.width - writer->text_start, MIN_TEXT_ROOM),
                      g_strchomp(place));
    page_end_line(&writer->page);
}

static void write_code(struct writer *writer)
{
    const GArray *instructions = writer->function->instructions;
    g_autofree bool *is_shown = choose_rows(writer, instructions, values_of_instruction);
    const struct annotated_instruction *last = NULL;
    for (guint i = 0; i < instructions->len; i++) {
        const struct annotated_instruction *it =
            &g_array_index(instructions, struct annotated_instruction, i);
        if (!is_shown[i])
            continue;
        bool follows = last && last + 1 == it;
        if (!last)
            write_title(writer, "instructions");
        else if (!follows)
            write_gap(writer);
        last = it;
        if (it->file &&
            (!follows || it->line != it[-1].line || g_strcmp0(it->file, it[-1].file) != 0))
            write_place(writer, it);
        write_numbers(writer, &it->values);
        page_write(&writer->page, style_of(&it->values), "%c %" PRIx64 "%s%s",
                   it->is_target ? '*' : ' ', it->address, it->text ? "  " : "", it->text ?: "");
        page_end_line(&writer->page);
    }
}

static void write_summary(struct writer *writer)
{
    const struct annotation *it = writer->function;
    struct page *page = &writer->page;
    page_write(page, STYLE_STRONG, "%s", it->name);
    page_write(page, STYLE_FAINT, " in %s", it->module);
    page_end_line(page);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < writer->ends->len; i++) {
        const struct column *column = breakdown_column(writer->all->columns, i);
        const struct figure *total =
            summary_figure(writer->all->columns->summary, column->definition->name);
        long double value = it->values.of_column ? it->values.of_column[i]
                            : column->formula    ? column->of_nothing
                                                 : 0;
        g_autofree char *source = page_cite(page, &column->provenance);
        g_string_append_printf(text, "%s%s %s (", i ? ", " : "", column->definition->name,
                               numeral_in_unit(value, column->definition->unit, i > 0).text);
        if (i == 0 && column->is_additive && total && total->value > 0)
            g_string_append_printf(text, "%s of the total; ",
                                   numeral_percent(percentage(value, total->value)).text);
        g_string_append_printf(text, "%s)", source);
    }
    page_wrap(page, STYLE_PLAIN, 0, text->str);
    FOR_EACH_NAME (notice, names_of(it->notices))
        page_wrap(page, STYLE_WARNING, 0, notice);
}

void annotations_write_text(const struct annotations *all, const struct annotation_view *view,
                            FILE *out)
{
    g_autoptr(GArray) ends = g_array_new(false, false, sizeof(int));
    struct writer writer = { page_create(out), all, view, .ends = ends };
    guint count = MIN(all->functions->len, view->limit ?: G_MAXUINT);
    for (guint i = 0; i < count; i++) {
        writer.function = all->functions->pdata[i];
        lay_out(&writer, view->keeps_all_columns);
        write_summary(&writer);
        if (view->has_source)
            write_source(&writer);
        if (view->has_code)
            write_code(&writer);
        page_end_line(&writer.page);
    }
    page_write(&writer.page, STYLE_FAINT, "> has %d%% or more of its function%s", HOT_PERCENT,
               view->has_code ? "; * is the target of a jump" : "");
    page_end_line(&writer.page);
    if (writer.has_left_out)
        page_wrap(&writer.page, STYLE_FAINT, 0,
                  "Parts with little or nothing are left out; --function NAME shows all of one.");
    if (all->columns->summary->repeats > 1) {
        page_write(&writer.page, STYLE_FAINT, "Values are sums of %u runs.",
                   all->columns->summary->repeats);
        page_end_line(&writer.page);
    }
    page_write_footnotes(&writer.page);
    release_page(&writer.page);
}
