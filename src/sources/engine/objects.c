#include "sources/engine/objects.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "base/containers.h"
#include "sources/engine/call_sites.h"
#include "symbols/demangle.h"

enum {
    OBJECT_CODE = LEDGER_OBJECT_OTHER + 1
};

static const struct {
    const char *word, *nameless;
} kinds[] = {
    [LEDGER_OBJECT_VARIABLE] = { "global", "[unknown variable]" },
    [LEDGER_OBJECT_ALLOCATED] = { "heap", "[heap, no call site]" },
    [LEDGER_OBJECT_MAPPED] = { "mapping", "[anonymous mapping]" },
    [LEDGER_OBJECT_FILE] = { "file", "[unknown file]" },
    [LEDGER_OBJECT_STACK] = { "stack", "[stack]" },
    [LEDGER_OBJECT_HEAP] = { "allocator", "[allocator]" },
    [LEDGER_OBJECT_OTHER] = { "other", "[other]" },
    [OBJECT_CODE] = { "code", "[code]" },
};

/* Only what applies to its kind is set. */
struct identity {
    uintptr_t kind;
    struct call_site site;
    const struct variable *variable;
    const char *path; /* interned: of a mapped file, or of a variable's module */
};

struct datum {
    struct identity identity;
    char *name;
    uint32_t label;              /* 0 until it has a value */
    uint32_t plain_scope, scope; /* the last that were asked for */
    uint64_t blocks, size;       /* the size is the largest in any image */
    uint64_t size_in_image;
    uint32_t image;
};

struct objects {
    const struct engine_run *run;
    struct call_sites *sites;
    GHashTable *data;    /* struct datum, by identity */
    GPtrArray *labelled; /* those that have values */
    GStringChunk *paths;
    struct datum *code;
};

static guint hash_identity(const void *pointer)
{
    const struct identity *it = pointer;
    return (guint)(it->kind + (uintptr_t)it->site.call + 31 * (uintptr_t)it->site.via +
                   (uintptr_t)it->variable + (uintptr_t)it->path);
}

static gboolean equal_identities(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct identity)) == 0;
}

static void destroy_datum(void *datum)
{
    g_free(((struct datum *)datum)->name);
    g_free(datum);
}

static char *name_of(const struct identity *identity)
{
    if (identity->variable)
        return demangle(identity->variable->symbol, DEMANGLE_NAME);
    if (identity->site.via)
        return g_strconcat(identity->site.call->name, " via ", identity->site.via->name, NULL);
    if (identity->site.call)
        return g_strdup(identity->site.call->name);
    return identity->path && *identity->path ? g_path_get_basename(identity->path)
                                             : g_strdup(kinds[identity->kind].nameless);
}

static struct datum *intern(struct objects *objects, const struct identity *identity)
{
    struct datum *datum = g_hash_table_lookup(objects->data, identity);
    if (!datum) {
        datum = g_new(struct datum, 1);
        *datum = (struct datum){ *identity, name_of(identity) };
        g_hash_table_add(objects->data, datum);
    }
    return datum;
}

struct objects *objects_create(const struct engine_run *run, struct modules *modules)
{
    struct objects *objects = g_new(struct objects, 1);
    *objects = (struct objects){
        .run = run,
        .sites = call_sites_create(modules),
        .data = g_hash_table_new_full(hash_identity, equal_identities, destroy_datum, NULL),
        .labelled = g_ptr_array_new(),
        .paths = g_string_chunk_new(1024),
    };
    objects->code = intern(objects, &(struct identity){ OBJECT_CODE });
    return objects;
}

/* `path` ends at a zero byte or with its record. */
static const char *intern_path(struct objects *objects, const struct record *record,
                               const char *path)
{
    g_autofree char *copy = g_strndup(path, record->size - (path - (const char *)record->data));
    return g_string_chunk_insert_const(objects->paths, copy);
}

struct datum *objects_find(struct objects *objects, uint32_t image, const struct flow_graph *graph,
                           uint32_t number)
{
    if (number >= graph->size.objects)
        return NULL;
    struct object *object = &graph->objects[number];
    if (object->datum)
        return object->datum;
    const struct ledger_object *record = object->record.data;
    struct identity identity = { record->kind };
    uint32_t mapping = record->module;
    if (identity.kind > LEDGER_OBJECT_OTHER)
        return NULL;
    if (identity.kind == LEDGER_OBJECT_VARIABLE && mapping < graph->size.mappings) {
        const struct ledger_module *module = graph->mappings[mapping].record.data;
        struct ledger_file_identity file = module->file;
        identity.variable = data_files_variable(objects->run->data_files, &file, record->index);
        identity.path = intern_path(objects, &graph->mappings[mapping].record, module->path);
    } else if (identity.kind == LEDGER_OBJECT_FILE) {
        identity.path = intern_path(objects, &object->record, record->path);
    } else {
        identity.site = call_sites_find(objects->sites, image, graph, object);
    }
    return object->datum = intern(objects, &identity);
}

struct datum *objects_code(struct objects *objects)
{
    return objects->code;
}

const char *datum_name(const struct datum *datum)
{
    return datum->name;
}

void datum_find_call(const struct datum *datum, struct stack_frame *ret)
{
    const struct call *call = datum ? datum->identity.site.call : NULL;
    if (call)
        *ret = (struct stack_frame){ call->module->number, call->address };
}

uint32_t objects_label(struct objects *objects, struct datum *datum)
{
    if (!datum->label) {
        datum->label = store_add_label(objects->run->store, &(struct label){ LABEL_DATA });
        g_ptr_array_add(objects->labelled, datum);
    }
    return datum->label;
}

uint32_t objects_scope(struct objects *objects, struct datum *datum, const struct scope *who,
                       uint32_t plain)
{
    if (datum->plain_scope != plain) {
        struct scope scope = *who;
        scope.labels[LABEL_DATA] = objects_label(objects, datum);
        datum->scope = store_scope(objects->run->store, &scope);
        datum->plain_scope = plain;
    }
    return datum->scope;
}

void objects_end_image(struct objects *objects, uint32_t image, const struct flow_graph *graph)
{
    for (uint32_t number = 0; number < graph->size.objects; number++) {
        uint64_t *counts = graph->objects[number].counts;
        struct datum *datum =
            counts[LEDGER_OBJECT_BLOCKS] ? objects_find(objects, image, graph, number) : NULL;
        if (!datum)
            continue;
        if (datum->image != image)
            datum->size_in_image = 0;
        datum->image = image;
        datum->blocks += counts[LEDGER_OBJECT_BLOCKS];
        bool has_peak = datum->identity.kind == LEDGER_OBJECT_ALLOCATED;
        datum->size_in_image += counts[has_peak ? LEDGER_OBJECT_PEAK_BYTES : LEDGER_OBJECT_BYTES];
        datum->size = MAX(datum->size, datum->size_in_image);
        memset(counts, 0, LEDGER_OBJECT_COUNTERS * sizeof(*counts));
    }
}

static uint64_t size_of(const struct datum *datum)
{
    const struct identity *identity = &datum->identity;
    struct stat status;
    if (identity->variable)
        return identity->variable->size;
    if (identity->kind == LEDGER_OBJECT_HEAP) /* what it maps is mostly the blocks */
        return 0;
    /* A loader maps parts of a library twice. */
    if (identity->kind == LEDGER_OBJECT_FILE && stat(identity->path, &status) == 0 &&
        status.st_size)
        return MIN(datum->size ?: UINT64_MAX, (uint64_t)status.st_size);
    return datum->size;
}

static void add_fact(struct names *facts, const char *name, const char *value)
{
    if (!value)
        return;
    names_add(facts, name);
    names_add(facts, value);
}

static void complete_label(struct store *store, const struct datum *datum, bool has_namesake)
{
    const struct identity *identity = &datum->identity;
    const struct call *call = identity->site.call;
    const char *path = call ? call->module->path : identity->path;
    g_autofree char *module = path ? g_path_get_basename(path) : NULL;
    g_autofree char *blocks = g_strdup_printf("%" PRIu64, datum->blocks);
    g_autofree char *line = call && call->file ? g_strdup_printf("%" PRIu32, call->line) : NULL;
    g_autoptr(GString) name = g_string_new(datum->name);
    if (has_namesake && call && call->column) {
        g_autofree char *column = g_strdup_printf(":%" PRIu32, call->column);
        g_string_insert(name, (gssize)strlen(call->name) - 1, column);
    }
    bool is_file = identity->kind == LEDGER_OBJECT_FILE;
    SCOPED(names) struct names facts = { 0 };
    add_fact(&facts, "kind", kinds[identity->kind].word);
    add_fact(&facts, "blocks", datum->blocks && call ? blocks : NULL);
    add_fact(&facts, "function", call ? call->function : NULL);
    add_fact(&facts, "module", module);
    add_fact(&facts, "file", call ? call->file : is_file ? path : NULL);
    add_fact(&facts, "line_number", line);
    add_fact(&facts, "via", identity->site.via ? identity->site.via->name : NULL);
    store_replace_label(store, datum->label,
                        &(struct label){ LABEL_DATA, 0, name->str, call ? call->module->number : 0,
                                         call ? call->address : 0, size_of(datum),
                                         names_of(facts) });
}

void objects_finish(struct objects *objects)
{
    g_autoptr(GHashTable) uses = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < objects->labelled->len; i++) {
        char *name = ((struct datum *)objects->labelled->pdata[i])->name;
        g_hash_table_insert(uses, name, GINT_TO_POINTER(g_hash_table_contains(uses, name)));
    }
    for (guint i = 0; i < objects->labelled->len; i++) {
        const struct datum *datum = objects->labelled->pdata[i];
        complete_label(objects->run->store, datum, g_hash_table_lookup(uses, datum->name));
    }
    g_ptr_array_unref(objects->labelled);
    g_hash_table_unref(objects->data);
    call_sites_destroy(objects->sites);
    g_string_chunk_free(objects->paths);
    g_free(objects);
}
