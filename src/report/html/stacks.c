/* The tree of the flame graph. */
#include "analysis/call_graph.h"
#include "report/html/parts.h"

#include <math.h>

enum {
    MAX_FRAMES = 100000
};

/* Each array has an element for each path; the sums have one for each column too. */
struct tree {
    const struct breakdown *rows;
    GArray *columns; /* guint: those that add up */
    double *own, *inclusive;
    double *shares; /* the largest that it has of any column */
};

static void release_tree(struct tree *tree)
{
    g_array_unref(tree->columns);
    g_free(tree->own);
    g_free(tree->inclusive);
    g_free(tree->shares);
}

static struct tree sum_tree(const struct breakdown *rows)
{
    struct tree tree = { rows, g_array_new(false, false, sizeof(guint)) };
    for (guint i = 0; i < rows->columns->len; i++) {
        if (breakdown_column(rows, i)->is_additive)
            g_array_append_val(tree.columns, i);
    }
    size_t width = tree.columns->len, count = rows->paths->paths->len;
    tree.own = g_new0(double, count *width + 1);
    tree.shares = g_new0(double, count);
    for (guint i = 0; i < rows->rows->len; i++) {
        const struct row *row = rows->rows->pdata[i];
        for (guint j = 0; j < width; j++)
            tree.own[row->key.owner * width + j] =
                fmax(0, (double)breakdown_value(rows, row, g_array_index(tree.columns, guint, j)));
    }
    tree.inclusive = g_memdup2(tree.own, (count * width + 1) * sizeof(double));
    for (size_t path = count; path-- > 1;) {
        for (guint j = 0; j < width; j++)
            tree.inclusive[paths_at(rows->paths, path)->caller * width + j] +=
                tree.inclusive[path * width + j];
    }
    for (size_t path = 0; path < count; path++) {
        for (guint j = 0; j < width; j++)
            tree.shares[path] =
                fmax(tree.shares[path], tree.inclusive[path * width + j] / tree.inclusive[j]);
    }
    return tree;
}

/* A frame needs more than this share. None has more than its caller, so a tree remains. */
static double least_share(const struct tree *tree)
{
    for (double least = 0;; least = least ? 2 * least : 1e-7) { // NOLINT(cert-flp30-c)
        guint count = 0;
        for (guint path = 1; path < tree->rows->paths->paths->len; path++)
            count += tree->shares[path] > least;
        if (count <= MAX_FRAMES || least > 1e-3)
            return least;
    }
}

static void write_sums(const struct tree *tree, const double *sums, size_t path, FILE *out)
{
    for (guint j = 0; j < tree->columns->len; j++) {
        fputs(j ? "," : ",[", out);
        cell_number(sums[path * tree->columns->len + j], out);
    }
    fputc(']', out);
}

static json_t *json_from_step(const struct page_source *source, const struct paths *paths,
                              uint32_t path)
{
    SCOPED(description) struct description it = paths_describe(paths, path, DEMANGLE_NAME);
    return json_pack("[ooi]", json_from_text(it.fields[0].text), json_from_text(it.fields[1].text),
                     page_function(source, &paths_step(paths, path)->key));
}

static void write_tree(const struct page_source *source, const struct tree *tree, FILE *out)
{
    const struct paths *paths = tree->rows->paths;
    json_t *columns = json_array(), *steps = json_array();
    for (guint j = 0; j < tree->columns->len; j++)
        json_array_append_new(
            columns,
            json_from_column(tree->rows,
                             breakdown_column(tree->rows, g_array_index(tree->columns, guint, j))));
    g_autofree guint *frame_numbers = g_new0(guint, paths->paths->len);
    g_autofree guint *step_numbers = g_new0(guint, paths->steps->len);
    double least = least_share(tree);
    json_array_append_new(steps, json_pack("[sni]", "all", -1));
    fputs("{\"frames\":[", out);
    for (guint path = 0, count = 0; path < paths->paths->len; path++) {
        const struct path *it = paths_at(paths, path);
        if (path && !(tree->shares[path] > least))
            continue;
        if (path && !step_numbers[it->step]) {
            step_numbers[it->step] = json_array_size(steps);
            json_array_append_new(steps, json_from_step(source, paths, path));
        }
        cell_separate(frame_numbers[path] = count++, out);
        fprintf(out, "[%d,%u", path ? (int)frame_numbers[it->caller] : -1, step_numbers[it->step]);
        write_sums(tree, tree->inclusive, path, out);
        write_sums(tree, tree->own, path, out);
        fputc(']', out);
    }
    fputc(']', out);
    cell_member("steps", steps, out);
    cell_member("columns", columns, out);
    cell_member("leastShare", json_from_number(least), out);
    fputc('}', out);
}

struct error *page_write_stacks(const struct page_source *source, FILE *out)
{
    if (!result_has_paths(source->report->summary->result) && !source->report->grouping->steps)
        return NULL;
    SCOPED(breakdown) struct breakdown *rows = NULL;
    TRY(page_rows(source->report, "stack", &rows));
    if (!rows->paths)
        return NULL;
    SCOPED(tree) struct tree tree = sum_tree(rows);
    if (tree.columns->len) {
        cell_name("stacks", out);
        write_tree(source, &tree, out);
    }
    return NULL;
}
