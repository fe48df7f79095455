/* The part of store.h that keeps modules, and names their code. */
#include "store/store_private.h"

#include "base/progress.h"
#include "base/shortage.h"
#include "symbols/binary.h"

#include <inttypes.h>
#include <string.h>

uint32_t store_add_module(struct store *store, const char *path, struct binary *binary)
{
    if (store->repeats.is_level && binary) {
        g_autofree char *key = g_strconcat(binary_build_id(binary) ?: "", " ", path, NULL);
        uint32_t known = GPOINTER_TO_UINT(g_hash_table_lookup(store->repeats.modules, key));
        if (known) {
            g_ptr_array_add(store->repeats.binaries, binary);
            return known;
        }
        g_hash_table_insert(store->repeats.modules, keep(store, key),
                            GUINT_TO_POINTER(store->modules->len));
    }
    struct code code = { .binary = binary, .path = keep(store, path) };
    g_array_append_val(store->modules, code);
    return tables_insert(&store->tables, TABLE_MODULES, "ss", path,
                         binary ? binary_build_id(binary) : NULL);
}

const char *store_find_module(struct store *store, bool (*test)(const struct binary *binary))
{
    for (guint module = 1; module < store->modules->len; module++) {
        const struct code *code = code_of(store, module);
        if (code->binary && test(code->binary))
            return code->path;
    }
    return NULL;
}

uint32_t store_add_known_module(struct store *store, const struct module *module)
{
    g_array_set_size(store->modules, store->modules->len + 1);
    return tables_insert(&store->tables, TABLE_MODULES, "ss", module->path, module->build_id);
}

static void add_known(struct store *store, struct known_names **names, const GArray *spans)
{
    if (spans)
        known_names_add(*names = *names ?: known_names_create(), spans, store->strings);
}

void store_add_known_names(struct store *store, uint32_t module, const GArray *functions,
                           const GArray *lines)
{
    add_known(store, &code_of(store, module)->known_functions, functions);
    add_known(store, &code_of(store, module)->known_lines, lines);
}

void store_name_code(struct store *store, uint32_t module, uint64_t start, uint64_t end,
                     const char *symbol)
{
    code_name(code_of(store, module), start, end, keep(store, symbol));
}

void store_name_by_offset(struct store *store, uint32_t module)
{
    code_of(store, module)->is_named_by_offset = true;
}

void store_add_fingerprints(struct store *store, const GArray *files)
{
    for (guint i = 0; i < files->len; i++) {
        const struct fingerprint *it = &g_array_index(files, struct fingerprint, i);
        char *key =
            g_strdup_printf("%" PRIu64 " %u %d %s", it->size, it->checksum, it->is_newer, it->path);
        if (g_hash_table_add(store->fingerprints, key))
            tables_insert(&store->tables, TABLE_FILES, "slui", it->path, it->size, it->checksum,
                          it->is_newer);
    }
}

static void renew_if_overwritten(struct store *store, struct code *code)
{
    struct binary *old = code->binary;
    if (!old || !binary_was_overwritten(old))
        return;
    code->binary = binary_open_build(code->path, binary_build_id(old));
    binary_close(old);
    if (code->binary)
        return;
    code->is_named_by_offset = true;
    store_add_finding(store, "module-overwritten", SEVERITY_NOTE,
                      "Code in %s is shown by address: that file was written over during the run.",
                      code->path);
}

static void write_names(struct store *store, uint32_t module)
{
    renew_if_overwritten(store, code_of(store, module));
    g_autoptr(GString) functions = code_pack_functions(code_of(store, module));
    g_autoptr(GString) lines = code_pack_lines(code_of(store, module));
    tables_insert_blob(&store->tables, BLOB_FUNCTIONS, module, functions);
    if (lines)
        tables_insert_blob(&store->tables, BLOB_LINES, module, lines);
    g_autoptr(GArray) files = code_fingerprint_files(code_of(store, module), store->strings);
    store_add_fingerprints(store, files);
    code_clear(code_of(store, module));
}

void store_write_modules(struct store *store)
{
    SCOPED(progress) struct progress progress = progress_begin("naming code", store->modules->len);
    for (guint module = 1; module < store->modules->len; module++) {
        write_names(store, module);
        progress_update(&progress, module);
    }
    int shortage = shortage_take();
    if (shortage)
        store_add_finding(store, "files-unread", SEVERITY_WARNING,
                          "Names, lines or stacks may be missing, since some files could not be "
                          "read (%s). To have them, %s.",
                          strerror(shortage), shortage_remedy(shortage));
}
