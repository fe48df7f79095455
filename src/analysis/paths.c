#include "analysis/paths.h"

#include "analysis/call_graph.h"
#include "store/stack_tree.h"

enum {
    MAX_CALLERS_IN_WORDS = 12
};

struct builder {
    struct paths *paths;
    GHashTable *step_numbers; /* by struct row_key */
    /* Each distinct frame has a run in `frame_steps`, outermost first, that ends in 0. */
    struct stack_tree frames;
    GArray *first_steps, *frame_steps;
    struct stack_tree tree;
};

static void add_step(struct builder *builder, struct place place)
{
    struct paths *paths = builder->paths;
    struct step step = { .place = place };
    paths->grouping->locate(&(struct site){ paths->grouping, paths->result, place }, &step.key);
    /* "[cut]" and unknown code are no rows, but they are different steps. */
    if (!place.module)
        step.key.number = place.address == CUT_STACK_ADDRESS;
    uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(builder->step_numbers, &step.key));
    if (!number) {
        number = paths->steps->len;
        g_array_append_val(paths->steps, step);
        g_hash_table_insert(builder->step_numbers, g_memdup2(&step.key, sizeof(step.key)),
                            GUINT_TO_POINTER(number));
    }
    g_array_append_val(builder->frame_steps, number);
}

static const uint32_t *steps_of(struct builder *builder, const struct stack_node *node)
{
    uint32_t frame =
        stack_tree_add(&builder->frames, 0, (struct stack_frame){ node->module, node->address });
    if (frame == builder->first_steps->len) {
        g_array_append_val(builder->first_steps, builder->frame_steps->len);
        struct place place = { .module = node->module, .address = node->address };
        /* Counted frames are real calls, and hold nothing of what is inlined in them. */
        if (!result_has_call_graph(builder->paths->result))
            place.level = result_count_levels(builder->paths->result, node->module, node->address);
        do
            add_step(builder, place);
        while (place.level && --place.level);
        g_array_set_size(builder->frame_steps, builder->frame_steps->len + 1);
    }
    return &g_array_index(builder->frame_steps, uint32_t,
                          g_array_index(builder->first_steps, guint, frame));
}

/* Depth first, without recursion, counting how often each step is on the way. */
static void mark_repeats(struct paths *paths)
{
    guint count = paths->paths->len;
    struct path *all = (struct path *)paths->paths->data;
    g_autofree uint32_t *callees = g_new0(uint32_t, count), *siblings = g_new0(uint32_t, count);
    g_autofree uint32_t *active = g_new0(uint32_t, paths->steps->len);
    for (uint32_t path = 1; path < count; path++) {
        siblings[path] = callees[all[path].caller];
        callees[all[path].caller] = path;
    }
    for (uint32_t path = 0; path || callees[0];) {
        uint32_t callee = callees[path];
        if (callee) {
            callees[path] = siblings[callee];
            all[callee].is_repeat = active[all[callee].step]++ > 0;
            path = callee;
        } else {
            active[all[path].step]--;
            path = all[path].caller;
        }
    }
}

struct paths *paths_create(const struct result *result, const struct grouping *grouping)
{
    struct paths *paths = g_new(struct paths, 1);
    *paths = (struct paths){ result,
                             grouping,
                             numbered_array_create(sizeof(struct step)),
                             numbered_array_create(sizeof(struct path)),
                             g_new0(uint32_t, result->stacks->len),
                             g_hash_table_new_full(NULL, NULL, NULL, g_free) };
    g_autoptr(GHashTable) numbers =
        g_hash_table_new_full(row_key_hash, row_key_equal, g_free, NULL);
    g_autoptr(GArray) first_steps = numbered_array_create(sizeof(guint));
    g_autoptr(GArray) frame_steps = numbered_array_create(sizeof(uint32_t));
    struct builder builder = { paths, numbers, .first_steps = first_steps,
                               .frame_steps = frame_steps };
    for (uint32_t stack = 1; stack < result->stacks->len; stack++) {
        const struct stack_node *node = result_stack(result, stack);
        uint32_t caller = paths->of_stack[node->caller];
        for (const uint32_t *step = steps_of(&builder, node); *step; step++) {
            struct path path = { caller, *step };
            caller = stack_tree_add(&builder.tree, caller, (struct stack_frame){ *step });
            if (caller == paths->paths->len)
                g_array_append_val(paths->paths, path);
        }
        paths->of_stack[stack] = caller;
    }
    stack_tree_clear(&builder.frames);
    stack_tree_clear(&builder.tree);
    mark_repeats(paths);
    return paths;
}

void paths_destroy(struct paths *paths)
{
    if (!paths)
        return;
    g_array_unref(paths->steps);
    g_array_unref(paths->paths);
    g_hash_table_destroy(paths->names);
    g_free(paths->of_stack);
    g_free(paths);
}

struct description paths_describe(const struct paths *paths, uint32_t path,
                                  enum demangle_detail detail)
{
    const struct step *step = paths_step(paths, path);
    struct description description = { 0 };
    struct site site = { paths->grouping, paths->result, step->place, step->key, detail };
    if (step->key.owner)
        paths->grouping->describe(&site, &description);
    else
        description.fields[0] = text_field(step->key.number ? "[cut]" : "[unknown]");
    return description;
}

const char *paths_name(struct paths *paths, uint32_t path, enum demangle_detail detail)
{
    void *key = GSIZE_TO_POINTER((gsize)paths_at(paths, path)->step << 8 | detail);
    char *name = g_hash_table_lookup(paths->names, key);
    if (!name) {
        SCOPED(description) struct description description = paths_describe(paths, path, detail);
        name = g_steal_pointer(&description.fields[0].text);
        g_hash_table_insert(paths->names, key, name);
    }
    return name;
}

/* ---- By stack. ---- */

uint64_t locate_stack(const struct site *at, struct row_key *ret)
{
    ret->owner = at->paths->of_stack[at->place.stack];
    return ANY_ADDRESS;
}

static char *callers_in_words(const GPtrArray *names)
{
    GString *text = g_string_new(NULL);
    guint shown = 0, i = 1;
    for (; i < names->len && shown < MAX_CALLERS_IN_WORDS; i++, shown++) {
        guint first = i;
        while (i + 1 < names->len && names->pdata[i + 1] == names->pdata[i])
            i++;
        g_string_append_printf(text, "%s< %s", shown ? " " : "", (const char *)names->pdata[i]);
        if (i > first)
            g_string_append_printf(text, " (%u times)", i - first + 1);
    }
    if (i < names->len)
        g_string_append_printf(text, " < %u more", names->len - i);
    return g_string_free(text, !text->len);
}

void describe_stack(const struct site *at, struct description *ret)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (uint32_t path = at->key.owner; path; path = paths_at(at->paths, path)->caller)
        g_ptr_array_add(names, (void *)paths_name(at->paths, path, at->detail));
    GString *folded = g_string_new(NULL);
    for (guint i = names->len; i-- > 0;)
        g_string_append(g_string_append(folded, names->pdata[i]), i ? ";" : "");
    const struct step *innermost = paths_step(at->paths, at->key.owner);
    *ret = (struct description){ { { g_string_free(folded, false) },
                                   text_field(paths_name(at->paths, at->key.owner, at->detail)),
                                   text_field(
                                       result_module(at->result, innermost->place.module)->name),
                                   number_field(names->len) },
                                 callers_in_words(names) };
}
