#include "report/advice.h"

#include "base/text.h"
#include "report/json_values.h"
#include "report/numbers.h"
#include "store/output.h"

#include <math.h>

enum {
    INDENT = 3,
    TEXT_INDENT = 13
};

/* An estimate deserves two digits at most. */
static char *gain_in_words(const struct advice *it)
{
    if (isnan(it->gain_seconds))
        return g_strdup("");
    char rounded[G_ASCII_DTOSTR_BUF_SIZE];
    double seconds =
        g_ascii_strtod(g_ascii_formatd(rounded, sizeof(rounded), "%.2g", it->gain_seconds), NULL);
    int decimals = seconds > 0 ? (int)CLAMP(1 - floor(log10(seconds)), 0, 6) : 0;
    return isnan(it->gain_percent) ? g_strdup_printf(": may save about %.*f s", decimals, seconds)
                                   : g_strdup_printf(": may save about %.*f s, %.0f%% of the run",
                                                     decimals, seconds, it->gain_percent);
}

static void write_title(struct page *page, guint index, const struct advice *it)
{
    g_autofree char *gain = gain_in_words(it);
    g_autofree char *text = g_strdup_printf("%s%s [%s]", it->title, gain, it->id);
    page_write(page, STYLE_STRONG, "%u. ", index + 1);
    page_wrap(page, it->severity == SEVERITY_ERROR ? STYLE_ERROR : STYLE_STRONG, page->column,
              text);
}

static bool write_label(struct page *page, const char *label, const char *text)
{
    if (!text || !*text)
        return false;
    page_move_to(page, INDENT);
    page_write(page, STYLE_FAINT, "%s", label);
    page_move_to(page, TEXT_INDENT);
    return true;
}

static void write_part(struct page *page, const char *label, const char *text)
{
    if (write_label(page, label, text))
        page_wrap(page, STYLE_PLAIN, TEXT_INDENT, text);
}

void advice_write_text(struct page *page, const struct counsel *counsel)
{
    for (guint i = 0; i < counsel->advice->len; i++) {
        const struct advice *it = counsel_advice(counsel, i);
        page_end_line(page);
        write_title(page, i, it);
        write_part(page, "Where", it->place);
        write_part(page, "Evidence", it->evidence);
        write_part(page, "Try", it->change);
        if (write_label(page, "Confirm", it->confirm)) { /* on one line, to be copied */
            page_write(page, STYLE_PLAIN, "%s", it->confirm);
            page_end_line(page);
        }
        write_part(page, "", it->expect);
    }
}

static void write_heading(struct page *page, const char *path)
{
    bool is_found_unnamed = g_str_has_prefix(path, RESULT_DIRECTORY "/");
    g_autofree char *command =
        text_command((const char *[]){ "assay", "advise", is_found_unnamed ? NULL : path, NULL });
    g_autofree char *title = g_strdup_printf("Advice ('%s' has the evidence)", command);
    page_heading(page, title);
}

struct error *advice_write_top(struct page *page, struct summary *summary, bool is_brief)
{
    SCOPED(counsel) struct counsel *counsel = NULL;
    TRY(counsel_for_report(summary, &counsel));
    for (guint i = 0; i < counsel->advice->len; i++) {
        const struct advice *it = counsel_advice(counsel, i);
        if (i == 0)
            write_heading(page, summary->result->path);
        write_title(page, i, it);
        write_part(page, "Where", it->place);
        if (i == 0 || !is_brief)
            write_part(page, it->change ? "Try" : "Evidence", it->change ?: it->evidence);
    }
    return NULL;
}

static json_t *json_from_location(const struct location *at)
{
    return json_pack("{so so so so so so}", "function", json_from_text(at->function), "inlined_in",
                     json_from_text(at->holder), "module", json_from_text(at->module), "file",
                     json_from_text(at->file), "line_number",
                     at->file ? json_integer(at->line) : json_null(), "data",
                     json_from_text(at->data));
}

json_t *json_from_advice(const struct counsel *counsel)
{
    json_t *list = json_array();
    for (guint i = 0; i < counsel->advice->len; i++) {
        const struct advice *it = counsel_advice(counsel, i);
        json_array_append_new(
            list,
            json_pack("{so ss so so so so so so so so so so}", "id", json_from_text(it->id),
                      "severity", severity_name(it->severity), "text", json_from_text(it->text),
                      "title", json_from_text(it->title), "gain_seconds",
                      json_from_number(it->gain_seconds), "gain_percent",
                      json_from_number(it->gain_percent), "place",
                      json_from_location(&it->location), "evidence", json_from_text(it->evidence),
                      "change", json_from_text(it->change), "confirm", json_from_text(it->confirm),
                      "expect", json_from_text(it->expect), "result", json_from_text(it->result)));
    }
    return list;
}
