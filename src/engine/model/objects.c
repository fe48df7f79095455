#include "engine/model/objects.h"

#include "engine/journal/journal.h"
#include "engine/model/counters.h"
#include "engine/space/space.h"
#include "engine/support/failure.h"
#include "engine/support/memory.h"
#include "engine/support/sys.h"
#include "engine/support/text.h"

enum {
    MAX_OBJECTS = 1 << 21
};

struct variables {
    struct variables *next;
    const struct module *module;
    uintptr_t start, end;
    uint32_t *labels; /* of each variable, once it has been met */
};

static struct object **by_number;
static struct variables *all_variables;

void objects_init(void)
{
    by_number = memory_map(MAX_OBJECTS * sizeof(void *));
    callers_init();
}

struct object *object_numbered(uint32_t number)
{
    return by_number[number];
}

static struct object *object_create(struct ledger_object record, const char *path)
{
    struct object *object = memory_allocate(sizeof(*object));
    object->kind = record.kind;
    object->number = journal_object(&record, path, &object->counters);
    if (object->number == MAX_OBJECTS)
        engine_fail("the program has more allocation sites and mappings than the engine can name",
                    "measure a shorter run", 0);
    return by_number[object->number] = object;
}

struct object *object_of_kind(enum ledger_object_kind kind)
{
    static struct object *sole[LEDGER_OBJECT_OTHER + 1];
    if (!sole[kind])
        sole[kind] = object_create((struct ledger_object){ .kind = kind }, "");
    return sole[kind];
}

struct object *object_for_file(int descriptor)
{
    static char last_path[LEDGER_PATH_SIZE]; /* a file's mappings tend to come together */
    static struct object *last;
    char path[LEDGER_PATH_SIZE];
    descriptor_path(descriptor, path);
    if (!last || !text_equal(path, last_path)) {
        last = object_create((struct ledger_object){ .kind = LEDGER_OBJECT_FILE }, path);
        text_copy(last_path, sizeof(last_path), path);
    }
    return last;
}

struct object *object_add_site(enum ledger_object_kind kind, const struct caller *outermost)
{
    struct ledger_object record = { .kind = kind,
                                    .frame_count = outermost->depth,
                                    .is_cut_short = outermost->is_last };
    for (const struct caller *each = outermost; each->depth; each = each->callee)
        record.frames[each->depth - 1] =
            space_name_code(each->return_address, each->return_address - 1);
    return object_create(record, "");
}

void objects_add_variables(const struct module *module)
{
    if (!module->variable_count || !by_number)
        return;
    struct variables *variables = memory_allocate(sizeof(*variables));
    *variables = (struct variables){ all_variables, module, module_variable_start(module, 0),
                                     module_variable_end(module, module->variable_count - 1),
                                     memory_allocate(module->variable_count * sizeof(uint32_t)) };
    __atomic_store_n(&all_variables, variables, __ATOMIC_RELEASE);
}

void objects_forget_variables(uintptr_t start, uintptr_t end)
{
    for (struct variables **link = &all_variables; *link;) {
        if ((*link)->start >= start && (*link)->end <= end)
            *link = (*link)->next;
        else
            link = &(*link)->next;
    }
}

/* The first variable that overlaps a range. */
static struct variables *find_variable(uintptr_t start, uintptr_t end, size_t *index)
{
    for (struct variables *each = all_variables; each; each = each->next) {
        if (start >= each->end || end <= each->start)
            continue;
        *index = module_variable_from(each->module, start);
        if (module_variable_start(each->module, *index) < end)
            return each;
    }
    return NULL;
}

uint32_t object_of_variable(uintptr_t address)
{
    size_t index;
    const struct variables *variables = find_variable(address, address + 1, &index);
    return (variables ? variables->labels[index] : page_find(address)->label_between) - 1;
}

static uint32_t variable_label(struct variables *variables, size_t index)
{
    struct ledger_object record = { .kind = LEDGER_OBJECT_VARIABLE,
                                    .module = variables->module->number,
                                    .index = index };
    if (!variables->labels[index])
        variables->labels[index] = object_create(record, "")->number + 1;
    return variables->labels[index];
}

static uint32_t mapping_label(uintptr_t address)
{
    const struct mapping *mapping = space_find(address);
    if (mapping && mapping->object)
        return mapping->object->number + 1;
    return object_of_kind(mapping && mapping->stack ? LEDGER_OBJECT_STACK : LEDGER_OBJECT_OTHER)
               ->number +
           1;
}

uint32_t object_resolve(uintptr_t address)
{
    struct page *page = page_create(address);
    uintptr_t start = align_down(address, PAGE);
    size_t index;
    struct variables *variables = find_variable(start, start + PAGE, &index);
    if (!variables) {
        if (!page->label || page->label == LABEL_VARIABLES)
            page->label = mapping_label(address);
    } else if (module_variable_start(variables->module, index) <= start &&
               module_variable_end(variables->module, index) >= start + PAGE) {
        page->label = variable_label(variables, index);
    } else {
        page->label_between = mapping_label(address);
        page->label = LABEL_VARIABLES;
        if ((variables = find_variable(address, address + 1, &index)))
            variable_label(variables, index);
    }
    return object_at(address);
}

uint32_t object_obtain(uintptr_t address)
{
    uint32_t object = object_at(address);
    if (object != LEDGER_NONE)
        return object;
    MODEL_LOCKED;
    return object_resolve(address);
}

uintptr_t object_start(uintptr_t address)
{
    size_t index;
    const struct variables *variables = find_variable(address, address + 1, &index);
    if (variables)
        return module_variable_start(variables->module, index);
    uint32_t object = object_at(address);
    if (object == LEDGER_NONE || by_number[object]->kind != LEDGER_OBJECT_ALLOCATED)
        return align_down(address, PAGE);
    for (uintptr_t at = align_down(address, BLOCK_GRAIN); object_at(at) == object;
         at -= BLOCK_GRAIN) {
        const struct page *page = page_find(at);
        if (!page->blocks)
            at = align_down(at, PAGE);
        else if (page->blocks[at % PAGE / BLOCK_GRAIN] & BLOCK_FIRST)
            return at;
    }
    return align_down(address, PAGE);
}

void objects_forget_page(struct page *page)
{
    if (page->blocks)
        memset(page->blocks, 0, PAGE / BLOCK_GRAIN * sizeof(*page->blocks));
    if (page->label)
        page->label = 0;
}
