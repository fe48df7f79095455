#include "symbols/scopes.h"

#include <dwarf.h>

#include "symbols/forms.h"

enum {
    MAX_ABBREVIATIONS = 1 << 20
};

/* An entry that has code. Outer ones come first. */
struct scope {
    const uint8_t *bytes;
    uint32_t depth : 31, is_function : 1;
    uint32_t outer; /* the item of the function that it is in, plus 1; or 0 */
    uint32_t end;   /* the item after the last that is directly in it */
};

struct scopes {
    Dwarf_CU *unit;
    GArray *entries;              /* struct scope, which the items of all ranges index */
    struct range_table functions; /* each one's inlined calls are read on first use */
    GHashTable *inlines;          /* from a function's item to its struct range_table */
};

/* So many bytes, and then a value of a form that has no fixed size. */
struct stride {
    uint32_t bytes, form;
};

/* What the skimming needs of an abbreviation. */
struct layout {
    uint32_t first_stride, stride_count, last_bytes;
    bool is_known, has_children, is_function, is_scope;
};

struct skimmer {
    struct form_widths widths;
    GArray *layouts, *strides;
};

bool scope_add_ranges(struct range_table *table, Dwarf_Die *die, uint32_t item)
{
    size_t before = table->count;
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
        if (start != 0) /* where the linker leaves code that it discarded */
            range_table_add(table, start, end, item);
    return table->count > before;
}

static const struct layout *learn(struct skimmer *skimmer, uint64_t code, Dwarf_Die die)
{
    int tag = dwarf_tag(&die);
    if (tag == DW_TAG_invalid || code >= MAX_ABBREVIATIONS)
        return NULL;
    struct layout layout = { skimmer->strides->len, .is_known = true,
                             .has_children = dwarf_haschildren(&die) > 0,
                             .is_function = tag == DW_TAG_subprogram };
    unsigned name, form;
    for (size_t i = 0; dwarf_getabbrevattr(die.abbrev, i, &name, &form, NULL) == 0; i++) {
        layout.is_scope |= (layout.is_function || tag == DW_TAG_inlined_subroutine) &&
                           (name == DW_AT_low_pc || name == DW_AT_ranges);
        int size = form_size(form, skimmer->widths);
        if (size >= 0) {
            layout.last_bytes += size;
            continue;
        }
        g_array_append_vals(skimmer->strides, &(struct stride){ layout.last_bytes, form }, 1);
        layout.stride_count++;
        layout.last_bytes = 0;
    }
    g_array_set_size(skimmer->layouts, MAX(skimmer->layouts->len, code + 1));
    return memcpy(&g_array_index(skimmer->layouts, struct layout, code), &layout, sizeof(layout));
}

/* The bytes from `root` to the end of its unit; none if the section does not hold them all. */
static struct unpacker entries_of(Dwarf_Die *root, struct form_widths *ret_widths)
{
    Dwarf *dwarf = dwarf_cu_getdwarf(root->cu);
    Dwarf_Off start = dwarf_dieoffset(root), end;
    Dwarf_Half version;
    Dwarf_Die last;
    if (dwarf_next_unit(dwarf, start - dwarf_cuoffset(root), &end, NULL, &version, NULL,
                        &ret_widths->address, &ret_widths->offset, NULL, NULL) ||
        end <= start || !dwarf_offdie(dwarf, end - 1, &last))
        return (struct unpacker){ 0 };
    ret_widths->reference = version == 2 ? ret_widths->address : ret_widths->offset;
    return (struct unpacker){ root->addr, last.addr };
}

static struct scope *scope_at(const struct scopes *scopes, uint32_t item)
{
    return &g_array_index(scopes->entries, struct scope, item);
}

/* As dwarf_offdie, without its search for the unit. */
static Dwarf_Die die_at(const struct scopes *scopes, const uint8_t *bytes)
{
    return (Dwarf_Die){ .addr = (void *)bytes, .cu = scopes->unit };
}

static void skim(struct scopes *scopes, Dwarf_Die *root)
{
    g_autoptr(GArray) layouts = g_array_new(FALSE, TRUE, sizeof(struct layout));
    g_autoptr(GArray) strides = g_array_new(FALSE, FALSE, sizeof(struct stride));
    struct skimmer skimmer = { .layouts = layouts, .strides = strides };
    struct unpacker in = entries_of(root, &skimmer.widths);
    for (uint32_t depth = 0, open = 0; in.at != in.end;) {
        const uint8_t *entry = in.at;
        uint64_t code = unpack_number(&in);
        if (!code) {
            depth--;
            if (open && scope_at(scopes, open - 1)->depth == depth)
                open = scope_at(scopes, open - 1)->outer;
            continue;
        }
        const struct layout *layout =
            code < layouts->len ? &g_array_index(layouts, struct layout, code) : NULL;
        if ((!layout || !layout->is_known) &&
            !(layout = learn(&skimmer, code, die_at(scopes, entry))))
            return;
        if (layout->is_scope) {
            struct scope scope = { entry, depth, layout->is_function, open };
            uint32_t count = g_array_append_val(scopes->entries, scope)->len;
            if (open)
                scope_at(scopes, open - 1)->end = count;
            if (layout->is_function && layout->has_children)
                open = count;
        }
        depth += layout->has_children;
        for (uint32_t i = 0; i < layout->stride_count; i++) {
            struct stride stride = g_array_index(strides, struct stride, layout->first_stride + i);
            unpack_skip(&in, stride.bytes);
            struct unpacker rest = in; /* so that `in` can stay in registers */
            form_read(&rest, stride.form, skimmer.widths);
            in.at = rest.at;
        }
        unpack_skip(&in, layout->last_bytes);
    }
}

Dwarf_Die scopes_entry(const struct scopes *scopes, const struct range *range)
{
    return die_at(scopes, scope_at(scopes, range->item)->bytes);
}

static void add_ranges_of(const struct scopes *scopes, uint32_t item, struct range_table *table)
{
    Dwarf_Die die = die_at(scopes, scope_at(scopes, item)->bytes);
    scope_add_ranges(table, &die, item);
}

static void destroy_table(void *table)
{
    range_table_clear(table);
    g_free(table);
}

struct scopes *scopes_read(Dwarf_Die root)
{
    struct scopes *scopes = g_new(struct scopes, 1);
    *scopes = (struct scopes){ root.cu, g_array_new(FALSE, FALSE, sizeof(struct scope)),
                               .inlines = g_hash_table_new_full(NULL, NULL, NULL, destroy_table) };
    skim(scopes, &root);
    for (uint32_t item = 0; item < scopes->entries->len; item++) {
        if (scope_at(scopes, item)->is_function)
            add_ranges_of(scopes, item, &scopes->functions);
    }
    range_table_seal(&scopes->functions);
    return scopes;
}

void scopes_destroy(struct scopes *scopes)
{
    if (!scopes)
        return;
    g_array_unref(scopes->entries);
    g_hash_table_unref(scopes->inlines);
    range_table_clear(&scopes->functions);
    g_free(scopes);
}

static const struct range_table *inlines_of(struct scopes *scopes, uint32_t function)
{
    struct range_table *table = g_hash_table_lookup(scopes->inlines, GUINT_TO_POINTER(function));
    if (table)
        return table;
    table = g_new0(struct range_table, 1);
    g_hash_table_insert(scopes->inlines, GUINT_TO_POINTER(function), table);
    for (uint32_t item = function + 1; item < scope_at(scopes, function)->end; item++) {
        if (scope_at(scopes, item)->outer == function + 1 && !scope_at(scopes, item)->is_function)
            add_ranges_of(scopes, item, table);
    }
    range_table_seal(table);
    return table;
}

struct nest scopes_find(struct scopes *scopes, uint64_t address, uint64_t *limit)
{
    struct nest nest = { range_table_find(&scopes->functions, address, limit) };
    if (nest.function)
        nest.inlined = range_table_find(inlines_of(scopes, nest.function->item), address, limit);
    return nest;
}
