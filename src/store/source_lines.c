/* The part of result.h that gives source lines and inlined functions. */
#include "store/blobs.h"
#include "symbols/binary.h"

enum {
    RECENT_LINES = 1 << 16
};

struct error *result_open_lines(struct result *result, enum line_sources sources)
{
    for (guint number = 1; number < result->modules->len; number++) {
        struct stored_module *it = &g_array_index(result->modules, struct stored_module, number);
        if (it->lines_blob && !it->lines && !blobs_read_spans(result, it->lines_blob, &it->lines))
            return result_damaged(result, "its source lines cannot be read");
        if (!it->functions_by_symbol)
            it->functions_by_symbol = g_hash_table_new(g_str_hash, g_str_equal);
        if (sources == LINES_STORED || it->sought_debug_file)
            continue;
        if (!it->lines_blob && it->module.build_id)
            it->debug_file = binary_open_build(it->module.path, it->module.build_id);
        if (it->debug_file && !binary_has_lines(it->debug_file))
            g_clear_pointer(&it->debug_file, binary_close);
        it->sought_debug_file = true;
    }
    return NULL;
}

/* Every process and thread asks again about the code that it ran. */
static const struct span *read_line(struct stored_module *owner, uint64_t address)
{
    owner->recent_lines = owner->recent_lines ?: g_new0(struct span, RECENT_LINES);
    struct span *recent = &owner->recent_lines[address / 4 % RECENT_LINES];
    if (recent->start != address || !recent->end) {
        struct source_line line;
        binary_find_line(owner->debug_file, address, &line);
        *recent = (struct span){ address, line.end, line.line, line.file, line.inlined };
    }
    return recent;
}

bool result_find_line(const struct result *result, uint32_t module, uint64_t address,
                      struct span *ret)
{
    struct stored_module *owner = &g_array_index(result->modules, struct stored_module, module);
    const struct span *span = owner->debug_file
                                  ? read_line(owner, address)
                                  : spans_find(owner->lines, address, &owner->line_index);
    *ret = span ? *span : (struct span){ .end = owner->lines ? address + 1 : UINT64_MAX };
    return ret->name != NULL;
}

/* Returns how many levels there are, and sets `ret` if `level` is one of them. */
static uint32_t find_levels(const struct result *result, struct place place, struct span *ret)
{
    struct stored_module *owner =
        &g_array_index(result->modules, struct stored_module, place.module);
    const struct span *span = spans_find(owner->lines, place.address, &owner->line_index);
    uint32_t count = 0;
    if (span) {
        const struct span *first = (const struct span *)owner->lines->data;
        do {
            if (++count == place.level)
                *ret = *span;
        } while (span-- != first && span->start == span->end);
    } else if (owner->debug_file) {
        g_autoptr(GArray) frames = g_array_new(false, false, sizeof(struct source_frame));
        binary_find_frames(owner->debug_file, place.address, frames);
        count = frames->len;
        if (place.level && place.level <= count) {
            const struct source_frame *it =
                &g_array_index(frames, struct source_frame, place.level - 1);
            *ret = (struct span){ place.address, place.address + 1, it->line, it->file,
                                  place.level < count ? it->symbol : NULL };
        }
    }
    return count;
}

uint32_t result_count_levels(const struct result *result, uint32_t module, uint64_t address)
{
    return find_levels(result, (struct place){ .module = module, .address = address }, NULL);
}

struct span result_find_level(const struct result *result, struct place place)
{
    struct span span = { 0 };
    find_levels(result, place, &span);
    return span;
}

struct span result_find_inlined(const struct result *result, uint32_t module, const char *symbol)
{
    const struct stored_module *owner = result_module(result, module);
    GHashTable *known = owner->functions_by_symbol;
    bool is_new = g_hash_table_size(known) == 0;
    for (guint i = 0; is_new && owner->functions && i < owner->functions->len; i++) {
        struct span *function = &g_array_index(owner->functions, struct span, i);
        if (function->name)
            g_hash_table_insert(known, (void *)function->name, function);
    }
    void *name = NULL, *function = NULL;
    if (!g_hash_table_lookup_extended(known, symbol, &name, &function))
        g_hash_table_insert(known, name = (void *)symbol, NULL);
    return function ? *(struct span *)function : (struct span){ .name = name };
}
