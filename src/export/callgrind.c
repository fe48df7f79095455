/* Callgrind's format: each function's own cost by line, and its calls with their inclusive cost.
 * It has no inlined frames, so their cost goes to the function that holds their code. */
#include "export/export.h"

#include "base/order.h"
#include "base/text.h"

#include <inttypes.h>

/* A function's own cost at a frame's line, or its calls from there. */
struct entry {
    struct row_key key; /* the function, and the frame and callee as one number */
    uint32_t frame, callee;
    uint64_t calls;
    uint64_t values[];
};

struct writer {
    struct samples *samples;
    FILE *out;
    guint width; /* how many values an entry has */
    GHashTable *entries;
    GHashTable *files, *objects, *functions; /* the numbers of names that have been written */
    uint32_t calls, inclusive;               /* quantities */
};

static struct entry *find_entry(struct writer *writer, uint32_t function, uint32_t frame,
                                uint32_t callee)
{
    struct row_key key = { function, (uint64_t)frame << 32 | callee };
    struct entry *entry = g_hash_table_lookup(writer->entries, &key);
    if (!entry) {
        entry = g_malloc0(sizeof(*entry) + writer->width * sizeof(entry->values[0]));
        *entry = (struct entry){ key, frame, callee };
        g_hash_table_add(writer->entries, entry);
    }
    return entry;
}

/* The function that holds each node's code. */
static uint32_t *find_holders(const struct samples *samples)
{
    uint32_t *holders = g_new0(uint32_t, samples->nodes->len);
    for (guint number = 1; number < samples->nodes->len; number++) {
        const struct sampled_node *node = samples_node(samples, number);
        const struct sampled_frame *frame = samples_frame(samples, node->frame);
        holders[number] =
            frame->is_inlined && node->caller ? holders[node->caller] : frame->function;
    }
    return holders;
}

static bool is_recursive(const struct samples *samples, const uint32_t *holders, uint32_t node)
{
    uint32_t at = samples_node(samples, node)->caller;
    while (at && holders[at] != holders[node])
        at = samples_node(samples, at)->caller;
    return at != 0;
}

/* Stacks do not say how often a call was made; each distinct stack counts as one. */
static void add_nodes(struct writer *writer)
{
    const struct samples *samples = writer->samples;
    g_autofree uint32_t *holders = find_holders(samples);
    g_autofree uint64_t *below = g_new0(uint64_t, (gsize)samples->nodes->len * writer->width);
    for (guint number = samples->nodes->len; number-- > 1;) {
        const struct sampled_node *node = samples_node(samples, number);
        uint64_t *sums = below + (gsize)number * writer->width, any = 0;
        struct entry *own = node->row ? find_entry(writer, holders[number], node->frame, 0) : NULL;
        for (guint i = 0; i < writer->width; i++) {
            int64_t value = MAX(samples_value(samples, number, i), 0);
            if (own)
                own->values[i] += value;
            any |= sums[i] += value;
            below[(gsize)node->caller * writer->width + i] += sums[i];
        }
        if (!any || !node->caller || samples_frame(samples, node->frame)->is_inlined)
            continue;
        struct entry *call =
            find_entry(writer, holders[node->caller], samples_node(samples, node->caller)->frame,
                       holders[number]);
        call->calls++;
        /* Readers add up the calls to a function, so only the outermost may have a cost. */
        for (guint i = is_recursive(samples, holders, number) ? writer->width : 0;
             i < writer->width; i++)
            call->values[i] += sums[i];
    }
}

static void take_call(void *context, struct place place, uint32_t quantity, uint64_t value)
{
    struct writer *writer = context;
    const struct summary *summary = writer->samples->rows->summary;
    uint32_t caller = result_stack(summary->result, place.stack)->caller;
    const struct stack_node *node = result_stack(summary->result, caller);
    struct place site = { .module = node->module, .address = node->address };
    if (!caller || (quantity != writer->calls && quantity != writer->inclusive) ||
        !filter_admits_scope(summary->filter, place.scope) ||
        !filter_admits_code(summary->filter, site, false, &(uint64_t){ 0 }))
        return;
    uint32_t frame = samples_find_frame(writer->samples, site);
    uint32_t entered = samples_find_frame(writer->samples, place);
    struct entry *call = find_entry(writer, samples_frame(writer->samples, frame)->function, frame,
                                    samples_frame(writer->samples, entered)->function);
    *(quantity == writer->calls ? &call->calls : &call->values[0]) += value;
}

/* A counted call graph knows the inclusive cost in one quantity. */
static struct error *add_counted_calls(struct writer *writer)
{
    struct result *result = writer->samples->rows->summary->result;
    g_autofree char *name =
        g_strconcat(samples_column(writer->samples, 0)->definition->name, CALLEE_SUFFIX, NULL);
    writer->calls = result_find_quantity(result, "calls");
    writer->inclusive = result_find_quantity(result, name);
    if (!writer->inclusive || writer->width > 1)
        return NULL;
    return result_scan(result, &(struct value_visitor){ .value = take_call }, writer);
}

/* A number before each name keeps one such as "(1) x" from being misread. */
static void write_name(struct writer *writer, const char *kind, GHashTable *known, const char *name)
{
    name = name && name[strspn(name, " ")] ? name : "???";
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(known, name));
    if (number) {
        fprintf(writer->out, "%s=(%u)\n", kind, number);
        return;
    }
    number = g_hash_table_size(known) + 1;
    g_hash_table_insert(known, (void *)name, GUINT_TO_POINTER(number));
    g_autofree char *printable = text_printable(name);
    fprintf(writer->out, "%s=(%u) %s\n", kind, number, printable);
}

/* callgrind_annotate shortens the paths of callers only, so a callee's is left out where it can be.
 */
static void write_function(struct writer *writer, uint32_t number, bool is_callee,
                           const char *current_file)
{
    const struct sampled_function *function = samples_function(writer->samples, number);
    const struct result *result = writer->samples->rows->summary->result;
    write_name(writer, is_callee ? "cob" : "ob", writer->objects,
               result_module(result, function->module)->module.path);
    if (!is_callee || g_strcmp0(function->file, current_file) != 0)
        write_name(writer, is_callee ? "cfi" : "fl", writer->files, function->file);
    write_name(writer, is_callee ? "cfn" : "fn", writer->functions, function->name);
}

static int by_key(const void *first, const void *second)
{
    const struct row_key *a = first, *b = second;
    return ORDER(a->owner, b->owner) ?: ORDER(a->number, b->number);
}

static void write_values(struct writer *writer, const uint64_t *values)
{
    for (guint i = 0; i < writer->width; i++)
        fprintf(writer->out, " %" PRIu64, values[i]);
    fputc('\n', writer->out);
}

static void write_entries(struct writer *writer)
{
    g_autoptr(GList) entries = g_list_sort(g_hash_table_get_keys(writer->entries), by_key);
    g_autofree uint64_t *totals = g_new0(uint64_t, writer->width);
    uint32_t function = 0;
    const char *file = NULL;
    for (const GList *link = entries; link && !ferror(writer->out); link = link->next) {
        const struct entry *entry = link->data;
        const struct sampled_frame *frame = samples_frame(writer->samples, entry->frame);
        const char *own_file = samples_function(writer->samples, entry->key.owner)->file;
        if (entry->key.owner != function) {
            function = entry->key.owner;
            file = own_file;
            fputc('\n', writer->out);
            write_function(writer, function, false, file);
        }
        if (g_strcmp0(frame->file ?: own_file, file) != 0)
            write_name(writer, "fi", writer->files, file = frame->file ?: own_file);
        if (entry->callee) {
            write_function(writer, entry->callee, true, file);
            fprintf(writer->out, "calls=%" PRIu64 " 0\n", MAX(entry->calls, 1));
        }
        fprintf(writer->out, "%" PRIu32, frame->line);
        write_values(writer, entry->values);
        for (guint i = 0; !entry->callee && i < writer->width; i++)
            totals[i] += entry->values[i];
    }
    fputs("\ntotals:", writer->out);
    write_values(writer, totals);
}

static void write_header(const struct samples *samples, FILE *out)
{
    g_autofree char *command = text_command(result_run(samples->rows->summary->result, 1)->command);
    g_autofree char *printable = text_printable(command);
    fprintf(out, "# callgrind format\nversion: 1\ncreator: assay\ncmd: %s\npositions: line\n",
            printable);
    g_autoptr(GString) events = g_string_new(NULL);
    for (guint i = 0; i < samples->columns->len; i++) {
        const struct column *column = samples_column(samples, i);
        g_autofree char *name = text_printable(column->definition->name);
        g_autofree char *word =
            g_strcanon(g_strdup(name), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
        fprintf(out, "event: %s : %s (%s%s)\n", word, name, origin_name(column->provenance.origin),
                samples_are_times(samples, i) ? ", nanoseconds" : "");
        g_string_append_printf(events, " %s", word);
    }
    fprintf(out, "events:%s\n", events->str);
}

struct error *export_callgrind(const struct report *report, FILE *out)
{
    SCOPED(samples) struct samples *samples = NULL;
    TRY(export_samples(report, SAMPLES_BESIDE_CALLS, &samples));
    g_autoptr(GHashTable) entries =
        g_hash_table_new_full(row_key_hash, row_key_equal, g_free, NULL);
    g_autoptr(GHashTable) files = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) objects = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) functions = g_hash_table_new(g_str_hash, g_str_equal);
    struct writer writer = {
        samples, out, samples->columns->len, entries, files, objects, functions
    };
    add_nodes(&writer);
    TRY(add_counted_calls(&writer));
    write_header(samples, out);
    write_entries(&writer);
    return NULL;
}
