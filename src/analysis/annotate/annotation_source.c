#include "analysis/annotate/annotation_parts.h"

#include "base/order.h"

static struct annotated_line *line_at(const GArray *lines, guint index)
{
    return &g_array_index(lines, struct annotated_line, index);
}

/* Of equal lines, one with values comes first. */
static int by_place(const void *first, const void *second, void *own_file)
{
    const struct annotated_line *a = first, *b = second;
    return (g_strcmp0(b->file, own_file) == 0) - (g_strcmp0(a->file, own_file) == 0)
               ?: strcmp(a->file, b->file)
               ?: ORDER(a->number, b->number)
               ?: !a->values.of_column - !b->values.of_column;
}

/* The function's first instructions may come from something that is inlined into it. */
static const char *find_own_file(const struct result *result, const struct annotation *annotation)
{
    for (guint i = 0; i < annotation->instructions->len; i++) {
        uint64_t address =
            g_array_index(annotation->instructions, struct annotated_instruction, i).address;
        struct span line;
        if (result_find_line(result, annotation->key.owner, address, &line) && !line.inlined)
            return line.name;
    }
    return NULL;
}

static void add_plain_lines(GArray *out, const char *file, const struct source_text *source,
                            uint64_t first, uint64_t end)
{
    for (uint64_t number = first; number < MIN(end, source->count + 1); number++)
        g_array_append_val(out,
                           ((struct annotated_line){ file, number, source->lines[number - 1] }));
}

static void note_absent(struct annotations *all, struct annotation *annotation, struct names files)
{
    g_autofree char *others = g_strdup_printf(" and %u more", names_count(files) - 1);
    g_autofree char *text =
        g_strdup_printf("%s%s cannot be read; --source-dir says where to look.", names_of(files)[0],
                        names_count(files) > 1 ? others : "");
    names_add(&annotation->notices, g_string_chunk_insert_const(all->strings, text));
}

void annotation_add_source(struct annotations *all, struct annotation *annotation, unsigned context)
{
    GArray *lines = annotation->lines;
    for (guint i = 0; i < annotation->instructions->len; i++) {
        const struct annotated_instruction *it =
            &g_array_index(annotation->instructions, struct annotated_instruction, i);
        if (it->file && it->line)
            g_array_append_val(lines, ((struct annotated_line){ it->file, it->line }));
    }
    if (!lines->len)
        names_add(&annotation->notices,
                  "It has no source lines: build with -g, or install its debug package.");
    const char *own_file = find_own_file(all->originals.result, annotation);
    g_array_sort_with_data(lines, by_place, (void *)own_file);

    SCOPED(names) struct names absent = { 0 };
    g_autoptr(GArray) out = g_array_new(false, false, sizeof(struct annotated_line));
    for (guint first = 0, end; first < lines->len; first = end) {
        const char *file = line_at(lines, first)->file;
        const struct source_text *source = originals_source(&all->originals, file);
        if (source->is_absent)
            names_add(&absent, file);
        if (source->notice)
            names_add_once(&annotation->notices, source->notice);
        /* What is inlined from elsewhere comes in scraps, which context would drown. */
        uint64_t around = first == 0 ? context : 0, shown_end = 0, wanted_end = 0;
        for (end = first; end < lines->len && g_str_equal(line_at(lines, end)->file, file); end++) {
            struct annotated_line line = *line_at(lines, end);
            if (line.number < shown_end)
                continue;
            uint64_t start = MAX(line.number, around + 1) - around;
            add_plain_lines(out, file, source, shown_end, MIN(wanted_end, line.number));
            add_plain_lines(out, file, source, MAX(start, wanted_end), line.number);
            line.text =
                line.number && line.number <= source->count ? source->lines[line.number - 1] : NULL;
            line_at(lines, end)->values.of_column = NULL;
            if (line.text || line.values.of_column)
                g_array_append_val(out, line);
            shown_end = line.number + UINT64_C(1);
            wanted_end = shown_end + around;
        }
        add_plain_lines(out, file, source, shown_end, wanted_end);
    }
    if (names_count(absent))
        note_absent(all, annotation, absent);
    g_array_set_size(lines, 0);
    g_array_append_vals(lines, out->data, out->len);
}
