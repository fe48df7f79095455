#include "report/sentences.h"

#include "base/order.h"
#include "report/numbers.h"

#include <math.h>

enum {
    MAX_NEXT_STEPS = 3
};

/* Returns the clause's first unavailable value, or NULL. */
static const struct figure *fill_clause(const struct summary *summary, const char *clause,
                                        GString *out, struct provenance *provenance)
{
    bool is_one = false;
    for (const char *start, *end;; clause = end) {
        g_autofree char *name = headline_next_name(clause, &start, &end);
        const struct figure *figure = name ? summary_figure(summary, name) : NULL;
        if (!figure)
            break;
        if (isnan(figure->value))
            return figure;
        /* Only the first value is given in full, so that the line stays short. */
        bool is_short = out->len > 0;
        g_string_append_len(out, clause, start - clause);
        g_string_append(out, figure->is_lower_bound && figure->value ? ">" : "");
        g_string_append(out,
                        numeral_in_unit(figure->value, figure->definition->unit, is_short).text);
        *provenance = provenance_weakest(*provenance, figure->provenance);
        is_one = figure->value == 1;
    }
    g_autoptr(GString) rest = g_string_new(clause);
    g_string_replace(rest, "(s)", is_one ? "" : "s", 0);
    g_string_append(out, rest->str);
    return NULL;
}

struct sentence sentence_fill(const struct summary *summary, const char *pattern)
{
    g_auto(GStrv) clauses = g_strsplit(pattern ?: "", ", ", -1);
    GString *line = g_string_new(NULL);
    struct provenance present = { ORIGIN_EXACT }, absent = { ORIGIN_UNAVAILABLE };
    for (char **clause = clauses; *clause; clause++) {
        size_t length = line->len;
        g_string_append(line, length ? ", " : "");
        const struct figure *missing = fill_clause(summary, *clause, line, &present);
        if (missing) {
            g_string_truncate(line, length);
            absent = missing->provenance;
        }
    }
    struct provenance provenance = line->len ? present : absent;
    return (struct sentence){ g_string_free(line, false), provenance };
}

static long double promise_of(const struct summary *summary, const struct section *step)
{
    return summary_figure(summary, names_of(step->names)[0])->value;
}

static int compare_steps(const void *first, const void *second, void *summary)
{
    long double a = promise_of(summary, *(const struct section *const *)first);
    long double b = promise_of(summary, *(const struct section *const *)second);
    return ORDER(b, a);
}

GStrv sentences_for_next_steps(const struct summary *summary)
{
    const GArray *all = summary->measurement->next_steps;
    g_autoptr(GPtrArray) steps = g_ptr_array_new();
    for (guint i = 0; i < all->len; i++) {
        if (promise_of(summary, &g_array_index(all, struct section, i)) > 0)
            g_ptr_array_add(steps, &g_array_index(all, struct section, i));
    }
    g_ptr_array_sort_with_data(steps, compare_steps, (void *)summary);
    GStrv sentences = g_new0(char *, MAX_NEXT_STEPS + 1);
    for (guint i = 0; i < MIN(steps->len, MAX_NEXT_STEPS); i++)
        sentences[i] = sentence_fill(summary, ((const struct section *)steps->pdata[i])->text).text;
    return sentences;
}
