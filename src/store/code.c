#include "store/code.h"

#include "store/spans.h"
#include "symbols/binary.h"

void code_clear(struct code *code)
{
    g_clear_pointer(&code->binary, binary_close);
    g_clear_pointer(&code->given_names, g_tree_destroy);
    g_clear_pointer(&code->source_files, g_hash_table_destroy);
    g_clear_pointer(&code->flags, g_array_unref);
    g_clear_pointer(&code->known_functions, known_names_destroy);
    g_clear_pointer(&code->known_lines, known_names_destroy);
    address_set_clear(&code->addresses);
}

/* Spans that overlap compare equal, so a lookup finds one that overlaps. */
static int compare_spans(const void *first, const void *second, void *unused)
{
    (void)unused;
    const struct span *a = first, *b = second;
    return (a->start >= b->end) - (a->end <= b->start);
}

static void insert_part(GTree *tree, struct span span, uint64_t start, uint64_t end)
{
    if (start >= end)
        return;
    span.start = start;
    span.end = end;
    struct span *copy = g_memdup2(&span, sizeof(span));
    g_tree_insert(tree, copy, copy);
}

void code_name(struct code *code, uint64_t start, uint64_t end, const char *symbol)
{
    if (start >= end)
        return;
    if (!code->given_names)
        code->given_names = g_tree_new_full(compare_spans, NULL, g_free, NULL);
    struct span span = { start, end, start, symbol };
    for (const struct span *found; (found = g_tree_lookup(code->given_names, &span));) {
        struct span older = *found;
        g_tree_remove(code->given_names, &older);
        insert_part(code->given_names, older, older.start, start);
        insert_part(code->given_names, older, end, older.end);
    }
    insert_part(code->given_names, span, start, end);
}

struct walk {
    struct code *code;
    struct span_packer packer;
};

static uint64_t visit_function(void *context, uint64_t address)
{
    struct walk *walk = context;
    struct code *code = walk->code;
    struct span span = { address, address + 1 };
    const struct span *given = code->given_names ? g_tree_lookup(code->given_names, &span) : NULL;
    struct function_range found;
    if (given)
        span = (struct span){ address, given->end, given->number, given->name };
    else if (code->binary && binary_find_function(code->binary, address, &found))
        span = (struct span){ address, found.end, found.start, found.symbol };
    else if (code->is_named_by_offset && address < UINT64_MAX)
        span.number = address;
    else
        return address;
    span_packer_add(&walk->packer, &span);
    return span.end;
}

static void note_source_file(struct code *code, const char *path)
{
    code->source_files = code->source_files ?: g_hash_table_new(NULL, NULL);
    if (path)
        g_hash_table_add(code->source_files, (void *)path);
}

static void add_inlined_calls(struct walk *walk, uint64_t address)
{
    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(struct source_frame));
    binary_find_frames(walk->code->binary, address, frames);
    for (guint i = frames->len; i-- > 1;) {
        const struct source_frame *call = &g_array_index(frames, struct source_frame, i);
        note_source_file(walk->code, call->file);
        span_packer_add(&walk->packer, &(struct span){ address, address, call->line, call->file,
                                                       i + 1 < frames->len ? call->symbol : NULL });
    }
}

static uint64_t visit_line(void *context, uint64_t address)
{
    struct walk *walk = context;
    struct source_line found;
    if (!binary_find_line(walk->code->binary, address, &found))
        return found.end;
    note_source_file(walk->code, found.file);
    if (found.inlined && walk->code->is_on_stacks)
        add_inlined_calls(walk, address);
    span_packer_add(&walk->packer,
                    &(struct span){ address, found.end, found.line, found.file, found.inlined });
    return found.end;
}

static GString *pack(struct code *code, uint64_t (*visit)(void *, uint64_t))
{
    struct walk walk = { code };
    span_packer_init(&walk.packer);
    address_set_walk(&code->addresses, visit, &walk);
    return span_packer_finish(&walk.packer);
}

GString *code_pack_functions(struct code *code)
{
    return code->known_functions ? known_names_pack(code->known_functions)
                                 : pack(code, visit_function);
}

GString *code_pack_lines(struct code *code)
{
    if (code->known_lines)
        return known_names_pack(code->known_lines);
    return code->binary && binary_has_own_lines(code->binary) ? pack(code, visit_line) : NULL;
}

GArray *code_fingerprint_files(const struct code *code, GStringChunk *strings)
{
    GArray *files = g_array_new(false, false, sizeof(struct fingerprint));
    if (code->binary) {
        g_autofree char *name =
            fingerprint_name_of_binary(code->path, binary_build_id(code->binary));
        struct fingerprint file =
            fingerprint_of_binary(g_string_chunk_insert(strings, name), code->binary);
        g_array_append_val(files, file);
    }
    g_autoptr(GList) paths = code->source_files ? g_hash_table_get_keys(code->source_files) : NULL;
    for (const GList *path = paths; path; path = path->next) {
        int64_t modified_ns;
        g_autoptr(GString) text = source_file_read(path->data, &modified_ns);
        if (!text)
            continue;
        struct fingerprint file = fingerprint_of(path->data, text->str, text->len);
        /* Packages date their headers and programs as they like. */
        file.is_newer =
            modified_ns > binary_modified_ns(code->binary) && !g_str_has_prefix(file.path, "/usr/");
        g_array_append_val(files, file);
    }
    return files;
}
