/* pprof's profile.proto, compressed with gzip. Its wire format needs only two kinds of field. */
#include "export/export.h"

#include "base/text.h"
#include "store/packing.h"

#include <errno.h>
#include <zlib.h>

/* Field numbers, after the name of their message. */
/* clang-format off */
enum {
    PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE, PROFILE_MAPPING, PROFILE_LOCATION, PROFILE_FUNCTION,
    PROFILE_STRING, PROFILE_TIME = 9, PROFILE_COMMENT = 13, PROFILE_DEFAULT_TYPE,
    TYPE_NAME = 1, TYPE_UNIT,
    SAMPLE_LOCATIONS = 1, SAMPLE_VALUES,
    MAPPING_ID = 1, MAPPING_START, MAPPING_LIMIT, MAPPING_FILE = 5, MAPPING_BUILD_ID,
    MAPPING_HAS_FUNCTIONS, MAPPING_HAS_FILES, MAPPING_HAS_LINES, MAPPING_HAS_INLINING,
    LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE,
    LINE_FUNCTION = 1, LINE_NUMBER,
    FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_SYMBOL, FUNCTION_FILE,
};
/* clang-format on */

struct writer {
    const struct samples *samples;
    GString *profile, *message, *inner;
    GHashTable *strings;
};

static void put_number(GString *message, unsigned field, uint64_t number)
{
    pack_number(message, field << 3);
    pack_number(message, number);
}

/* Empties `bytes`. */
static void put_bytes(GString *message, unsigned field, GString *bytes)
{
    pack_number(message, field << 3 | 2);
    pack_number(message, bytes->len);
    g_string_append_len(message, bytes->str, (gssize)bytes->len);
    g_string_truncate(bytes, 0);
}

/* pprof prints strings to the terminal as they are. */
static uint64_t find_string(struct writer *writer, const char *text)
{
    void *number;
    if (g_hash_table_lookup_extended(writer->strings, text ?: "", NULL, &number))
        return GPOINTER_TO_UINT(number);
    g_autofree char *printable = text_printable(text ?: "");
    g_autoptr(GString) bytes = g_string_new(printable);
    put_bytes(writer->profile, PROFILE_STRING, bytes);
    guint count = g_hash_table_size(writer->strings);
    g_hash_table_insert(writer->strings, g_strdup(text ?: ""), GUINT_TO_POINTER(count));
    return count;
}

static void put_text(struct writer *writer, GString *message, unsigned field, const char *text)
{
    put_number(message, field, find_string(writer, text));
}

static void put_types(struct writer *writer)
{
    for (guint i = 0; i < writer->samples->columns->len; i++) {
        const struct column *column = samples_column(writer->samples, i);
        const char *name = column->definition->name;
        g_autofree char *source =
            g_strdup_printf("%s: %s", name, origin_name(column->provenance.origin));
        put_text(writer, writer->message, TYPE_NAME, name);
        put_text(writer, writer->message, TYPE_UNIT,
                 samples_are_times(writer->samples, i) ? "nanoseconds" : column->definition->unit ?: "count");
        put_bytes(writer->profile, PROFILE_SAMPLE_TYPE, writer->message);
        put_text(writer, writer->profile, PROFILE_COMMENT, source);
        if (i == 0)
            put_text(writer, writer->profile, PROFILE_DEFAULT_TYPE, name);
    }
}

/* They say that all is named already, or pprof would go looking for the files. */
static void put_mappings(struct writer *writer, const struct result *result, bool of_programs)
{
    for (guint number = 1; number < result->modules->len; number++) {
        const struct stored_module *stored = result_module(result, number);
        const struct module *module = &stored->module;
        if (of_programs != (module->path[0] == '/' && !strstr(stored->name, ".so")))
            continue;
        put_number(writer->message, MAPPING_ID, number);
        put_number(writer->message, MAPPING_LIMIT, UINT64_MAX);
        put_text(writer, writer->message, MAPPING_FILE, module->path);
        put_text(writer, writer->message, MAPPING_BUILD_ID, module->build_id);
        for (unsigned field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINING; field++)
            put_number(writer->message, field, true);
        put_bytes(writer->profile, PROFILE_MAPPING, writer->message);
    }
}

/* A function in pprof has one file, so each frame gets a function of its own. */
static void put_frames(struct writer *writer)
{
    for (guint number = 1; number < writer->samples->frames->len; number++) {
        const struct sampled_frame *frame = samples_frame(writer->samples, number);
        const struct sampled_function *function =
            samples_function(writer->samples, frame->function);
        put_number(writer->message, FUNCTION_ID, number);
        put_text(writer, writer->message, FUNCTION_NAME, function->name);
        put_text(writer, writer->message, FUNCTION_SYMBOL, function->symbol);
        put_text(writer, writer->message, FUNCTION_FILE, frame->file);
        put_bytes(writer->profile, PROFILE_FUNCTION, writer->message);

        put_number(writer->message, LOCATION_ID, number);
        put_number(writer->message, LOCATION_MAPPING, function->module);
        put_number(writer->message, LOCATION_ADDRESS, frame->address);
        put_number(writer->inner, LINE_FUNCTION, number);
        put_number(writer->inner, LINE_NUMBER, frame->line);
        put_bytes(writer->message, LOCATION_LINE, writer->inner);
        put_bytes(writer->profile, PROFILE_LOCATION, writer->message);
    }
}

static void put_sample(struct writer *writer, uint32_t node)
{
    const struct samples *samples = writer->samples;
    for (uint32_t at = node; at; at = samples_node(samples, at)->caller)
        pack_number(writer->inner, samples_node(samples, at)->frame);
    put_bytes(writer->message, SAMPLE_LOCATIONS, writer->inner);
    for (guint column = 0; column < samples->columns->len; column++)
        pack_number(writer->inner, MAX(samples_value(samples, node, column), 0));
    put_bytes(writer->message, SAMPLE_VALUES, writer->inner);
    put_bytes(writer->profile, PROFILE_SAMPLE, writer->message);
}

struct error *export_pprof(const struct report *report, FILE *out)
{
    if (isatty(fileno(out)))
        return error_create("send it to a file, as in: > profile.pb.gz",
                            "pprof's format is binary");
    SCOPED(samples) struct samples *samples = NULL;
    TRY(export_samples(report, SAMPLES_OF_LINES, &samples));
    const struct result *result = report->summary->result;
    g_autoptr(GString) profile = g_string_new(NULL), message = g_string_new(NULL),
                       inner = g_string_new(NULL);
    g_autoptr(GHashTable) strings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct writer writer = { samples, profile, message, inner, strings };
    find_string(&writer, "");
    put_number(profile, PROFILE_TIME, (uint64_t)result_run(result, 1)->started * 1000000000);
    put_types(&writer);
    put_mappings(&writer, result, true); /* pprof takes the first for the program */
    put_mappings(&writer, result, false);
    put_frames(&writer);
    for (guint node = 1; node < samples->nodes->len; node++) {
        if (samples_node(samples, node)->row)
            put_sample(&writer, node);
    }
    gzFile file = gzdopen(dup(fileno(out)), "wb1");
    bool is_written = file && gzfwrite(profile->str, profile->len, 1, file) == 1;
    if (gzclose(file) != Z_OK || !is_written)
        return error_from_errno(errno, "check where standard output goes", "cannot print");
    return NULL;
}
