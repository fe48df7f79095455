#include "report/json_values.h"

#include <math.h>

/* ASCII only, so that no control character of another encoding reaches a terminal. */
enum {
    FLAGS = JSON_ENCODE_ANY | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15)
};

json_t *json_from_text(const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    return valid ? json_string_nocheck(valid) : json_null();
}

json_t *json_from_list(const char *const *texts)
{
    json_t *array = json_array();
    FOR_EACH_NAME (text, texts)
        json_array_append_new(array, json_from_text(text));
    return array;
}

json_t *json_from_number(long double number)
{
    if (fabsl(number) < 0x1p63L && number == truncl(number))
        return json_integer((json_int_t)number);
    return json_real((double)number) ?: json_null();
}

void json_set_by_text(json_t *object, const char *name, json_t *value)
{
    g_autofree char *key = g_utf8_make_valid(name, -1);
    json_object_set_new(object, key, value);
}

json_t *json_add_provenance(json_t *object, const struct provenance *provenance)
{
    enum origin origin = provenance->origin;
    const char *note_key = origin == ORIGIN_UNAVAILABLE ? "reason"
                           : origin == ORIGIN_MODELLED  ? "model"
                                                        : "note";
    json_object_set_new(object, "source", json_string(origin_name(origin)));
    if (provenance->note)
        json_object_set_new(object, note_key, json_from_text(provenance->note));
    if (provenance->running_percent > 0)
        json_object_set_new(object, "running_percent",
                            json_from_number(provenance->running_percent));
    if (origin == ORIGIN_SAMPLED)
        json_object_set_new(object, "samples", json_from_number(provenance->samples));
    return object;
}

void json_write(json_t *value, FILE *out)
{
    json_dumpf(value, out, FLAGS);
    json_decref(value);
}

/* Most symbols need no escapes, and Jansson would take most of the time of a large report. */
void json_write_text(const char *text, FILE *out)
{
    const char *end = text;
    while (end && *end >= ' ' && *end <= '~' && *end != '"' && *end != '\\')
        end++;
    if (!end || *end) {
        json_write(json_from_text(text), out);
        return;
    }
    fputc_unlocked('"', out);
    fputs_unlocked(text, out);
    fputc_unlocked('"', out);
}

void json_write_document(json_t *document, FILE *out)
{
    json_dumpf(document, out, FLAGS | JSON_INDENT(2));
    json_decref(document);
    fputc('\n', out);
}
