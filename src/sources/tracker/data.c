/* From a data address to the object that holds it. */
#include "sources/tracker/state.h"
#include "symbols/binary.h"
#include "symbols/demangle.h"

/* A file's segments keep their distances in memory, so its code mapping places all of them. */
static const struct variable *find_variable(struct tracker *tracker,
                                            const struct tracked_mapping *code, uint64_t address,
                                            uint64_t *offset)
{
    struct binary *binary = files_open(tracker, code->file);
    uint64_t shift;
    if (!binary || !binary_code_shift(binary, code->offset, &shift))
        return NULL;
    address += code->offset + shift - code->start;
    const struct variable *variable = binary_find_variable(binary, address);
    *offset = variable ? address - variable->address : 0;
    return variable;
}

/* Data follows its code within a few mappings: constants, relocated data, data and zeroed data. */
static const struct tracked_mapping *code_before(const GArray *space, uint64_t address)
{
    enum {
        MAX_MAPPINGS = 8
    };
    const struct tracked_mapping *mapping =
        space_find(space, address) ?: space_before(space, address);
    for (int i = 0; mapping && i < MAX_MAPPINGS;
         i++, mapping = space_before(space, mapping->start)) {
        if (mapping->is_code && mapping->file)
            return mapping;
    }
    return NULL;
}

const char *tracker_variable(struct tracker *tracker, struct tracked_process *process,
                             uint64_t address, uint64_t *offset)
{
    const struct tracked_mapping *code = code_before(process->space, address);
    const struct variable *variable = code ? find_variable(tracker, code, address, offset) : NULL;
    return variable ? variable->symbol : NULL;
}

static uint32_t add_label(struct tracker *tracker, const void *key, struct label label,
                          const char *kind, const char *path)
{
    g_autofree char *module = path ? g_path_get_basename(path) : NULL;
    label.name = label.name ?: module;
    label.facts = (const char *const[]){ "kind", kind, module ? "module" : NULL, module, NULL };
    uint32_t number = store_add_label(tracker->store, &label);
    g_hash_table_insert(tracker->data_labels, (void *)key, GUINT_TO_POINTER(number));
    return number;
}

uint32_t tracker_data_label(struct tracker *tracker, struct tracked_process *process,
                            uint64_t address)
{
    static const struct region {
        const char *name, *kind;
    } stack = { "[stack]", "stack" }, heap = { "[heap]", "heap" },
      anonymous = { "[anonymous mapping]", "mapping" }, other = { "[other]", "other" };

    const struct tracked_mapping *code = code_before(process->space, address);
    uint64_t offset;
    const struct variable *variable = code ? find_variable(tracker, code, address, &offset) : NULL;
    const struct tracked_mapping *mapping = space_find(process->space, address);
    const struct region *region = !mapping                                 ? &other
                                  : g_str_equal(mapping->path, stack.name) ? &stack
                                  : g_str_equal(mapping->path, heap.name)  ? &heap
                                                                           : &anonymous;
    const char *path = mapping && mapping->file ? mapping->path : NULL;
    const void *key = variable ? (const void *)variable : path ? (const void *)path : region;
    uint32_t known = GPOINTER_TO_UINT(g_hash_table_lookup(tracker->data_labels, key));
    if (known)
        return known;
    if (variable) {
        g_autofree char *name = demangle(variable->symbol, DEMANGLE_NAME);
        return add_label(tracker, key,
                         (struct label){ LABEL_DATA, 0, name, .size = variable->size }, "global",
                         code->path);
    }
    return add_label(tracker, key, (struct label){ LABEL_DATA, 0, path ? NULL : region->name },
                     path ? "file" : region->kind, path);
}
