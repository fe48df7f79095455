#include "events/vendor_file.h"

#include <jansson.h>

enum {
    LOAD_LATENCY_MSR = 0x3f6,
    MAX_DEPTH = 8
};

static const char *text_of(json_t *event, const char *key)
{
    return json_string_value(json_object_get(event, key));
}

/* Of two values, as offcore events have, the kernel takes the first and finds the other itself. */
static uint64_t number_of(json_t *event, const char *key)
{
    const char *text = text_of(event, key);
    if (!text)
        return json_integer_value(json_object_get(event, key));
    return strtoull(text, NULL, strpbrk(text, "xX") ? 16 : 10);
}

static uint32_t counters_of(json_t *event)
{
    const char *list = text_of(event, "CounterHTOff") ?: text_of(event, "Counter");
    g_auto(GStrv) words = split_words(list);
    uint32_t counters = 0;
    uint64_t number;
    for (char **word = words; *word && read_number(*word, 10, &number) && number < 32; word++)
        counters |= 1u << number;
    return counters;
}

static uint64_t code_of(json_t *event, enum core_vendor vendor)
{
    uint64_t select = number_of(event, "code") | number_of(event, "EventCode");
    if (vendor == VENDOR_ARM)
        return select;
    /* perf's lists have the extension in the unit mask. */
    uint64_t mask = number_of(event, "UMask") | number_of(event, "UMaskExt") << 8;
    return (select & 0xff) | (select >> 8) << 32 | (mask & 0xff) << 8 | (mask >> 8) << 40 |
           number_of(event, "CounterMask") << 24 | number_of(event, "Equal") << 36 |
           number_of(event, "EdgeDetect") * X86_EDGE | number_of(event, "Invert") * X86_INVERT |
           number_of(event, "AnyThread") * X86_ANY_THREAD;
}

static unsigned flags_of(json_t *event)
{
    bool is_only =
        number_of(event, "PEBS") == 2 || number_of(event, "MSRIndex") == LOAD_LATENCY_MSR;
    bool has_address = number_of(event, "Data_LA") || number_of(event, "PRECISE_STORE") ||
                       number_of(event, "MSRIndex") == LOAD_LATENCY_MSR;
    return (is_only || number_of(event, "PEBS") || number_of(event, "Precise") ? ROW_PRECISE : 0) |
           (is_only ? ROW_PRECISE_ONLY : 0) | (has_address ? ROW_ADDRESS : 0) |
           (number_of(event, "TakenAlone") ? ROW_ALONE : 0) |
           (number_of(event, "Deprecated") ? ROW_DEPRECATED : 0);
}

static void add_event(struct catalogue *catalogue, json_t *event, enum core_vendor vendor,
                      GArray *rows)
{
    /* perf's lists for Arm only name the events that the architecture defines. */
    const char *standard = text_of(event, "ArchStdEvent");
    const struct row *known =
        standard ? table_find(built_in_table(catalogue, "armv9"), standard) : NULL;
    if (known) {
        g_array_append_vals(rows, known, 1);
        return;
    }
    const char *name = text_of(event, "EventName") ?: text_of(event, "name");
    if (!name || !*name || text_of(event, "Unit") ||
        !(json_object_get(event, "EventCode") || json_object_get(event, "UMask") ||
          json_object_get(event, "code")))
        return;
    g_auto(GStrv) ids = split_words(text_of(event, "Errata"));
    g_autofree char *errata = g_strjoinv(",", ids);
    struct row row = {
        .name = catalogue_text(catalogue, name),
        .code = code_of(event, vendor),
        .config1 = number_of(event, "MSRValue"),
        .counters = counters_of(event),
        .flags = flags_of(event),
        .errata = g_ascii_isupper(*errata) ? catalogue_text(catalogue, errata) : NULL,
        .description = catalogue_text(catalogue, text_of(event, "BriefDescription")
                                                     ?: text_of(event, "description")),
    };
    g_array_append_val(rows, row);
}

static struct error *add_file(struct catalogue *catalogue, const char *path,
                              enum core_vendor vendor, GArray *rows)
{
    json_error_t fault;
    json_t *document = json_load_file(path, 0, &fault), *event;
    if (!document)
        return error_create("give a JSON list of events from Intel, Arm or perf's sources",
                            "cannot read %s: %s", path, fault.text);
    json_t *events =
        json_object_get(document, "Events") ?: json_object_get(document, "events") ?: document;
    size_t index;
    json_array_foreach (events, index, event)
        add_event(catalogue, event, vendor, rows);
    json_decref(document);
    return NULL;
}

static int compare_rows(const void *a, const void *b)
{
    return strcmp(((const struct row *)a)->name, ((const struct row *)b)->name);
}

static void correct(struct catalogue *catalogue, const char *file, GArray *rows)
{
    static const char corrections[] = "events/corrections.ini";
    uint32_t all = 0;
    for (guint i = 0; i < rows->len; i++)
        all |= g_array_index(rows, struct row, i).counters;
    for (guint i = 0; i < rows->len; i++) {
        struct row *row = &g_array_index(rows, struct row, i);
        const char *code = data_value(catalogue, corrections, "file", file, row->name);
        if (!code && !(row->code & 0xff))
            code = data_value(catalogue, corrections, "fixed", NULL, row->name);
        if (code)
            read_number(code, 16, &row->code);
        if (row->counters == all)
            row->counters = 0;
    }
}

struct error *vendor_file_read(struct catalogue *catalogue, const char *path,
                               enum core_vendor vendor, const struct table **ret)
{
    g_autofree char *key = g_strdup_printf("%d %s", vendor == VENDOR_ARM, path);
    if ((*ret = catalogue_recall(catalogue, &catalogue->vendor_path, key)))
        return NULL;
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(struct row));
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    if (!folder)
        TRY(add_file(catalogue, path, vendor, rows));
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *file = g_build_filename(path, name, NULL);
        TRY(g_str_has_suffix(name, ".json") ? add_file(catalogue, file, vendor, rows) : NULL);
    }
    if (!rows->len)
        return error_create("give the list of a CPU's core events", "%s has no core events", path);
    g_autofree char *name = g_path_get_basename(path);
    correct(catalogue, name, rows);
    g_array_sort(rows, compare_rows);
    *ret = catalogue_remember(catalogue, &catalogue->vendor_path, key,
                              (void *)table_create(catalogue, rows));
    return NULL;
}

// NOLINTNEXTLINE(misc-no-recursion)
static char *find_below(const char *path, const char *name, int depth)
{
    g_autofree char *last = g_path_get_basename(path);
    if (g_ascii_strcasecmp(last, name) == 0)
        return g_strdup(path);
    g_autoptr(GDir) folder = depth < MAX_DEPTH ? g_dir_open(path, 0, NULL) : NULL;
    char *found = NULL;
    for (const char *entry; folder && !found && (entry = g_dir_read_name(folder));) {
        g_autofree char *below = g_build_filename(path, entry, NULL);
        if (*entry != '.' && !g_file_test(below, G_FILE_TEST_IS_SYMLINK))
            found = find_below(below, name, depth + 1);
    }
    return found;
}

char *vendor_file_find(const char *path, const char *name)
{
    return find_below(path, name, 0);
}
