/* Each event group becomes a run, since groups count one after another. */
#include "sources/import/likwid.h"

#include "sources/import/printed_number.h"

#include <math.h>

enum {
    MAX_COLUMNS = 4096
};

void release_likwid(struct likwid *reader)
{
    g_clear_pointer(&reader->seen, g_hash_table_destroy);
}

static void read_processor(struct likwid *reader, char *text, int index)
{
    text += strspn(text, " \t,;\"");
    size_t length = strlen(text);
    while (length && strchr(",;\" \t", text[length - 1]))
        length--;
    text[MIN(length, MAX_EVENT_NAME)] = '\0';
    if (!reader->sheet->processor_names[index])
        reader->sheet->processor_names[index] = sheet_keep(reader->sheet, text);
}

/* Region NAME, Group 1: FLOPS_DP    Group 1: L3    TABLE,Region NAME,Group 1 Raw,FLOPS_DP,6
 * Releases before 4.1 print "Region: NAME" on a line of its own. */
static bool read_title(struct likwid *reader, char *text)
{
    char *rest = after_prefix(text, "TABLE");
    if (rest)
        text = rest + strspn(rest, ",;\t\" ");
    char *region = after_prefix(text, "Region ") ?: after_prefix(text, "Region: ");
    char *group = region ? g_strrstr(region, "Group ") : after_prefix(text, "Group ") ? text : NULL;
    char *end = NULL;
    long number = group ? strtol(group + strlen("Group "), &end, 10) : reader->group;
    if (group ? *end != ':' && !after_prefix(end, " Raw") : !region || region[-2] != ':')
        return false;
    if (group && strcasestr(end, " STAT") == end + strlen(" Raw"))
        return false;
    if (region && group) {
        while (group > region && strchr(",;\t\" ", group[-1]))
            group--;
        *group = '\0';
    }
    if (region && strlen(region) > MAX_EVENT_NAME)
        return false;
    reader->region = sheet_keep(reader->sheet, region);
    if (number != reader->group && reader->seen)
        g_hash_table_remove_all(reader->seen);
    reader->group = number;
    reader->has_slice = false;
    return true;
}

/* A region that comes again belongs to another run. */
static struct error *begin_slice(struct likwid *reader)
{
    if (reader->has_slice && reader->sheet->is_open)
        return NULL;
    reader->seen = reader->seen ?: g_hash_table_new(NULL, NULL);
    if (!g_hash_table_size(reader->seen) || g_hash_table_contains(reader->seen, reader->region)) {
        g_hash_table_remove_all(reader->seen);
        sheet_begin_run(reader->sheet, NULL);
        SHEET_LAST(reader->sheet, run)->is_system_wide = true;
    }
    g_hash_table_add(reader->seen, (void *)reader->region);
    if (reader->region && g_hash_table_size(reader->seen) > 1)
        reader->sheet->caveat = "LIKWID does not say which regions nest; those that do count twice";
    reader->sheet->tool = "likwid-perfctr";
    reader->has_slice = true;
    reader->has_time = false;
    return sheet_begin_slice(
        reader->sheet,
        (struct sheet_slice){ reader->region ? SLICE_REGION : SLICE_RUN, reader->region });
}

struct sum {
    long double total, largest;
    bool has_value;
};

/* LIKWID groups no digits, and prints - or nan where it has no value. */
static struct error *add_up(char **fields, unsigned count, const char *name, struct sum *ret)
{
    static const char *const blanks[] = { "", "-", "nan", "-nan", "inf", "nil", NULL };
    *ret = (struct sum){ 0 };
    for (unsigned i = 0; i < count; i++) {
        struct printed_number number;
        if (g_strv_contains(blanks, fields[i]))
            continue;
        if (!printed_number_is(fields[i], &number))
            return error_create("correct the line, or remove it",
                                "the value '%s' of %s cannot be read", fields[i], name);
        if (number.doubtful_mark == '.')
            printed_number_make_fraction(&number);
        if (number.doubtful_mark)
            return printed_number_ambiguous(&number);
        *ret = (struct sum){ ret->total + number.value, MAX(ret->largest, number.value), true };
    }
    return NULL;
}

static struct error *add_time(struct likwid *reader, char **fields, unsigned count)
{
    struct sum sum;
    TRY(add_up(fields, count, "the runtime", &sum));
    if (reader->has_time || !sum.has_value)
        return NULL;
    reader->has_time = true;
    return sheet_add_quantity(reader->sheet, "time.wall", roundl(sum.largest * 1e9L));
}

/* Whether a line starts with one word, one of LIKWID's counters and a value. */
static bool is_event_row(const char *text)
{
    static GRegex *shape;
    if (!strstr(text, "PMC") && !strstr(text, "FIX") && !strstr(text, "BOX") &&
        !strstr(text, "PWR"))
        return false;
    shape = shape
                ?: g_regex_new("^[| \"]*+[^ |,;\t]++[ \"]*+([|,;\t])[ \"]*+"
                               "(U?PMC|FIXC|PWR|[A-Z]+BOX)\\d[^|,;\t]*+\\1[ \"]*+\\d",
                               G_REGEX_RAW, 0, NULL);
    return g_regex_match(shape, text, 0, NULL);
}

static struct error *read_row(struct likwid *reader, char **fields, unsigned count)
{
    unsigned first = reader->table == LIKWID_EVENTS ? 2 : 1;
    const char *name = fields[0];
    if (count <= first || !reader->sheet->is_open || g_str_has_suffix(name, " STAT"))
        return NULL;
    unsigned values = MIN(count - first, reader->columns);
    struct sum sum;
    if (after_prefix(name, "RDTSC Runtime") || after_prefix(name, "Runtime (RDTSC)"))
        return add_time(reader, fields + first, values);
    if (reader->table == LIKWID_REGION_INFO && after_prefix(name, "call count")) {
        TRY(add_up(fields + first, values, name, &sum));
        return sheet_add_quantity(reader->sheet, "calls", sum.total);
    }
    bool has_counter = g_ascii_isalpha(*fields[1]) && !strchr(fields[1], ' ');
    if (reader->table != LIKWID_EVENTS)
        return NULL;
    bool has_name = *name && !strchr(name, ' ');
    if (!has_name || !has_counter) {
        /* Nothing ends a table in CSV, so this may be the program's own output. */
        bool is_row = *reader->separator == '|' || (has_name && !*fields[1]) ||
                      g_regex_match_simple("^[A-Z]{3,}\\d", fields[1], G_REGEX_RAW, 0);
        return is_row
                   ? error_create("correct the line, or remove it",
                                  "'%s' and '%s' are not an event and its counter", name, fields[1])
                   : NULL;
    }
    for (unsigned i = 0; i < values; i++) {
        if (!*fields[first + i])
            values = i;
    }
    if (values < reader->columns)
        return error_create("correct the line, or remove it", "%s has %u of its %u values", name,
                            values, reader->columns);
    TRY(add_up(fields + first, values, name, &sum));
    /* Options, which change what is counted, follow the counter: PMC0:THRESHOLD=0x1. */
    g_autofree char *event = g_strconcat(name, strchr(fields[1], ':'), NULL);
    return sheet_add(reader->sheet,
                     &(struct reading){ event, after_prefix(fields[1], "PWR") ? "Joules" : NULL,
                                        sum.has_value ? READING_COUNTED : READING_UNCOUNTED,
                                        sum.total, 100 });
}

/* Returns the table that this line heads, and sets the separator. */
static int read_header(const char *text, char *separator)
{
    static const char *const heads[] = {
        [LIKWID_REGION_INFO] = "Region Info", [LIKWID_EVENTS] = "Event", [LIKWID_METRICS] = "Metric"
    };
    text += strspn(text, "| \"");
    for (int table = LIKWID_REGION_INFO; table <= LIKWID_METRICS; table++) {
        const char *end = after_prefix(text, heads[table]);
        end = end ? end + strspn(end, " \"") : "";
        if (*end && strchr("|,;\t", *end) &&
            (table != LIKWID_EVENTS || after_prefix(end + 1 + strspn(end + 1, " \""), "Counter"))) {
            *separator = *end;
            return table;
        }
    }
    return LIKWID_OUTSIDE;
}

static struct error *begin_table(struct likwid *reader, char **fields, unsigned count)
{
    unsigned first = reader->table == LIKWID_EVENTS ? 2 : 1;
    while (count && !*fields[count - 1])
        count--;
    if (count <= first || after_prefix(fields[first], "Sum") ||
        (reader->table == LIKWID_METRICS && !reader->has_slice)) {
        reader->table = LIKWID_OUTSIDE;
        return NULL;
    }
    if (count >= MAX_COLUMNS - 1)
        return error_create("measure fewer threads", "the table has over %d columns",
                            MAX_COLUMNS - 2);
    reader->columns = count - first;
    reader->is_seen = true;
    return begin_slice(reader);
}

struct error *likwid_read_line(struct likwid *reader, struct line *line, bool *ret)
{
    char *text = skip_blanks(line->text), *bare = text + (*text == '"'), *rest;
    *ret = false;
    if (!reader->table && !g_ascii_isalpha(*bare) && *text != '|')
        return NULL;
    *ret = true;
    if ((rest = after_prefix(bare, "CPU type:")) || (rest = after_prefix(bare, "CPU name:"))) {
        read_processor(reader, rest, (rest[-3] | 0x20) == 'p');
        return NULL;
    }
    if (!*text || after_prefix(text, "+-"))
        return NULL;
    int table = read_header(text, reader->separator);
    if (table && table != LIKWID_EVENTS && !reader->is_seen && !reader->region)
        table = LIKWID_OUTSIDE;
    if (!table && read_title(reader, bare)) {
        reader->table = LIKWID_OUTSIDE;
        return NULL;
    }
    bool is_drawn = *reader->separator == '|';
    bool is_in_events = reader->table == LIKWID_EVENTS && strchr(text, *reader->separator);
    if (!table && !is_in_events && is_event_row(text))
        return error_create("restore the heading above it: Event, Counter, and one column for each "
                            "thread",
                            "this row of LIKWID's has no heading that can be read");
    if (!table && (is_drawn ? *text != '|'
                            : !strchr(text, *reader->separator) || after_prefix(bare, "TABLE") ||
                                  after_prefix(bare, "STRUCT")))
        reader->table = LIKWID_OUTSIDE;
    *ret = table || reader->table;
    if (!*ret)
        return NULL;
    reader->sheet->may_be_cut |= line->lacks_end && is_in_events && !g_str_has_suffix(text, "|");
    char *fields[MAX_COLUMNS];
    unsigned count = split_fields(text + (*text == '|'), reader->separator, fields, MAX_COLUMNS);
    if (!table)
        return read_row(reader, fields, count - (is_drawn && count > 1 && !*fields[count - 1]));
    reader->table = table;
    return begin_table(reader, fields, count);
}
