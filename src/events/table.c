#include "events/table.h"

#include "events/vendor_file.h"

#include <inttypes.h>

static const char *const flag_names[] = { "precise", "precise-only", "address", "alone",
                                          "deprecated" };

static bool read_fact(char *word, struct row *row)
{
    char *value = word;
    const char *key = strsep(&value, "=");
    uint64_t counters;
    if (!value) {
        for (size_t i = 0; i < G_N_ELEMENTS(flag_names); i++) {
            if (same_name(key, flag_names[i]))
                return row->flags |= 1u << i;
        }
        return false;
    }
    if (same_name(key, "errata"))
        return (row->errata = value);
    if (same_name(key, "counters"))
        return read_number(value, 16, &counters) && (row->counters = counters);
    return same_name(key, "config1") && read_number(value, 16, &row->config1);
}

struct error *row_parse(const char *name, char *facts, struct row *ret)
{
    static const char remedy[] = "write a hexadecimal code, and then any of config1=HEX, "
                                 "counters=MASK, errata=ID,ID, precise, address and alone";
    *ret = (struct row){ name };
    const char *code = strsep(&facts, " \t");
    if (!code || !read_number(code, 16, &ret->code))
        return error_create(remedy, "the code of %s cannot be '%s'", name, code ?: "");
    for (char *word; (word = strsep(&facts, " \t"));) {
        if (*word && !read_fact(word, ret))
            return error_create(remedy, "cannot read '%s' of %s", word, name);
    }
    return NULL;
}

void row_format(const struct row *row, GString *text)
{
    g_string_append_printf(text, "%s %" PRIx64, row->name, row->code);
    if (row->config1)
        g_string_append_printf(text, " config1=%" PRIx64, row->config1);
    if (row->counters)
        g_string_append_printf(text, " counters=%x", row->counters);
    for (size_t i = 0; i < G_N_ELEMENTS(flag_names); i++) {
        if (row->flags & 1u << i)
            g_string_append_printf(text, " %s", flag_names[i]);
    }
    if (row->errata)
        g_string_append_printf(text, " errata=%s", row->errata);
}

const struct table *table_create(struct catalogue *catalogue, const GArray *rows)
{
    size_t size = rows->len * sizeof(struct row);
    struct table *table = catalogue_allocate(catalogue, sizeof(*table) + size);
    table->count = rows->len;
    if (size)
        memcpy(table->rows, rows->data, size);
    return table;
}

const struct row *table_find(const struct table *table, const char *name)
{
    FOR_EACH_ROW (row, table) {
        if (may_be_same_name(row->name, name) && same_name(row->name, name))
            return row;
    }
    return NULL;
}

static void add_row(GArray *rows, const char *name, char *facts)
{
    struct row row;
    struct error *error = row_parse(name, facts, &row);
    if (error)
        g_error("%s", error->cause); /* tests read our tables, and users' have been checked */
    g_array_append_val(rows, row);
}

/* A table may be its differences from another: "@ FAMILY", then rows and "- NAME" lines. Both are
 * in order of name, so one pass merges them. */
// NOLINTNEXTLINE(misc-no-recursion)
const struct table *built_in_table(struct catalogue *catalogue, const char *family)
{
    static const struct table empty;
    g_autofree char *file = g_strdup_printf("events/tables/%s.txt", family);
    const struct table *known = catalogue_recall(catalogue, catalogue, file), *base = &empty;
    if (known)
        return known;
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(struct row));
    char *text = catalogue_text(catalogue, data_built_in(file));
    unsigned next = 0;
    for (char *line; (line = strsep(&text, "\n"));) {
        const char *first = strsep(&line, " "), *name = *first == '-' ? line : first;
        if (*first == '@')
            base = built_in_table(catalogue, line);
        if (!*first || strchr("@#", *first))
            continue;
        for (int order; next < base->count && (order = strcmp(base->rows[next].name, name)) <= 0;
             next++) {
            if (order)
                g_array_append_val(rows, base->rows[next]);
        }
        if (*first != '-')
            add_row(rows, name, line);
    }
    g_array_append_vals(rows, base->rows + next, base->count - next);
    return catalogue_remember(catalogue, catalogue, file, (void *)table_create(catalogue, rows));
}

static const struct table *vendor_table(const struct core *core)
{
    struct catalogue *catalogue = catalogue_of(core);
    const char *family = state_of(core)->table_family;
    const char *path = data_value(catalogue, FAMILIES_FILE, "family", family, "file");
    const struct table *table = NULL;
    if (path) /* it has been checked; if it has gone since, the family has no events */
        error_destroy(vendor_file_read(catalogue, path, core->vendor, &table));
    return table ?: built_in_table(catalogue, family);
}

static void add_missing_rows(GArray *rows, const struct table *earlier, const struct table *table)
{
    FOR_EACH_ROW (row, table) {
        if (!table_find(earlier, row->name))
            g_array_append_vals(rows, row, 1);
    }
}

const struct table *core_table(const struct core *core)
{
    struct core_state *state = state_of(core);
    struct catalogue *catalogue = state->catalogue;
    if (state->table)
        return state->table;
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(struct row));
    SCOPED(names) struct names seen = { 0 };
    for (const struct ini_section *const *at = core_sections(core, FAMILIES_FILE, "events"); *at;
         at++) {
        FOR_EACH_ENTRY (entry, *at) {
            if (names_add_once(&seen, entry->key) == rows->len)
                add_row(rows, entry->key, catalogue_text(catalogue, entry->value));
        }
    }
    if (state->table_family)
        add_missing_rows(rows, table_create(catalogue, rows), vendor_table(core));
    return state->table = table_create(catalogue, rows);
}
