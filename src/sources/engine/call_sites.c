#include "sources/engine/call_sites.h"

#include <inttypes.h>

#include "base/embedded.h"
#include "symbols/binary.h"
#include "symbols/demangle.h"

struct known_call {
    struct call call;
    bool is_well_known; /* data/allocators.ini lists it */
    enum return_type returns;
};

/* A return address stands for the calls in each function that is inlined there, innermost first. */
struct frame {
    const struct code_module *module;
    uint64_t address;
    GPtrArray *calls; /* struct known_call */
};

struct call_sites {
    struct modules *modules;
    GPtrArray *functions, *files, *libraries; /* GPatternSpec */
    GHashTable *frames;
    GHashTable *calls; /* by module, file and name */
};

static guint hash_frame(const void *pointer)
{
    const struct frame *frame = pointer;
    return (guint)frame->address + frame->module->number;
}

static gboolean equal_frames(const void *left, const void *right)
{
    const struct frame *a = left, *b = right;
    return a->module == b->module && a->address == b->address;
}

static void destroy_frame(void *frame)
{
    g_ptr_array_unref(((struct frame *)frame)->calls);
    g_free(frame);
}

static void destroy_call(void *pointer)
{
    struct call *call = pointer;
    g_free(call->name);
    g_free(call->function);
    g_free(call);
}

static GPtrArray *read_patterns(GKeyFile *file, const char *key)
{
    GPtrArray *patterns = g_ptr_array_new_with_free_func((GDestroyNotify)g_pattern_spec_free);
    g_auto(GStrv) texts = key_file_list(file, "wrappers", key);
    for (char **text = texts; *text; text++)
        g_ptr_array_add(patterns, g_pattern_spec_new(*text));
    return patterns;
}

static bool matches(const GPtrArray *patterns, const char *text)
{
    size_t length = text ? strlen(text) : 0;
    for (guint i = 0; text && i < patterns->len; i++)
        if (g_pattern_spec_match(patterns->pdata[i], length, text, NULL))
            return true;
    return false;
}

struct call_sites *call_sites_create(struct modules *modules)
{
    g_autoptr(GKeyFile) file = embedded_key_file("allocators.ini");
    struct call_sites *sites = g_new(struct call_sites, 1);
    *sites = (struct call_sites){
        .modules = modules,
        .functions = read_patterns(file, "functions"),
        .files = read_patterns(file, "files"),
        .libraries = read_patterns(file, "modules"),
        .frames = g_hash_table_new_full(hash_frame, equal_frames, destroy_frame, NULL),
        .calls = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, destroy_call),
    };
    return sites;
}

void call_sites_destroy(struct call_sites *sites)
{
    g_ptr_array_unref(sites->functions);
    g_ptr_array_unref(sites->files);
    g_ptr_array_unref(sites->libraries);
    g_hash_table_unref(sites->frames);
    g_hash_table_unref(sites->calls);
    g_free(sites);
}

static char *name_call(const struct frame *frame, const struct source_frame *source,
                       const char *function)
{
    g_autofree char *file = g_path_get_basename(source->file ?: frame->module->path);
    g_autofree char *place = source->file ? g_strdup_printf("%s:%" PRIu32, file, source->line)
                                          : g_strdup_printf("%s+%#" PRIx64, file, frame->address);
    return function ? g_strdup_printf("%s (%s)", function, place) : g_steal_pointer(&place);
}

/* Copies of one call, as a compiler makes by inlining and unrolling, come out the same. */
static struct known_call *intern_call(struct call_sites *sites, const struct frame *frame,
                                      const struct source_frame *source, bool is_in_library)
{
    g_autofree char *function = source->symbol ? demangle(source->symbol, DEMANGLE_NAME) : NULL;
    g_autofree char *name = name_call(frame, source, function);
    g_autofree char *key = g_strdup_printf("%" PRIu32 " %p %" PRIu32 " %s", frame->module->number,
                                           (const void *)source->file, source->column, name);
    struct known_call *known = g_hash_table_lookup(sites->calls, key);
    if (known)
        return known;
    known = g_new(struct known_call, 1);
    known->is_well_known =
        is_in_library || matches(sites->functions, function) || matches(sites->files, source->file);
    known->returns = source->returns;
    known->call = (struct call){ g_steal_pointer(&name), g_steal_pointer(&function),
                                 source->file,           source->line,
                                 source->column,         frame->module,
                                 frame->address };
    g_hash_table_insert(sites->calls, g_steal_pointer(&key), known);
    return known;
}

static void read_calls(struct call_sites *sites, struct frame *frame)
{
    struct binary *binary = frame->module->binary;
    g_autofree char *library = g_path_get_basename(frame->module->path);
    bool is_in_library = matches(sites->libraries, library);
    g_autoptr(GArray) sources = g_array_new(FALSE, TRUE, sizeof(struct source_frame));
    if (binary && !is_in_library) /* whose debug file takes long to read, and would tell nothing */
        binary_find_frames(binary, frame->address, sources);
    g_array_set_size(sources, MAX(sources->len, 1));
    struct source_frame *outermost = &g_array_index(sources, struct source_frame, sources->len - 1);
    struct function_range function;
    if (!outermost->symbol && binary && binary_find_function(binary, frame->address, &function))
        outermost->symbol = function.symbol;
    frame->calls = g_ptr_array_new();
    for (guint i = 0; i < sources->len; i++)
        g_ptr_array_add(frame->calls,
                        intern_call(sites, frame, &g_array_index(sources, struct source_frame, i),
                                    is_in_library));
}

static const GPtrArray *calls_at(struct call_sites *sites, struct code_place place)
{
    struct frame wanted = { place.module, place.address };
    struct frame *frame = g_hash_table_lookup(sites->frames, &wanted);
    if (!frame) {
        frame = g_memdup2(&wanted, sizeof(wanted));
        read_calls(sites, frame);
        g_hash_table_add(sites->frames, frame);
    }
    return frame->calls;
}

/* The engine sees what a function leaves in its result register, even if that is no result. It does
 * not see an inlined function return at all. */
static bool returns_block(const struct known_call *call, bool is_inlined, bool was_seen_to)
{
    if (is_inlined)
        return call->returns == RETURNS_POINTER || call->returns == RETURNS_VOID_POINTER;
    return was_seen_to && call->returns != RETURNS_NOTHING;
}

struct call_site call_sites_find(struct call_sites *sites, uint32_t image,
                                 const struct flow_graph *graph, const struct object *object)
{
    const struct ledger_object *record = object->record.data;
    const struct call *fallback = NULL, *wrapper = NULL, *via = NULL;
    for (uint32_t depth = 0; depth < MIN(record->frame_count, LEDGER_MAX_FRAMES); depth++) {
        struct ledger_frame frame = record->frames[depth];
        if (frame.module >= graph->size.mappings)
            break;
        const GPtrArray *calls =
            calls_at(sites, modules_locate(sites->modules, image, &graph->mappings[frame.module],
                                           frame.address - 1));
        for (guint i = 0; i < calls->len; i++) {
            const struct known_call *known = calls->pdata[i];
            if (!fallback || record->is_cut_short)
                fallback = &known->call; /* of a stack that is cut short, the nearest to the user */
            if (known->is_well_known)
                continue;
            if (!returns_block(known, i + 1 < calls->len, object->wrappers >> depth & 1))
                return (struct call_site){ &known->call, via };
            wrapper = &known->call;
            via = known->returns == RETURNS_VOID_POINTER ? via : wrapper;
        }
    }
    return (struct call_site){ wrapper ?: fallback };
}
