#include "sources/import/perf_stat.h"

#include "sources/import/perf_runs.h"
#include "sources/import/strays.h"

#include <math.h>

enum {
    MAX_COMMAND = 4096
};

/* A count such as 1.234, which was read as 1234. */
struct doubt {
    struct printed_number number;
    int line;
    bool needs_proof; /* rather than just nothing that speaks against it */
};

struct perf_stat {
    struct sheet *sheet;
    struct perf_runs runs;
    bool accepts_fragments;
    bool is_in_table; /* between the heading and the times */
    bool has_table;
    bool is_indented;      /* as the table is, unless someone has edited it */
    bool awaits_event;     /* of `row` */
    bool may_continue;     /* the last line was a row, whose running share may come on this one */
    bool has_time_heading; /* "# time counts unit events" has been seen */
    bool is_text;          /* the last row was */
    char separator[MAX_SEPARATOR + 1];
    struct perf_row row;
    struct perf_json json;
    struct strays strays;

    char decimal_mark;      /* of this run, or 0 */
    struct doubt doubts[2]; /* this run's first with a comma, and with a dot */
    struct doubt unsettled;
    int damaged_line; /* the first in an interval, or 0 */
};

struct perf_stat *perf_stat_create(struct sheet *sheet, bool accepts_fragments)
{
    struct perf_stat *reader = g_new(struct perf_stat, 1);
    *reader = (struct perf_stat){ sheet, perf_runs_create(sheet), accepts_fragments };
    return reader;
}

void perf_stat_destroy(struct perf_stat *reader)
{
    if (!reader)
        return;
    release_perf_runs(&reader->runs);
    release_strays(&reader->strays);
    g_free(reader);
}

/* ---- Decimal marks. Each run has its own, and may show it only in its last line. ---- */

static void settle_doubts(struct perf_stat *reader)
{
    for (struct doubt *doubt = reader->doubts; doubt < reader->doubts + 2; doubt++) {
        bool is_settled = reader->decimal_mark ? reader->decimal_mark != doubt->number.doubtful_mark
                                               : !doubt->needs_proof && !(reader->doubts[0].line &&
                                                                          reader->doubts[1].line);
        if (doubt->line && !is_settled && !reader->unsettled.line)
            reader->unsettled = *doubt;
    }
    memset(reader->doubts, 0, sizeof(reader->doubts));
    reader->decimal_mark = 0;
}

static void look_for_damage(struct perf_stat *reader, uint64_t time)
{
    int line =
        strays_find_in_interval(&reader->strays, time, reader->is_text ? NULL : reader->separator);
    reader->damaged_line = reader->damaged_line ?: line;
}

static struct error *add_row(struct perf_stat *reader, struct perf_row *row, int line)
{
    struct printed_number *number = &row->number;
    reader->decimal_mark = (char)(number->decimal_mark ?: row->decimal_mark ?: reader->decimal_mark);
    bool may_have_fraction = *row->unit && !g_str_equal(row->unit, "ns");
    if (number->doubtful_mark && may_have_fraction) {
        if (!reader->decimal_mark)
            return printed_number_ambiguous(number);
        if (reader->decimal_mark == number->doubtful_mark)
            printed_number_make_fraction(number);
    } else if (number->doubtful_mark && !reader->doubts[number->doubtful_mark == '.'].line) {
        /* Counts are whole. Still, a lone 1.234 looks too much like a fraction to pass in silence.
         */
        reader->doubts[number->doubtful_mark == '.'] =
            (struct doubt){ *number, line, number->doubtful_mark == '.' && !row->time };
    }
    look_for_damage(reader, row->time);
    return perf_runs_add(&reader->runs, row);
}

/* ---- The lines around the rows. ---- */

static struct error *end_run(struct perf_stat *reader)
{
    settle_doubts(reader);
    reader->is_in_table = false;
    return perf_runs_end(&reader->runs);
}

/* `subject` is: 'COMMAND' (5 runs):   'system wide':   process id '12': */
static struct error *read_heading(struct perf_stat *reader, const struct line *line,
                                  const char *subject)
{
    const char *close = strrchr(subject, '\'');
    bool is_system_wide =
        after_prefix(subject, "'system wide'") || after_prefix(subject, "'CPU(s) ");
    g_autofree char *command = NULL;
    if (*subject == '\'' && close > subject && !is_system_wide && close - subject < MAX_COMMAND)
        command = g_strndup(subject + 1, close - subject - 1);
    const char *repeats = close ? strchr(close, '(') : NULL;
    if (repeats)
        reader->sheet->repeats = MIN(strtoul(repeats + 1, NULL, 10), G_MAXINT);
    settle_doubts(reader);
    TRY(perf_runs_begin_block(&reader->runs, command));
    SHEET_LAST(reader->sheet, run)->is_system_wide = is_system_wide;
    reader->is_in_table = reader->has_table = true;
    reader->is_indented = *line->text == ' ';
    return NULL;
}

/* 6.3658 [+- 0.0119] seconds time elapsed. Returns the quantity, or NULL. */
static const char *read_time(const char *text, struct printed_number *ret)
{
    static const char *const kinds[][2] = { { "time elapsed", "time.wall" },
                                            { "user", "time.user" },
                                            { "sys", "time.system" } };
    const char *end = printed_number_read(text, ret);
    const char *word = end ? strcasestr(end, "seconds") : NULL;
    if (!word || (skip_blanks(end) != word && !after_prefix(skip_blanks(end), "+-")))
        return NULL;
    if (ret->doubtful_mark) /* times are never grouped */
        printed_number_make_fraction(ret);
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (after_prefix(skip_blanks(word + strlen("seconds")), kinds[i][0]))
            return kinds[i][1];
    }
    return NULL;
}

static struct error *add_time(struct perf_stat *reader, const char *quantity,
                              const struct printed_number *seconds)
{
    reader->decimal_mark = (char)(seconds->decimal_mark ?: reader->decimal_mark);
    reader->is_in_table = false;
    if (!reader->sheet->is_open)
        return NULL;
    long double ns = roundl(seconds->value * 1e9L);
    if (!g_str_equal(quantity, "time.wall"))
        TRY(sheet_add_quantity(reader->sheet, "time.cpu", ns));
    return sheet_add_quantity(reader->sheet, quantity, ns);
}

/* ---- Rows. ---- */

static bool is_wanted_text_row(const struct perf_stat *reader, const struct line *line)
{
    const struct perf_row *row = &reader->row;
    if (row->time)
        return (reader->has_time_heading && *line->text == ' ') || !*row->event ||
               perf_is_evident_event(row->event);
    if (!reader->is_in_table && !reader->accepts_fragments)
        return false;
    bool is_in_line =
        reader->is_in_table && (!reader->is_indented || *line->text == ' ' || row->place != 1);
    return is_in_line || *row->unit || perf_is_evident_event(row->event);
}

static bool read_text_row(struct perf_stat *reader, const struct line *line, const char *text)
{
    enum text_row found = perf_text_row(text, &reader->row);
    if (!found || !is_wanted_text_row(reader, line))
        return false;
    reader->awaits_event = found == TEXT_ROW_START;
    reader->is_text = true;
    return true;
}

/* Output that lacks a line end runs into perf's next row, whose padded time still shows. */
static const char *find_buried_row(const char *text, struct perf_row *scratch)
{
    for (const char *at = text; (at = strchr(at, ' '));) {
        at = skip_blanks(at);
        if (perf_read_time(at, scratch))
            return at;
    }
    return NULL;
}

static bool read_row(struct perf_stat *reader, const struct line *line, const char *text)
{
    bool tries_text_first = reader->is_text || reader->is_in_table;
    if (tries_text_first && read_text_row(reader, line, text))
        return true;
    struct line rest = { (char *)text, line->length - (text - line->text) };
    if (!reader->is_in_table &&
        perf_csv_row(&rest, reader->separator, reader->accepts_fragments, &reader->row)) {
        reader->is_text = false;
        return true;
    }
    return !tries_text_first && read_text_row(reader, line, text);
}

static struct error *read_json(struct perf_stat *reader, const struct line *line, const char *text)
{
    if (line->is_cut && strstr(text, "\"counter-value\""))
        return error_create("put each object on a line of its own, as perf does",
                            "the line is longer than 1 MiB");
    while ((text = perf_json_next(&reader->json, text))) {
        if (reader->json.is_damaged)
            return unreadable_count(reader->json.row.event);
        TRY(add_row(reader, &reader->json.row, line->number));
    }
    return NULL;
}

/* A row with several metrics has its running share after the last. */
static void read_further_metric(struct perf_stat *reader, const char *text)
{
    double percent;
    const struct sheet_event *event = sheet_find(reader->sheet, reader->row.event);
    if (event && reader->sheet->is_open && event->cell < reader->sheet->cells->len &&
        perf_text_running_percent(text, &percent))
        SHEET_AT(reader->sheet, cell, event->cell)->running_percent = MIN(percent, 100);
}

static bool is_further_metric(const char *text)
{
    const char *hash = strchr(text, '#');
    struct perf_row scratch;
    return hash && !g_ascii_isupper(hash[1]) &&
           (hash == text || skip_blanks(perf_read_time(text, &scratch) ?: text) == hash);
}

struct error *perf_stat_read_line(struct perf_stat *reader, const struct line *line)
{
    const char *text = skip_blanks(line->text);
    if (!*text)
        return NULL;
    if (reader->awaits_event) {
        reader->awaits_event = false;
        if (perf_text_row_end(text, &reader->row))
            return add_row(reader, &reader->row, line->number);
    }
    if (after_prefix(text + (*text == '"'), "# started on"))
        return end_run(reader);
    reader->has_time_heading |= *text == '#' && g_str_has_suffix(text, "unit events");
    if (reader->may_continue && is_further_metric(text)) {
        read_further_metric(reader, text);
        return NULL;
    }
    reader->may_continue = false;
    if (*text == '{' || *text == '[' || (reader->json.is_inside && strchr("\"}", *text)))
        return read_json(reader, line, text);

    struct printed_number seconds;
    bool may_have_times = reader->runs.state == RUN_BLOCK || reader->runs.state == RUN_BARE;
    const char *quantity = may_have_times ? read_time(text, &seconds) : NULL;
    if (quantity)
        return add_time(reader, quantity, &seconds);
    if (!read_row(reader, line, text)) {
        static const char heading[] = "Performance counter stats for";
        const char *found = strcasestr(text, heading);
        if (found)
            return read_heading(reader, line, skip_blanks(found + strlen(heading)));
        const char *buried = find_buried_row(text, &reader->row);
        if (!buried || !read_row(reader, line, buried) ||
            !(sheet_find(reader->sheet, reader->row.event) || reader->row.runtime)) {
            reader->awaits_event = false;
            TRY(strays_add(&reader->strays, reader->sheet, text, line->number,
                           reader->is_in_table));
            look_for_damage(reader, reader->runs.time);
            return NULL;
        }
    }
    reader->may_continue = reader->is_text;
    reader->sheet->may_be_cut |= line->lacks_end && g_str_has_suffix(text, reader->row.event);
    return reader->awaits_event ? NULL : add_row(reader, &reader->row, line->number);
}

struct error *perf_stat_finish(struct perf_stat *reader, const char *file)
{
    TRY(end_run(reader));
    if (g_strcmp0(reader->sheet->tool, "perf stat") == 0)
        strays_pass_suspects(&reader->strays, reader->sheet, reader->has_table);
    TRY(strays_judge(&reader->strays, reader->sheet, file, *reader->separator));
    if (reader->damaged_line)
        return error_at(file, reader->damaged_line,
                        error_create("correct the line, or remove it",
                                     "this row has the time of an interval, but its count and "
                                     "event cannot be read"));
    if (reader->unsettled.line)
        return error_at(file, reader->unsettled.line,
                        printed_number_ambiguous(&reader->unsettled.number));
    return NULL;
}
