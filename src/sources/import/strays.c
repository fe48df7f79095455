#include "sources/import/strays.h"

#include "sources/import/perf_row.h"

enum {
    MAX_WORDS = 16,
    MAX_TEXT = 600,
    MAX_KEPT = 1024
};

void release_strays(struct strays *strays)
{
    g_clear_pointer(&strays->first_lines, g_hash_table_destroy);
    g_free(strays->csv_event);
    g_free(strays->timed_text);
}

struct error *unreadable_count(const char *event)
{
    return error_create("correct the line, or remove it", "the count of %s cannot be read", event);
}

/* RUNTIME 62.47, or RUNTIME 62 47 where a decimal comma has been cut. */
static bool is_csv_tail(char *const *words)
{
    size_t whole = count_digits(words[1]);
    const char *decimals = words[1][whole] == '.' ? words[1] + whole + 1
                           : words[1][whole]      ? ""
                                                  : words[2];
    return *words[0] && !words[0][count_digits(words[0])] && whole && whole <= 3 &&
           count_digits(decimals) == 2 && !decimals[2];
}

static void keep(struct strays *strays, const char *word, int line)
{
    if (!strays->first_lines)
        strays->first_lines = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (g_hash_table_size(strays->first_lines) < MAX_KEPT &&
        !g_hash_table_contains(strays->first_lines, word))
        g_hash_table_insert(strays->first_lines, g_strdup(word), GINT_TO_POINTER(line));
}

/* A spreadsheet's errors, such as #N/A, stand where a count was. */
static bool starts_comment(const char *word)
{
    return *word == '#' && !g_ascii_isupper(word[1]);
}

int strays_find_in_interval(struct strays *strays, uint64_t time, const char *separator)
{
    if (!strays->timed_text || strays->time != time)
        return 0;
    /* perf gives a further metric a line of its own, with nothing in the place of the count. */
    g_autofree char *text = g_steal_pointer(&strays->timed_text);
    g_autofree char *gap = separator ? g_strconcat(separator, separator, separator, NULL) : NULL;
    return (gap ? !strstr(text, gap) : perf_text_has_value(text)) ? strays->timed_line : 0;
}

static void add_suspect(struct strays *strays, struct sheet *sheet, struct sheet_suspect suspect)
{
    struct sheet_suspect *all = strays->suspects[suspect.is_in_table];
    unsigned *count = &strays->suspect_counts[suspect.is_in_table], i = 0;
    while (i < *count && !g_str_equal(all[i].word, suspect.word))
        i++;
    if (i < *count || i == MAX_SUSPECTS)
        return;
    suspect.word = sheet_keep(sheet, suspect.word);
    all[(*count)++] = suspect;
}

/* Damage may have joined the name to what stands around it. */
static void list_suspects(struct strays *strays, struct sheet *sheet, const char *text, int line,
                          bool is_in_table)
{
    char copy[MAX_TEXT], *rest, *word;
    g_strlcpy(copy, text, sizeof(copy));
    for (char *at = copy; (word = strtok_r(at, " \t,;|\"(", &rest)) && !starts_comment(word);
         at = NULL) {
        while (*word && !g_ascii_isalpha(*word))
            word++;
        word[strcspn(word, "#")] = '\0';
        if (perf_is_evident_event(word))
            add_suspect(strays, sheet, (struct sheet_suspect){ word, line, is_in_table });
    }
}

void strays_pass_suspects(const struct strays *strays, struct sheet *sheet, bool has_table)
{
    g_array_append_vals(sheet->suspects, strays->suspects[has_table],
                        strays->suspect_counts[has_table]);
}

struct error *strays_add(struct strays *strays, struct sheet *sheet, const char *text, int line,
                         bool is_in_table)
{
    list_suspects(strays, sheet, text, line, is_in_table);
    struct perf_row row;
    bool is_timed = perf_read_time(text, &row);
    if (is_timed && (!strays->timed_text || strays->time != row.time)) {
        g_free(strays->timed_text);
        strays->timed_text = g_strndup(text, MAX_TEXT);
        strays->time = row.time;
        strays->timed_line = line;
    }
    char copy[MAX_TEXT], *words[MAX_WORDS + 3], *rest;
    unsigned count = 0;
    g_strlcpy(copy, text, sizeof(copy));
    const char *separators = is_in_table ? " \t" : " \t,;|\"";
    for (char *at = copy; count < MAX_WORDS && (words[count] = strtok_r(at, separators, &rest));
         at = NULL)
        count++;
    words[count] = words[count + 1] = words[count + 2] = "";
    for (unsigned i = 0; i < count && !starts_comment(words[i]); i++) {
        if (!perf_is_evident_event(words[i]) || !perf_set_event(&row, words[i], strlen(words[i])))
            continue;
        bool follows_value =
            i == 1 || (i && (g_str_equal(words[i - 1], "msec") || g_ascii_isdigit(*words[i - 1])));
        if (is_in_table && follows_value && strchr("-0123456789", *text) &&
            strchr("#(", *words[i + 1]))
            return unreadable_count(words[i]);
        bool has_tail = is_csv_tail(words + i + 1);
        if (is_timed || has_tail)
            keep(strays, words[i], line);
        /* Even the shortest run is on its counter for microseconds. */
        if (has_tail && strlen(words[i + 1]) > 4 && !strays->csv_event) {
            strays->csv_event = g_strdup(words[i]);
            strays->csv_line = line;
        }
    }
    return NULL;
}

struct error *strays_judge(const struct strays *strays, const struct sheet *sheet, const char *file,
                           bool has_csv)
{
    for (guint i = 0; strays->first_lines && i < sheet->events->len; i++) {
        const struct sheet_event *event = SHEET_AT(sheet, event, i);
        int line = GPOINTER_TO_INT(g_hash_table_lookup(strays->first_lines, event->name));
        if (line && !event->is_quantity)
            return error_at(file, line, unreadable_count(event->name));
    }
    if (has_csv && strays->csv_event)
        return error_at(file, strays->csv_line, unreadable_count(strays->csv_event));
    return NULL;
}
