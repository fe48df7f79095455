/* A diff for people: the same parts as text or as Markdown. */
#include "report/diff.h"

#include "base/text.h"
#include "report/findings.h"
#include "report/grid.h"
#include "report/numbers.h"

#include <math.h>

enum {
    DEFAULT_ROWS = 15,
    OTHER_TABLE_ROWS = 8,
    ROWS_ALWAYS_SHOWN = 5,
    MAX_TOTALS = 14,
    MAX_MARKDOWN_ROWS = 200 /* a comment on GitHub holds 65,536 characters */
};

struct writer {
    const struct diff *diff;
    struct page page;
    bool is_markdown;
};

/* ---- The two styles. ---- */

static void write_words(struct writer *writer, enum style style, const char *text)
{
    if (!writer->is_markdown) {
        page_wrap(&writer->page, style, 0, text);
        return;
    }
    g_autofree char *words = markdown_words(text);
    fprintf(writer->page.out,
            style == STYLE_PLAIN || style == STYLE_FAINT ? "%s\n\n" : "**%s**\n\n", words);
}

static void write_table(struct writer *writer, const char *title, const struct grid *table)
{
    if (!grid_row_count(table))
        return;
    if (writer->is_markdown) {
        write_words(writer, STYLE_STRONG, title);
        grid_write_markdown(table, writer->page.out);
        fputc('\n', writer->page.out);
    } else {
        page_heading(&writer->page, title);
        grid_write_text(table, &writer->page);
    }
}

static void write_findings(struct writer *writer)
{
    const GArray *findings = writer->diff->comparison->findings;
    if (!writer->is_markdown)
        findings_write_text(&writer->page, findings, false);
    for (guint i = 0; writer->is_markdown && i < findings->len; i++) {
        const struct finding *finding = &g_array_index(findings, struct finding, i);
        g_autofree char *words = markdown_words(finding->text);
        fprintf(writer->page.out, "> **%s:** %s\n\n", severity_name(finding->severity), words);
    }
}

/* ---- Numbers. ---- */

static struct numeral with_sign(long double value, struct numeral numeral)
{
    struct numeral out;
    snprintf(out.text, sizeof(out.text), "%s%.46s", value > 0 ? "+" : "", numeral.text);
    return out;
}

/* With enough digits to be held against a limit. */
static struct numeral percent_of(const struct change *change)
{
    long double percent = change_percent(change), size = fabsl(percent);
    struct numeral numeral = { "" };
    if (size >= 1e4 && !isinf(size))
        snprintf(numeral.text, sizeof(numeral.text), "%.20sx",
                 numeral_short(1 + percent / 100).text);
    else if (size > 0 && size < 0.005)
        snprintf(numeral.text, sizeof(numeral.text), "%c0.00%%", percent > 0 ? '+' : '-');
    else if (percent > -100 && percent < -99.9) /* -100% is for what is gone */
        numeral = (struct numeral){ "-99.9%" };
    else if (size > 0 && !isinf(size))
        snprintf(numeral.text, sizeof(numeral.text), "%+.*Lf%%", size < 10 ? 2 : 1, percent);
    return numeral;
}

static struct numeral difference_of(const struct change *change, const char *unit, bool is_short)
{
    long double difference = change_difference(change);
    return with_sign(difference, g_strcmp0(unit, "%") == 0
                                     ? numeral_grouped(difference)
                                     : numeral_in_unit(difference, unit, is_short));
}

static void add_values(const struct writer *writer, struct grid *table, const struct change *change,
                       const char *unit)
{
    bool is_large = fmaxl(change->values[OLD], change->values[NEW]) >= 1e6;
    bool is_short = is_large && !writer->is_markdown && writer->page.width < 110;
    FOR_EACH_SIDE(side)
    grid_add(table, numeral_in_unit(change->values[side], unit, is_short).text);
    grid_add(table, difference_of(change, unit, is_short).text);
}

static const char *noise_word(const struct change *change)
{
    return isnan(change->noise) || !(fabsl(change_difference(change)) > 0) ? NULL
           : change_is_noise(change)                                       ? "within"
                                                                           : "beyond";
}

static void add_headings(struct grid *table, const char *const *headings)
{
    FOR_EACH_NAME (heading, headings)
        grid_add(table, heading);
}

/* ---- The parts. ---- */

char *diff_verdict(const struct diff *diff)
{
    guint failures = gate_count_failures(diff->judgements), count = diff->judgements->len;
    return !diff->comparison->is_comparable ? g_strdup_printf("%shese runs are not comparable.",
                                                              count ? "The gate failed: t" : "T")
           : failures ? g_strdup_printf("The gate failed: %u of %u limit%s not met.", failures,
                                        count, count == 1 ? "" : "s")
           : count
               ? g_strdup_printf("The gate passed: %u limit%s met.", count, count == 1 ? "" : "s")
               : NULL;
}

static void write_verdict(struct writer *writer)
{
    const GArray *judgements = writer->diff->judgements;
    g_autofree char *text = diff_verdict(writer->diff);
    if (text)
        write_words(
            writer,
            gate_count_failures(judgements) || !judgements->len ? STYLE_ERROR : STYLE_STRONG, text);
}

/* Whatever was measured, these are why anyone changes a program. */
static void add_times(struct names *names)
{
    names_add_once(names, "time.wall");
    names_add_once(names, "time.cpu");
}

/* The figures that the measurement itself puts first. */
static struct names leading_figures(const struct diff *diff, const struct row_changes *rows)
{
    struct names names = { 0 };
    for (guint i = 0; i < rows->columns->len; i++)
        names_add_once(&names, row_changes_column(rows, i)->of[NEW]->definition->name);
    const GArray *sections = diff->report->summary->measurement->sections;
    if (names_count(names)) /* or else the first section has the headline */
        add_times(&names);
    for (guint i = 0; i < sections->len; i++) {
        const struct section *section = &g_array_index(sections, struct section, i);
        FOR_EACH_NAME (name, names_of(section->is_parts ? (struct names){ 0 } : section->names))
            names_add_once(&names, name);
    }
    if (names_count(names))
        add_times(&names);
    for (guint i = 0; i < diff->comparison->figures->len; i++) {
        const struct figure_change *it =
            &g_array_index(diff->comparison->figures, struct figure_change, i);
        if (it->is_event || !sections->len || diff->report->limit == 0)
            names_add_once(&names, it->name);
    }
    return names;
}

static void write_headline(struct writer *writer, struct names leading)
{
    const struct figure_change *first = NULL;
    FOR_EACH_NAME (name, names_of(leading)) {
        const struct figure_change *it = comparison_figure(writer->diff->comparison, name);
        if (!first && it && !isnan(change_difference(&it->change)))
            first = it;
    }
    if (!first)
        return;
    const struct change *change = &first->change;
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s: %s", first->name,
                    numeral_in_unit(change->values[OLD], first->unit, false).text);
    const char *unit = g_strcmp0(first->unit, "seconds") == 0 ? " s" : "";
    if (change_difference(change) == 0)
        g_string_append_printf(text, "%s, unchanged", unit);
    else
        g_string_append_printf(text, " to %s%s%s%s",
                               numeral_in_unit(change->values[NEW], first->unit, false).text, unit,
                               *percent_of(change).text ? ", " : "", percent_of(change).text);
    if (change->noise == 0)
        g_string_append(text, ", with no variation between runs");
    else if (noise_word(change))
        g_string_append_printf(text, ", %s the noise of %s%s", noise_word(change),
                               numeral_short(change->noise).text, unit);
    write_words(writer, STYLE_STRONG, text->str);
}

static void write_runs(struct writer *writer)
{
    const struct comparison *comparison = writer->diff->comparison;
    FOR_EACH_SIDE(side)
    {
        const struct result *result = comparison->summaries[side]->result;
        g_autofree char *command = text_command(result_run(result, 1)->command);
        g_autofree char *runs =
            comparison->repeats[side] > 1
                ? g_strdup_printf(" (mean of %u runs)", comparison->repeats[side])
                : g_strdup("");
        g_autofree char *text = g_strdup_printf("%s: %s", result_run(result, 1)->measurement,
                                                *command ? command : result->path);
        const char *label = side == OLD ? "old" : "new";
        if (writer->is_markdown) {
            g_autofree char *code = markdown_code(text);
            fprintf(writer->page.out, "- %s: %s%s\n%s", label, code, runs, side == NEW ? "\n" : "");
            continue;
        }
        page_write(&writer->page, STYLE_FAINT, "%s  ", label);
        page_write_fitted(&writer->page, STYLE_PLAIN,
                          writer->page.width - writer->page.column - (int)strlen(runs), text);
        page_write(&writer->page, STYLE_FAINT, "%s", runs);
        page_end_line(&writer->page);
        if (writer->diff->names_files) {
            page_move_to(&writer->page, (int)strlen("old  "));
            page_wrap(&writer->page, STYLE_FAINT, 0, result->path);
        }
    }
}

static void write_gate(struct writer *writer)
{
    const GArray *judgements = writer->diff->judgements;
    SCOPED(grid) struct grid table = grid_create("wwunnnnw");
    add_headings(&table, (const char *const[]){ "verdict", "fails", "limit", "old", "new", "change",
                                                "%", "noise", NULL });
    for (guint i = 0; i < judgements->len; i++) {
        const struct judgement *it = &g_array_index(judgements, struct judgement, i);
        g_autofree char *verdict = g_ascii_strup(gate_verdict_name(it->verdict), -1);
        grid_add(&table, it->verdict == GATE_PASSED ? gate_verdict_name(it->verdict) : verdict);
        grid_add(&table, it->limit->is_upper ? "above" : "below");
        grid_add(&table, it->limit->text);
        add_values(writer, &table, &it->change, it->unit);
        grid_add(&table, percent_of(&it->change).text);
        grid_add(&table, noise_word(&it->change));
    }
    write_table(writer, "Gate", &table);
    for (guint i = 0; i < judgements->len; i++) {
        const struct judgement *it = &g_array_index(judgements, struct judgement, i);
        g_autofree char *text = g_strdup_printf("%s: %s", it->limit->text, it->reason ?: "");
        if (it->reason && (it->verdict == GATE_MISSING || writer->diff->comparison->is_comparable))
            write_words(writer, STYLE_PLAIN, text);
    }
}

static char *sources_of(const struct provenance *old, const struct provenance *new)
{
    if (old->origin != new->origin)
        return g_strdup_printf("%s, then %s", origin_name(old->origin), origin_name(new->origin));
    return g_strconcat(origin_name(new->origin),
                       provenances_are_comparable(old, new) ? "" : ", not comparable", NULL);
}

static void write_totals(struct writer *writer, struct names leading)
{
    const struct diff *diff = writer->diff;
    SCOPED(grid) struct grid table = grid_create("unnnnww");
    add_headings(&table, (const char *const[]){ "name", "old", "new", "change", "%", "noise",
                                                "source", NULL });
    guint others = 0;
    bool has_inflated = false, has_unknown_noise = false;
    FOR_EACH_NAME (name, names_of(leading)) {
        const struct figure_change *it = comparison_figure(diff->comparison, name);
        if (!it || (isnan(it->change.values[OLD]) && isnan(it->change.values[NEW])))
            continue;
        /* Times under the engine say nothing about the program. */
        bool is_inflated =
            it->provenances[NEW].origin == ORIGIN_OS && it->provenances[NEW].note &&
            g_str_equal(result_run(diff->report->summary->result, 1)->source, "engine");
        bool is_minor = change_difference(&it->change) == 0 || is_inflated ||
                        grid_row_count(&table) >= MAX_TOTALS;
        if (grid_row_count(&table) && diff->report->limit != 0 && is_minor) {
            others++;
            continue;
        }
        has_inflated |= is_inflated;
        enum origin origin = it->provenances[NEW].origin;
        has_unknown_noise |= isnan(it->change.noise) && fabsl(change_difference(&it->change)) > 0 &&
                             origin != ORIGIN_EXACT && origin != ORIGIN_MODELLED;
        g_autofree char *sources = sources_of(&it->provenances[OLD], &it->provenances[NEW]);
        grid_add(&table, name);
        add_values(writer, &table, &it->change, it->unit);
        grid_add(&table, percent_of(&it->change).text);
        grid_add(&table, noise_word(&it->change));
        grid_add(&table, sources);
    }
    write_table(writer, "Totals", &table);
    if (others && !writer->is_markdown)
        write_words(writer, STYLE_FAINT, "  --limit 0 shows the other totals");
    if (has_inflated)
        write_words(writer, STYLE_FAINT, "The kernel's figures (os) include the engine's cost.");
    if (has_unknown_noise)
        write_words(writer, STYLE_FAINT,
                    "Measure both with --repeat to tell a change in time or counters from noise.");
}

static guint find_column(const struct row_changes *rows, const char *name, const char *suffix)
{
    g_autofree char *wanted = g_strconcat(name, suffix, NULL);
    for (guint i = 1; i < rows->columns->len; i++) {
        if (g_str_equal(row_changes_column(rows, i)->of[NEW]->definition->name, wanted))
            return i;
    }
    return 0;
}

/* Beside the first column stand the changes in the user's other columns, or else in those that
 * tell of the call graph. */
static GArray *further_columns(const struct diff *diff, const struct row_changes *rows)
{
    GArray *indexes = g_array_new(false, false, sizeof(guint));
    const char *first = row_changes_column(rows, 0)->of[NEW]->definition->name;
    for (guint i = 1; i < rows->columns->len; i++) {
        if (*diff->report->columns || i == find_column(rows, first, INCLUSIVE_SUFFIX) ||
            i == find_column(rows, "calls", "") || i == find_column(rows, "instructions", "") ||
            row_changes_column(rows, i)->of[NEW]->definition->traits & TRAIT_URGENT)
            g_array_append_val(indexes, i);
    }
    return indexes;
}

static long double size_of_change(const struct row_change *row, guint column)
{
    return fabsl(change_difference(&row->changes[column]));
}

/* Noise in a further column earns no row: every caller's share of sampled time has some. */
static bool tells_of_change(const struct row_change *row, const GArray *further)
{
    for (guint i = 0; i < further->len; i++) {
        guint column = g_array_index(further, guint, i);
        if (size_of_change(row, column) > 0 && !change_is_noise(&row->changes[column]))
            return true;
    }
    const struct change *change = &row->changes[0];
    return change_difference(change) != 0 &&
           !(isnan(change->values[OLD]) && isnan(change->values[NEW]));
}

/* In text, a call needs the module's room, and a stack goes by its innermost function, with its
 * callers beneath. */
static void add_names(const struct writer *writer, struct grid *table,
                      const struct row_changes *rows, const struct row_change *row)
{
    enum side side = row->rows[NEW] ? NEW : OLD;
    SCOPED(description) struct description stack = { 0 };
    if (!writer->is_markdown && rows->grouping->steps)
        stack = breakdown_describe(rows->sides[side], row->rows[side], DEMANGLE_NAME);
    grid_add(table, stack.fields[1].text ?: row->identity.name);
    grid_add(table,
             !writer->is_markdown && rows->grouping->is_by_call ? NULL : row->identity.module);
    grid_add_remark(table, stack.remark);
}

/* Beside the functions, a call is news only if it is made more or less often. The others repeat
 * their callees' inclusive changes, all the way from the program's start. */
static bool is_same_call(const struct writer *writer, const struct row_changes *rows,
                         const struct row_change *row)
{
    guint calls = find_column(rows, "calls", "");
    return rows->grouping->is_by_call && rows->grouping != writer->diff->report->grouping &&
           calls && size_of_change(row, calls) == 0;
}

static void write_rows(struct writer *writer, const struct row_changes *rows, guint limit,
                       guint fewest)
{
    if (!rows->columns->len)
        return;
    const struct column *const *first = row_changes_column(rows, 0)->of;
    g_autoptr(GArray) further = further_columns(writer->diff, rows);
    g_autofree char *numbers = g_strnfill(4 + further->len, 'n');
    g_autofree char *kinds = g_strconcat(numbers, "wuu", NULL);
    SCOPED(grid) struct grid table = grid_create(kinds);
    table.has_functions =
        grouping_names_functions(rows->grouping) && !(writer->is_markdown && rows->grouping->steps);
    add_headings(&table, (const char *const[]){ "old", "new", "change", "%", NULL });
    for (guint i = 0; i < further->len; i++) {
        const struct definition *it =
            row_changes_column(rows, g_array_index(further, guint, i))->of[NEW]->definition;
        grid_add(&table, it->heading ?: it->name);
    }
    add_headings(&table, (const char *const[]){ "noise", rows->grouping->name, "module", NULL });
    guint hidden = 0;
    bool has_marks = false;
    struct change rest = { 0 };
    long double least = writer->diff->report->limit < 0 && rows->rows->len > DEFAULT_ROWS
                            ? size_of_change(rows->rows->pdata[0], 0) / 100
                            : 0;
    for (guint i = 0; i < rows->rows->len; i++) {
        const struct row_change *row = rows->rows->pdata[i];
        const struct change *change = &row->changes[0];
        if (!tells_of_change(row, further) || is_same_call(writer, rows, row))
            continue;
        bool is_trifle =
            size_of_change(row, 0) < least && grid_row_count(&table) >= ROWS_ALWAYS_SHOWN;
        if (grid_row_count(&table) == limit || is_trifle) {
            hidden++;
            rest.values[NEW] += change_difference(change);
            continue;
        }
        add_values(writer, &table, change, first[NEW]->definition->unit);
        /* Code that has no samples may still be there. */
        bool is_sampled =
            first[NEW]->provenance.origin == ORIGIN_SAMPLED && rows->grouping->is_by_code;
        grid_add(&table, is_sampled        ? percent_of(change).text
                         : !row->rows[OLD] ? "new"
                         : !row->rows[NEW] ? "gone"
                                           : percent_of(change).text);
        for (guint j = 0; j < further->len; j++) {
            guint index = g_array_index(further, guint, j);
            const char *unit = row_changes_column(rows, index)->of[NEW]->definition->unit;
            bool is_noise = size_of_change(row, index) > 0 && change_is_noise(&row->changes[index]);
            g_autofree char *text = g_strconcat(
                is_noise ? "~" : "", difference_of(&row->changes[index], unit, true).text, NULL);
            has_marks |= is_noise;
            grid_add(&table, text);
        }
        grid_add(&table, noise_word(change));
        add_names(writer, &table, rows, row);
    }
    if (grid_row_count(&table) < fewest)
        return;
    g_autofree char *sources = sources_of(&first[OLD]->provenance, &first[NEW]->provenance);
    g_autofree char *title = g_strdup_printf("By %s: %s (%s)", rows->grouping->name,
                                             first[NEW]->definition->name, sources);
    write_table(writer, title, &table);
    g_autofree char *more = g_strdup_printf(
        "%sand %s more%s%s", writer->is_markdown ? "" : "  ", numeral_grouped(hidden).text,
        first[NEW]->is_additive ? ", together " : "",
        first[NEW]->is_additive ? difference_of(&rest, first[NEW]->definition->unit, true).text
                                : "");
    if (hidden)
        write_words(writer, STYLE_FAINT, more);
    if (has_marks)
        write_words(writer, STYLE_FAINT, "A change with ~ is within the noise.");
}

static bool has_named_rows(const struct row_changes *rows)
{
    for (guint i = 0; i < rows->rows->len; i++) {
        const struct row_change *row = rows->rows->pdata[i];
        if ((row->rows[NEW] ?: row->rows[OLD])->key.owner)
            return true;
    }
    return false;
}

static struct error *write_other_table(struct writer *writer, const char *by, guint fewest)
{
    const struct grouping *grouping;
    SCOPED(row_changes) struct row_changes *rows = NULL;
    TRY(grouping_find(by, &grouping));
    if (grouping == writer->diff->report->grouping)
        return NULL;
    TRY(diff_rows(writer->diff, grouping, false, &rows));
    if (has_named_rows(rows))
        write_rows(writer, rows, OTHER_TABLE_ROWS, fewest);
    return NULL;
}

static struct error *write_diff(const struct diff *diff, FILE *out, bool is_markdown)
{
    SCOPED(row_changes) struct row_changes *rows = NULL;
    TRY(diff_rows(diff, diff->report->grouping, false, &rows));
    SCOPED(names) struct names leading = leading_figures(diff, rows);
    struct writer writer = { diff, page_create(out), is_markdown };
    write_verdict(&writer);
    write_headline(&writer, leading);
    write_runs(&writer);
    write_findings(&writer);
    write_gate(&writer);
    write_totals(&writer, leading);
    guint limit = report_row_count(diff->report, rows->rows->len, DEFAULT_ROWS);
    write_rows(&writer, rows, is_markdown ? MIN(limit, MAX_MARKDOWN_ROWS) : limit, 1);
    if (!diff->shows_other_tables)
        return NULL;
    if (result_has_labels(diff->comparison->summaries[OLD]->result, LABEL_REGION) ||
        result_has_labels(diff->report->summary->result, LABEL_REGION))
        TRY(write_other_table(&writer, "region", 1));
    TRY(write_other_table(&writer, "call", 1));
    const GArray *tables = diff->report->summary->measurement->tables;
    for (guint i = 0; i < tables->len; i++) {
        const char *by = g_array_index(tables, struct section, i).title;
        if (g_ascii_strcasecmp(by, "module") != 0) /* which comes last */
            TRY(write_other_table(&writer, by, 1));
    }
    const GArray *findings = diff->comparison->findings;
    bool has_doubts =
        findings->len && g_array_index(findings, struct finding, 0).severity > SEVERITY_NOTE;
    return write_other_table(&writer, "module", has_doubts ? 1 : 2);
}

struct error *diff_write_text(const struct diff *diff, FILE *out)
{
    return write_diff(diff, out, false);
}

struct error *diff_write_markdown(const struct diff *diff, FILE *out)
{
    return write_diff(diff, out, true);
}
