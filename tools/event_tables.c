/* event-tables VENDOR_FOLDER OUTPUT_FOLDER
 * Writes the table of each family that names a `source` in data/events/families.ini. Only facts go
 * into a table: none of the vendors' sentences. */
#include "events/vendor_file.h"

#include <stdio.h>

static struct error *read_source(const struct core *core, const char *folder,
                                 const struct table **ret)
{
    const char *source = core_setting(core, "source");
    g_autofree char *path = vendor_file_find(folder, source);
    if (!path)
        return error_create("see docs/events.md for the sources", "%s has no %s", folder, source);
    return vendor_file_read(catalogue_of(core), path, core->vendor, ret);
}

static bool same_facts(const struct row *a, const struct row *b)
{
    return a->code == b->code && a->config1 == b->config1 && a->counters == b->counters &&
           a->flags == b->flags && g_strcmp0(a->errata, b->errata) == 0;
}

/* Appends the lines that turn `base` into `table`, and returns their number. */
static unsigned write_differences(const struct table *base, const struct table *table,
                                  GString *text)
{
    unsigned lines = 0;
    for (unsigned b = 0, t = 0; b < base->count || t < table->count;) {
        int order = b == base->count    ? 1
                    : t == table->count ? -1
                                        : strcmp(base->rows[b].name, table->rows[t].name);
        bool differs = order || !same_facts(&base->rows[b], &table->rows[t]);
        if (order < 0)
            g_string_append_printf(text, "- %s", base->rows[b].name);
        else if (differs)
            row_format(&table->rows[t], text);
        g_string_append(text, differs ? "\n" : "");
        lines += differs;
        b += order <= 0;
        t += order >= 0;
    }
    return lines;
}

/* A table is written against an earlier one if that saves a third of its lines. */
static struct error *write_table(const struct core *const *cores, unsigned index, const char *from,
                                 const char *to)
{
    const struct table *table, *base;
    TRY(read_source(cores[index], from, &table));
    g_autoptr(GString) best = g_string_new("");
    unsigned fewest = write_differences(&(struct table){ 0 }, table, best) * 2 / 3;
    for (unsigned i = 0; i < index; i++) {
        if (!state_of(cores[i])->has_list)
            continue;
        TRY(read_source(cores[i], from, &base));
        g_autoptr(GString) text = g_string_new("");
        g_string_printf(text, "@ %s\n", cores[i]->name);
        unsigned lines = write_differences(base, table, text);
        if (lines < fewest) {
            fewest = lines;
            g_string_assign(best, text->str);
        }
    }
    g_autofree char *path = g_strdup_printf("%s/%s.txt", to, cores[index]->name);
    g_autofree char *text = g_strdup_printf("# Made by tools/event_tables.c from %s.\n%s",
                                            core_setting(cores[index], "source"), best->str);
    g_autoptr(GError) failure = NULL;
    if (!g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0666, &failure))
        return error_create(NULL, "%s", failure->message);
    return NULL;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("usage: event-tables VENDOR_FOLDER OUTPUT_FOLDER\n", stderr);
        return 2;
    }
    SCOPED(catalogue) struct catalogue *catalogue = catalogue_create();
    const struct core *const *cores = catalogue_cores(catalogue);
    for (unsigned i = 0; cores[i]; i++) {
        g_autoptr(error_value) error =
            state_of(cores[i])->has_list ? write_table(cores, i, argv[1], argv[2]) : NULL;
        if (error) {
            fprintf(stderr, "event-tables: %s\n", error->cause);
            return 1;
        }
    }
    return 0;
}
