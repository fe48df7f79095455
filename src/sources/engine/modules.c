#include "sources/engine/modules.h"

#include <inttypes.h>
#include <string.h>

#include "sources/engine/mapped_file.h"
#include "symbols/demangle.h"
#include "symbols/perf_map.h"

struct modules {
    struct store *store;
    const struct census *census;
    struct only *only;
    int64_t started_ns;
    GPtrArray *all;
    GHashTable *files;              /* by identity and path */
    struct code_module **generated; /* by image */
    struct code_module *nameless;   /* generated code of all processes that wrote no map */
};

/* Stands for generated code, whose module depends on the process. */
static struct code_module any_generated = { .is_generated = true };

static void destroy_module(void *module)
{
    g_free(((struct code_module *)module)->path);
    g_free(module);
}

struct modules *modules_create(struct store *store, const struct census *census, struct only *only,
                               int64_t started_ns)
{
    struct modules *modules = g_new(struct modules, 1);
    *modules = (struct modules){
        .store = store,
        .census = census,
        .only = only,
        .started_ns = started_ns,
        .all = g_ptr_array_new_with_free_func(destroy_module),
        .files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .generated = g_new0(struct code_module *, census->image_count),
    };
    return modules;
}

void modules_destroy(struct modules *modules)
{
    g_ptr_array_unref(modules->all);
    g_hash_table_unref(modules->files);
    g_free(modules->generated);
    g_free(modules);
}

static struct code_module *add_module(struct modules *modules, const char *path,
                                      struct binary *binary)
{
    struct code_module *module = g_new0(struct code_module, 1);
    module->path = g_strdup(path);
    module->binary = binary;
    module->number = store_add_module(modules->store, path, binary);
    g_ptr_array_add(modules->all, module);
    return module;
}

static struct code_module *add_file(struct modules *modules, const char *path,
                                    const struct ledger_file_identity *file)
{
    struct binary *binary = open_mapped_file(path, file);
    if (!binary)
        store_add_finding(modules->store, "module-unnamed", SEVERITY_NOTE,
                          "Code in %s is shown by offset: when the run ended, that file had been "
                          "removed or changed, or was not an ELF file.",
                          path);
    struct code_module *module = add_module(modules, path, binary);
    module->hooks = modules->only ? only_hooks_in(modules->only, file) : NULL;
    return module;
}

static struct code_module *find_file(struct modules *modules, const struct record *record)
{
    const struct ledger_module *mapping = record->data;
    g_autofree char *path = g_strndup(mapping->path, record->size - sizeof(*mapping));
    bool is_vdso = mapping->kind == LEDGER_MODULE_VDSO;
    if (!is_vdso && (mapping->kind != LEDGER_MODULE_FILE || g_str_has_prefix(path, "/memfd:")))
        return &any_generated;

    struct ledger_file_identity file = mapping->file;
    g_autofree char *key = is_vdso ? g_strdup("") : file_key(&file, path);
    struct code_module *module = g_hash_table_lookup(modules->files, key);
    if (!module) {
        module = is_vdso ? add_module(modules, "[vdso]", binary_open_vdso())
                         : add_file(modules, path, &file);
        g_hash_table_insert(modules->files, g_steal_pointer(&key), module);
    }
    return module;
}

static struct code_module *read_own_map(struct modules *modules, uint32_t image)
{
    const struct census *census = modules->census;
    const struct census_process *process = &census->processes[census->images[image].entry.process];
    g_autoptr(GArray) map = perf_map_read(process->entry.pid, modules->started_ns);
    if (!map)
        return NULL;
    struct code_module *module = add_module(modules, "[generated]", NULL);
    for (guint i = 0; i < map->len; i++) {
        const struct perf_map_entry *entry = &g_array_index(map, struct perf_map_entry, i);
        store_name_code(modules->store, module->number, entry->start, entry->end, entry->name);
    }
    return module;
}

/* A forked child that writes no map runs the code that its parent named. */
static struct code_module *find_generated(struct modules *modules, uint32_t image)
{
    const struct census_image *images = modules->census->images;
    struct code_module **known = modules->generated;
    uint32_t owner = image;
    while (!known[owner] && !(known[owner] = read_own_map(modules, owner)) &&
           !census_is_root(&images[owner]))
        owner = images[owner].entry.parent;
    if (!known[owner]) {
        if (!modules->nameless)
            modules->nameless = add_module(modules, "[generated]", NULL);
        known[owner] = modules->nameless;
    }
    for (uint32_t heir = image; heir != owner; heir = images[heir].entry.parent)
        known[heir] = known[owner];
    return known[image];
}

struct code_place modules_locate(struct modules *modules, uint32_t image, struct mapping *mapping,
                                 uint64_t address)
{
    if (!mapping->file)
        mapping->file = find_file(modules, &mapping->record);
    struct code_module *module = mapping->file;
    if (module->is_generated)
        return (struct code_place){ find_generated(modules, image), address };

    uint64_t offset = address - ((const struct ledger_module *)mapping->record.data)->base;
    struct code_place place = { module, offset, offset };
    if (module->binary && !binary_address_of(module->binary, offset, &place.address)) {
        if (!module->raw)
            module->raw = add_module(modules, module->path, NULL);
        place.module = module->raw;
    }
    return place;
}

char *place_describe(const struct code_place *place)
{
    g_autofree char *module = g_path_get_basename(place->module->path);
    struct binary *binary = place->module->binary;
    struct function_range function;
    if (!binary || !binary_find_function(binary, place->address, &function) || !function.symbol)
        return g_strdup_printf("%s+%#" PRIx64, module, place->address);
    g_autofree char *name = demangle(function.symbol, DEMANGLE_NAME);
    return g_strdup_printf("%s (%s+%#" PRIx64 ")", name, module, place->address);
}
