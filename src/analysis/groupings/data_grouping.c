#include "analysis/groupings/data_grouping.h"

/* Fills in each field from the fact of the same name. */
static const struct label *describe_facts(const struct site *at, struct description *ret)
{
    static const char *const numeric[] = { "blocks", "line_number", "offset", "threads", NULL };
    const struct label *label = result_label(at->result, at->key.owner);
    ret->fields[0] = text_field(label->name ?: "[unknown]");
    struct field *field = ret->fields;
    FOR_EACH_NAME (name, at->grouping->fields) {
        const char *fact = label_fact(label, name);
        *++field = fact && g_strv_contains(numeric, name)
                       ? number_field(g_ascii_strtoll(fact, NULL, 10))
                   : label->size && g_str_equal(name, "size") ? number_field((int64_t)label->size)
                                                              : text_field(fact);
    }
    return label;
}

void describe_data(const struct site *at, struct description *ret)
{
    const struct label *label = describe_facts(at, ret);
    const char *blocks = label_fact(label, "blocks");
    GString *remark = g_string_new(label_fact(label, "kind"));
    if (label->size) {
        char *size = g_format_size_full(label->size, G_FORMAT_SIZE_IEC_UNITS);
        g_string_append_printf(remark, ", %s", size);
        g_string_replace(remark, "\u00a0", " ", 0);
        g_free(size);
    }
    if (blocks && !g_str_equal(blocks, "1"))
        g_string_append_printf(remark,
                               g_strcmp0(label_fact(label, "kind"), "heap") == 0
                                   ? " at most, %s blocks in all"
                                   : " in all, in %s blocks",
                               blocks);
    ret->remark = g_string_free(remark, false);
}

void describe_sharing(const struct site *at, struct description *ret)
{
    const struct label *label = describe_facts(at, ret);
    ret->remark = g_strdup_printf("%s sharing: %s", label_fact(label, "kind") ?: "",
                                  label_fact(label, "writers") ?: "");
}
