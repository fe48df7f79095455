#include "analysis/rules/locator.h"

#include "analysis/call_graph.h"
#include "base/embedded.h"
#include "base/text.h"
#include "symbols/binary.h"

enum {
    SPOTS_CONSIDERED = 256,
};

static bool *match_modules(const struct result *result, GKeyFile *file, const char *group)
{
    g_auto(GStrv) patterns = key_file_list(file, group, "modules");
    bool *matches = g_new0(bool, result->modules->len);
    for (guint number = 1; number < result->modules->len; number++)
        matches[number] = text_matches_any(patterns, result_module(result, number)->module.path);
    return matches;
}

struct error *locator_create(struct result *result, enum line_sources sources, struct locator **ret)
{
    g_autoptr(GKeyFile) file = embedded_key_file("libraries.ini");
    SCOPED(locator) struct locator *locator = g_new(struct locator, 1);
    *locator = (struct locator){ result,
                                 .system_files = key_file_list(file, "system", "files"),
                                 .system_symbols = key_file_list(file, "system", "symbols"),
                                 .is_system = match_modules(result, file, "system"),
                                 .is_spinning = match_modules(result, file, "spinning"),
                                 .is_kernel = match_modules(result, file, "kernel") };
    originals_init(&locator->originals, result, &(struct source_search){ 0 });
    TRY(grouping_find("function", &locator->by_function));
    TRY(result_open_lines(result, sources));
    if (result_has_call_graph(result) && !result_find_quantity(result, "instructions" PATH_SUFFIX))
        TRY(foci_collect(result, locator->by_function,
                         (struct weighing){ result_find_quantity(result, "calls") },
                         &locator->entries));
    *ret = g_steal_pointer(&locator);
    return NULL;
}

void locator_destroy(struct locator *locator)
{
    if (!locator)
        return;
    originals_clear(&locator->originals);
    g_strfreev(locator->system_files);
    g_strfreev(locator->system_symbols);
    g_free(locator->is_system);
    g_free(locator->is_spinning);
    g_free(locator->is_kernel);
    foci_destroy(locator->entries);
    g_free(locator);
}

void release_location(struct location *location)
{
    g_free(location->function);
    g_free(location->holder);
    g_free(location->module);
    g_free(location->file);
    g_free(location->data);
}

static struct row_key function_key(const struct locator *locator, struct place place)
{
    struct row_key key = { 0 };
    place.level = 0;
    locator->by_function->locate(&(struct site){ locator->by_function, locator->result, place },
                                 &key);
    return key;
}

/* A call graph's stacks are one call deep, so beyond that the most frequent caller stands in. */
static uint32_t caller_of(const struct locator *locator, struct place place)
{
    uint32_t caller = result_stack(locator->result, place.stack)->caller;
    if (caller || !locator->entries)
        return caller;
    struct row_key key = function_key(locator, place);
    const struct focus *calls = foci_find(locator->entries, &key);
    return calls ? result_stack(locator->result, focus_spot(calls, 0)->place.stack)->caller : 0;
}

/* A place, and the line that stands for it. */
struct frame {
    struct place place;
    struct span line;
    bool is_own;
};

/* Only code on stacks has its inlined calls in the result. */
static void find_inlined_call(struct locator *locator, struct frame *frame)
{
    struct binary *binary =
        result_module(locator->result, frame->place.module)->debug_file
            ?: originals_program(&locator->originals, frame->place.module)->binary;
    g_autoptr(GArray) calls = g_array_new(false, false, sizeof(struct source_frame));
    if (binary)
        binary_find_frames(binary, frame->place.address, calls);
    for (guint i = 0; i < calls->len && !frame->is_own; i++) {
        const struct source_frame *it = &g_array_index(calls, struct source_frame, i);
        frame->is_own = it->file && !text_matches_any(locator->system_files, it->file);
        if (frame->is_own)
            frame->line = (struct span){ .number = it->line,
                                         .name = it->file,
                                         .inlined = i + 1 < calls->len ? it->symbol : NULL };
    }
}

/* Its line is the innermost one in the programmer's files, or else the innermost. */
static struct frame study(struct locator *locator, struct place place)
{
    const struct result *result = locator->result;
    struct frame frame = { place };
    if (!place.module)
        return frame;
    uint32_t levels = result_count_levels(result, place.module, place.address);
    for (place.level = 1; place.level <= levels && !frame.is_own; place.level++) {
        struct span line = result_find_level(result, place);
        frame.is_own = !locator->is_system[place.module] &&
                       !text_matches_any(locator->system_files, line.name);
        if (frame.is_own || place.level == 1)
            frame.line = line;
    }
    if (frame.is_own || locator->is_system[place.module])
        return frame;
    if (levels == 1 && frame.line.inlined)
        find_inlined_call(locator, &frame);
    struct span function = { 0 };
    result_find_function(result, place.module, place.address, &function);
    frame.is_own |= !levels && !result_module(result, place.module)->lines &&
                    !text_matches_any(locator->system_symbols, function.name);
    return frame;
}

/* The innermost frame that is the programmer's; or else the place's own. */
static struct frame climb(struct locator *locator, struct place place)
{
    struct frame innermost = study(locator, place), frame = innermost;
    for (int depth = 0; depth < MAX_FRAMES && !frame.is_own; depth++) {
        uint32_t caller = caller_of(locator, frame.place);
        if (!caller)
            break;
        frame = study(locator, result_frame(locator->result, caller));
    }
    return frame.is_own ? frame : innermost;
}

/* Adds a vote, and returns how many the key now has. */
static uint64_t vote(GHashTable *votes, struct row_key key, uint64_t weight)
{
    struct tally {
        struct row_key key;
        uint64_t weight;
    } *tally = g_hash_table_lookup(votes, &key);
    if (!tally) {
        tally = g_memdup2(&(struct tally){ key }, sizeof(*tally));
        g_hash_table_add(votes, tally);
    }
    return tally->weight += weight;
}

static struct location describe(const struct result *result, struct frame frame)
{
    struct place place = frame.place;
    struct span line = frame.line;
    struct location location = { .is_own = frame.is_own };
    if (!place.module)
        return location;
    location.function = function_name(result, place.module, place.address, DEMANGLE_NAME);
    if (line.inlined) {
        location.holder = location.function;
        location.function = demangle(line.inlined, DEMANGLE_NAME);
    }
    location.module = g_strdup(result_module(result, place.module)->name);
    location.file = g_strdup(line.name);
    location.line = line.name ? line.number : 0;
    return location;
}

struct location locator_locate(struct locator *locator, const struct focus *focus)
{
    const struct result *result = locator->result;
    g_autoptr(GHashTable) votes = g_hash_table_new_full(row_key_hash, row_key_equal, g_free, NULL);
    struct frame best = { 0 };
    uint64_t most = 0, most_of_data = 0;
    uint32_t data = 0;
    for (guint i = 0; i < MIN(focus->spots->len, SPOTS_CONSIDERED); i++) {
        struct spot spot = *focus_spot(focus, i);
        const uint32_t *labels = result_scope(result, spot.place.scope)->labels;
        uint32_t label = labels[LABEL_DATA] ?: labels[LABEL_LOCK];
        uint64_t sum = label ? vote(votes, (struct row_key){ 0, label }, spot.weight) : 0;
        if (sum > most_of_data) {
            most_of_data = sum;
            data = label;
        }
        bool is_spinning = locator->is_spinning[spot.place.module] && !label;
        struct frame frame = climb(locator, spot.place);
        struct row_key key =
            frame.line.name
                ? (struct row_key){ frame.place.module, frame.line.number, frame.line.name }
                : function_key(locator, frame.place);
        bool is_place = key.owner && !is_spinning && !locator->is_kernel[frame.place.module];
        sum = is_place ? vote(votes, key, spot.weight) : 0;
        if (sum > most) {
            most = sum;
            best = frame;
        }
    }
    struct location location = describe(result, best);
    const char *kind = label_fact(result_label(result, data), "kind") ?: "";
    location.data = g_strdup(result_label(result, data)->name);
    location.is_allocated = g_str_equal(kind, "heap") || g_str_equal(kind, "mapping");
    return location;
}

struct row_key locator_own_function(struct locator *locator, struct place place)
{
    return function_key(locator, climb(locator, place).place);
}

void locator_move_to_line(struct locator *locator, struct place place, struct location *location)
{
    struct frame frame = { place };
    if (!locator->is_system[place.module])
        find_inlined_call(locator, &frame);
    if (!frame.is_own)
        return;
    g_free(location->file);
    location->file = g_strdup(frame.line.name);
    location->line = frame.line.number;
}
