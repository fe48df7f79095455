#include "verdicts/kept.h"

#include "base/cache_file.h"

#include <inttypes.h>
#include <time.h>

static const struct {
    const char *key;
    size_t offset;
} fields[] = {
    { "source", offsetof(struct kept_verdict, source) },
    { "name", offsetof(struct kept_verdict, name) },
    { "basis", offsetof(struct kept_verdict, basis) },
    { "model", offsetof(struct kept_verdict, model) },
    { "text", offsetof(struct kept_verdict, text) },
    { "date", offsetof(struct kept_verdict, date) },
};

static const char **field_of(struct kept_verdict *verdict, size_t field)
{
    return (const char **)((char *)verdict + fields[field].offset);
}

char *kept_event_name(const struct event *event)
{
    if (event->kind == EVENT_CORE && event->has_code)
        return g_strdup_printf("event %" PRIx64 "/%" PRIx64, event->code, event->config1);
    return g_strconcat("event ", event->name, NULL);
}

/* Any text, made fit for a group's title. */
static char *join_title(const char *first, const char *second, const char *third)
{
    g_autofree char *title = g_strjoin("|", first, second, third, NULL);
    return g_uri_escape_string(title, " |():/=,@", false);
}

struct error *kept_verdicts_add(struct judged_machine machine, const GArray *verdicts)
{
    g_autoptr(GKeyFile) file = cache_file_load(KEPT_VERDICTS_FILE);
    g_autofree char *prefix = join_title(machine.host, machine.processor, "");
    char date[32];
    strftime(date, sizeof(date), "%F", localtime_r(&(time_t){ time(NULL) }, &(struct tm){ 0 }));
    for (guint i = 0; i < verdicts->len; i++) {
        struct kept_verdict verdict = g_array_index(verdicts, struct kept_verdict, i);
        g_autofree char *subject = join_title(verdict.source, verdict.name, verdict.basis);
        g_autofree char *group = g_strconcat(prefix, subject, NULL);
        verdict.date = date;
        g_key_file_set_string(file, group, "verdict", verdict_word(verdict.kind));
        for (size_t field = 0; field < G_N_ELEMENTS(fields); field++) {
            g_autofree char *text = g_utf8_make_valid(*field_of(&verdict, field), -1);
            g_key_file_set_string(file, group, fields[field].key, text);
        }
    }
    return cache_file_save(KEPT_VERDICTS_FILE, file);
}

static bool read_verdict(GKeyFile *file, const char *group, GStringChunk *strings,
                         struct kept_verdict *ret)
{
    for (size_t field = 0; field < G_N_ELEMENTS(fields); field++) {
        g_autofree char *text = g_key_file_get_string(file, group, fields[field].key, NULL);
        if (!text)
            return false;
        *field_of(ret, field) = g_string_chunk_insert(strings, text);
    }
    g_autofree char *kind = g_key_file_get_string(file, group, "verdict", NULL);
    for (ret->kind = 0; ret->kind < VERDICT_KIND_COUNT; ret->kind++) {
        if (!g_strcmp0(kind, verdict_word(ret->kind)))
            return true;
    }
    return false;
}

GArray *kept_verdicts_load(struct judged_machine machine, GStringChunk *strings)
{
    GArray *verdicts = g_array_new(false, false, sizeof(struct kept_verdict));
    g_autoptr(GKeyFile) file = cache_file_load(KEPT_VERDICTS_FILE);
    g_autofree char *prefix = join_title(machine.host, machine.processor, "");
    g_auto(GStrv) groups = g_key_file_get_groups(file, NULL);
    for (char **group = groups; *group; group++) {
        struct kept_verdict verdict;
        if (g_str_has_prefix(*group, prefix) && read_verdict(file, *group, strings, &verdict))
            g_array_append_val(verdicts, verdict);
    }
    return verdicts;
}
