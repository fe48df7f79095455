/* The source and the instructions of as many functions as a page can hold. */
#include "analysis/annotate/annotation.h"
#include "report/html/parts.h"

enum {
    CONTEXT = 3,
    LARGEST_FUNCTIONS = 100,
    MAX_RATIO = 1000,          /* of the largest to another of those */
    MAX_FUNCTIONS = 2000,      /* with those that have debug information of their own */
    MAX_INSTRUCTIONS = 100000, /* after which functions have only their source */
};

static void choose_functions(const struct page_source *source, GArray *keys)
{
    const struct result *result = source->report->summary->result;
    long double largest = 0;
    for (guint i = 0; i < source->function_count && keys->len < MAX_FUNCTIONS; i++) {
        const struct row *row = source->functions->rows->pdata[i];
        largest = MAX(largest, row->rank);
        bool is_large = i < LARGEST_FUNCTIONS && row->rank > 0 && row->rank >= largest / MAX_RATIO;
        if (row->key.tag && row->key.number &&
            (is_large || result_module(result, row->key.owner)->lines_blob))
            g_array_append_val(keys, row->key);
    }
}

struct writer {
    FILE *out;
    guint columns;
    struct names files;
    GHashTable *file_numbers; /* from 1 */
};

/* Ends a line or an instruction. */
static void write_place(struct writer *writer, const char *file, uint32_t line,
                        const struct annotated_values *values)
{
    int number = file ? GPOINTER_TO_INT(g_hash_table_lookup(writer->file_numbers, file)) : 0;
    if (file && !number) {
        names_add(&writer->files, file);
        number = (int)names_count(writer->files);
        g_hash_table_insert(writer->file_numbers, (void *)file, GINT_TO_POINTER(number));
    }
    fprintf(writer->out, ",%d,%u,%d,[", number - 1, line, values->is_hot);
    for (guint i = 0; values->of_column && i < writer->columns; i++) {
        cell_separate(i, writer->out);
        cell_number(values->of_column[i], writer->out);
    }
    fputc(']', writer->out);
}

static void write_lines(struct writer *writer, const GArray *lines)
{
    for (guint i = 0; i < lines->len; i++) {
        const struct annotated_line *it = &g_array_index(lines, struct annotated_line, i);
        fputs(i ? ",[" : "[", writer->out);
        json_write_text(it->text, writer->out);
        write_place(writer, it->file, it->number, &it->values);
        fputc(']', writer->out);
    }
}

static void write_instructions(struct writer *writer, const GArray *instructions)
{
    for (guint i = 0; i < instructions->len; i++) {
        const struct annotated_instruction *it =
            &g_array_index(instructions, struct annotated_instruction, i);
        fputs(i ? ",[" : "[", writer->out);
        json_write_text(it->text, writer->out);
        write_place(writer, it->file, it->line, &it->values);
        fprintf(writer->out, ",\"%" G_GINT64_MODIFIER "x\",%d]", it->address, it->is_target);
    }
}

struct error *page_write_listings(const struct page_source *source, FILE *out)
{
    g_autoptr(GArray) keys = g_array_new(false, false, sizeof(struct row_key));
    choose_functions(source, keys);
    if (!keys->len)
        return NULL;
    SCOPED(names) struct names columns = { 0 };
    for (guint i = 0; i < source->functions->columns->len; i++)
        names_add(&columns, breakdown_column(source->functions, i)->definition->name);
    struct annotation_request request = {
        keys, names_of(columns), CONTEXT, { source->report->source_directories }
    };
    SCOPED(annotations) struct annotations *all = NULL;
    TRY(annotations_create(source->report->summary, &request, &all));

    g_autoptr(GHashTable) file_numbers = g_hash_table_new(g_str_hash, g_str_equal);
    struct writer writer = { out, all->columns->columns->len, .file_numbers = file_numbers };
    cell_name("listings", out);
    fputs("{\"functions\":[", out);
    for (guint i = 0, instructions = 0; i < all->functions->len; i++) {
        const struct annotation *it = all->functions->pdata[i];
        cell_separate(i, out);
        fprintf(out, "\n{\"function\":%d,\"lines\":[", page_function(source, &it->key));
        write_lines(&writer, it->lines);
        fputs("],\"instructions\":[", out);
        if (instructions < MAX_INSTRUCTIONS)
            write_instructions(&writer, it->instructions);
        instructions += it->instructions->len;
        fputc(']', out);
        cell_member("notices", json_from_list(names_of(it->notices)), out);
        fputc('}', out);
    }
    fputc(']', out);
    cell_member("columns", json_from_columns(all->columns), out);
    cell_member("files", json_from_list(names_of(writer.files)), out);
    fputc('}', out);
    release_names(&writer.files);
    return NULL;
}
