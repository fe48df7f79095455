#include "cli/commands.h"

#include "base/numeral.h"
#include "base/suggest.h"
#include "store/saved.h"

struct error *open_definitions(const struct options *options, struct definitions **ret)
{
    TRY(definitions_create(ret));
    return definitions_resolve(*ret, names_of(options->definition_files));
}

struct error *open_summary(const struct options *options, struct summary **ret)
{
    g_autofree char *newest = NULL;
    if (options->operands[0] && options->operands[1])
        return error_create("name one result", "unexpected argument '%s'", options->operands[1]);
    if (!options->operands[0])
        TRY(saved_results_newest(&newest));
    return summary_open(newest ?: options->operands[0], names_of(options->definition_files), ret);
}

static struct error *read_percent(const char *option, const char *text, double *ret)
{
    if (!text || numeral_read_percent(text, ret))
        return NULL;
    return error_create("give a percentage from 0 to 100", "--%s cannot be '%s'", option, text);
}

struct error *read_report_options(const struct options *options, struct report *ret)
{
    gint64 limit = -1;
    if (options->limit && !g_ascii_string_to_signed(options->limit, 10, 0, G_MAXINT, &limit, NULL))
        return error_create("give a whole number, or 0 for all rows", "--limit cannot be '%s'",
                            options->limit);
    *ret = (struct report){ .columns = names_of(options->columns), .limit = limit };
    bool by_name = options->sort && g_ascii_strcasecmp(options->sort, "name") == 0;
    ret->arrangement = (struct arrangement){ by_name ? NULL : options->sort, by_name,
                                             options->reverses, options->is_cumulative };
    TRY(read_percent("min-share", options->min_share, &ret->arrangement.min_share));
    TRY(read_percent("up-to", options->up_to, &ret->arrangement.up_to));
    ret->filter = (struct filter_names){ names_of(options->threads), names_of(options->modules),
                                         names_of(options->functions) };
    ret->source_directories = names_of(options->source_directories);
    ret->is_grouping_chosen = options->by != NULL;
    return options->by ? grouping_find(options->by, &ret->grouping) : NULL;
}

struct error *show_new_result(struct report *report, const char *path, FILE *out)
{
    SCOPED(summary) struct summary *summary = NULL;
    TRY(summary_open(path, (const char *const[]){ NULL }, &summary));
    TRY(report_set_summary(report, summary));
    TRY(report_write_text(report, out));
    SCOPED(page) struct page page = page_create(out);
    page_end_line(&page);
    page_write(&page, STYLE_FAINT, "Saved as ");
    page_wrap(&page, STYLE_FAINT, 0, path);
    return NULL;
}

struct error *wants_json(const struct options *options, bool *ret)
{
    static const char *const names[] = { "text", "json", NULL };
    unsigned index;
    TRY(choice_find("format", options->format ?: "text", names, &index));
    *ret = index == 1;
    return NULL;
}
