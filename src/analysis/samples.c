#include "analysis/samples.h"

#include "analysis/call_graph.h"

#include <math.h>

/* A grouping whose keys' owners are the numbers of frames, or of nodes. */
struct frame_index {
    struct grouping grouping;
    struct samples *samples;
    const struct result *result;
    const struct grouping *by_function;
    bool with_lines;
    GHashTable *functions, *frames; /* numbers, by struct row_key */
    GArray *lone_nodes;             /* uint32_t, by frame: the node that has only that frame */
    struct paths *paths;
};

static uint32_t find_number(GHashTable *numbers, const struct row_key *key, uint32_t next)
{
    uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, key));
    if (!number)
        g_hash_table_insert(numbers, g_memdup2(key, sizeof(*key)), GUINT_TO_POINTER(number = next));
    return number;
}

static uint32_t find_function(struct frame_index *index, struct place place, uint64_t *ret_end)
{
    struct site site = { index->by_function, index->result, place, .detail = DEMANGLE_SIGNATURE };
    *ret_end = index->by_function->locate(&site, &site.key);
    if (!place.module)
        site.key.number = place.stack ? 1 + (place.address == CUT_STACK_ADDRESS) : 0;
    GArray *functions = index->samples->functions;
    uint32_t number = find_number(index->functions, &site.key, functions->len);
    if (number < functions->len)
        return number;
    SCOPED(description) struct description description = { 0 };
    if (place.module)
        index->by_function->describe(&site, &description);
    else
        description.fields[0] =
            text_field((const char *[]){ "[unattributed]", "[unknown]", "[cut]" }[site.key.number]);
    const char *symbol = site.key.tag;
    struct sampled_function function = { g_steal_pointer(&description.fields[0].text),
                                         symbol && *symbol ? symbol : NULL, place.module };
    g_array_append_val(functions, function);
    return number;
}

static uint32_t find_frame(struct frame_index *index, struct place place, uint64_t *ret_end)
{
    struct sampled_frame frame = { find_function(index, place, ret_end), .address = place.address };
    struct span line = { 0 };
    if (index->with_lines && place.level)
        line = result_find_level(index->result, place);
    else if (index->with_lines)
        result_find_line(index->result, place.module, place.address, &line);
    const struct stored_module *module = result_module(index->result, place.module);
    if (index->with_lines && (module->lines || module->debug_file))
        *ret_end = MIN(*ret_end, MAX(line.end, place.address + 1));
    frame.file = line.name;
    frame.line = line.number;
    frame.is_inlined = place.level && line.inlined;

    struct sampled_function *function =
        &g_array_index(index->samples->functions, struct sampled_function, frame.function);
    if (!function->file && (place.level || !line.inlined))
        function->file = line.name;
    GArray *frames = index->samples->frames;
    struct row_key key = { frame.function, (uint64_t)frame.line << 1 | frame.is_inlined,
                           frame.file };
    uint32_t number = find_number(index->frames, &key, frames->len);
    if (number == frames->len)
        g_array_append_val(frames, frame);
    return number;
}

uint32_t samples_find_frame(struct samples *samples, struct place place)
{
    return find_frame(samples->index, place, &(uint64_t){ 0 });
}

static uint64_t locate_frame(const struct site *at, struct row_key *ret)
{
    struct place place = at->place;
    place.stack = 1; /* only paths ask */
    uint64_t end;
    ret->owner = find_frame((struct frame_index *)at->grouping, place, &end);
    return end;
}

static uint32_t lone_node(struct frame_index *index, uint32_t frame)
{
    GArray *nodes = index->samples->nodes;
    g_array_set_size(index->lone_nodes, MAX(index->lone_nodes->len, frame + 1));
    uint32_t *node = &g_array_index(index->lone_nodes, uint32_t, frame);
    if (!*node)
        *node = g_array_append_val(nodes, ((struct sampled_node){ 0, frame }))->len - 1;
    return *node;
}

static uint64_t locate_node(const struct site *at, struct row_key *ret)
{
    struct frame_index *index = (struct frame_index *)at->grouping;
    uint64_t end = UINT64_MAX;
    if (index->paths && at->place.stack)
        ret->owner = index->paths->of_stack[at->place.stack];
    else if (at->place.module)
        ret->owner = lone_node(index, find_frame(index, at->place, &end));
    return end;
}

static void add_paths(struct frame_index *index)
{
    index->grouping.locate = locate_frame;
    index->grouping.steps = "function";
    index->paths = paths_create(index->result, &index->grouping);
    for (guint path = 1; path < index->paths->paths->len; path++) {
        struct sampled_node node = { paths_at(index->paths, path)->caller,
                                     paths_step(index->paths, path)->key.owner };
        g_array_append_val(index->samples->nodes, node);
    }
}

static void clear_function(void *function)
{
    g_free(((struct sampled_function *)function)->name);
}

struct error *samples_create(struct summary *summary, const char *const *names,
                             enum sample_detail detail, struct samples **ret)
{
    bool with_lines = detail != SAMPLES_OF_FUNCTIONS;
    SCOPED(samples) struct samples *samples = g_new(struct samples, 1);
    struct frame_index *index = g_new(struct frame_index, 1);
    *samples = (struct samples){ NULL,
                                 g_array_new(false, false, sizeof(guint)),
                                 numbered_array_create(sizeof(struct sampled_function)),
                                 numbered_array_create(sizeof(struct sampled_frame)),
                                 numbered_array_create(sizeof(struct sampled_node)),
                                 index };
    g_array_set_clear_func(samples->functions, clear_function);
    *index = (struct frame_index){ { "function" },
                                   samples,
                                   summary->result,
                                   NULL,
                                   with_lines,
                                   g_hash_table_new_full(row_key_hash, row_key_equal, g_free, NULL),
                                   g_hash_table_new_full(row_key_hash, row_key_equal, g_free, NULL),
                                   g_array_new(false, true, sizeof(uint32_t)) };
    TRY(grouping_find("function", &index->by_function));
    bool has_stacks = summary->result->stacks->len > 1;
    if (result_has_call_graph(summary->result))
        has_stacks = detail != SAMPLES_BESIDE_CALLS && result_has_paths(summary->result);
    if (with_lines || has_stacks)
        TRY(result_open_lines(summary->result, LINES_ALL));
    if (has_stacks)
        add_paths(index);
    index->grouping.locate = locate_node;
    TRY(breakdown_create(summary, &index->grouping, names, &samples->rows));
    for (guint i = 0; i < samples->rows->columns->len; i++) {
        if (breakdown_column(samples->rows, i)->is_additive)
            g_array_append_val(samples->columns, i);
    }
    for (guint i = 0; i < samples->rows->rows->len; i++) {
        const struct row *row = samples->rows->rows->pdata[i];
        uint32_t node =
            row->key.owner ?: lone_node(index, samples_find_frame(samples, (struct place){ 0 }));
        g_array_index(samples->nodes, struct sampled_node, node).row = row;
    }
    *ret = g_steal_pointer(&samples);
    return NULL;
}

void samples_destroy(struct samples *samples)
{
    if (!samples)
        return;
    breakdown_destroy(samples->rows);
    g_array_unref(samples->columns);
    g_array_unref(samples->functions);
    g_array_unref(samples->frames);
    g_array_unref(samples->nodes);
    g_hash_table_destroy(samples->index->functions);
    g_hash_table_destroy(samples->index->frames);
    g_array_unref(samples->index->lone_nodes);
    paths_destroy(samples->index->paths);
    g_free(samples->index);
    g_free(samples);
}

const struct column *samples_column(const struct samples *samples, guint column)
{
    return breakdown_column(samples->rows, g_array_index(samples->columns, guint, column));
}

bool samples_are_times(const struct samples *samples, guint column)
{
    return quantity_divisor(samples_column(samples, column)->definition) != 1;
}

int64_t samples_value(const struct samples *samples, uint32_t node, guint column)
{
    const struct row *row = samples_node(samples, node)->row;
    long double value =
        row ? breakdown_value(samples->rows, row, g_array_index(samples->columns, guint, column))
            : 0;
    return isfinite(value)
               ? llroundl(value * quantity_divisor(samples_column(samples, column)->definition))
               : 0;
}

void samples_list_frames(const struct samples *samples, uint32_t node, GArray *frames)
{
    guint depth = 0;
    for (uint32_t at = node; at; at = samples_node(samples, at)->caller)
        depth++;
    g_array_set_size(frames, depth);
    for (; node; node = samples_node(samples, node)->caller)
        g_array_index(frames, uint32_t, --depth) = samples_node(samples, node)->frame;
}
