#include "sources/engine/values.h"

#include "sources/engine/arcs.h"
#include "sources/engine/coverage.h"
#include "sources/engine/misses.h"
#include "sources/engine/playback.h"
#include "sources/engine/region_values.h"
#include "sources/engine/series.h"
#include "sources/engine/traps.h"

/* Counters that are values of their own at one instruction. A new one is a row here. */
static const struct site_counter {
    enum ledger_record_type type;
    const char *quantity;
    uint32_t options; /* that make the engine count it */
} site_counters[] = {
    { LEDGER_DENORMALS, "fp.denormals", LEDGER_WATCH_FP },
    { LEDGER_FLUSHES, "fp.flushes", LEDGER_WATCH_FP },
};

struct writer {
    const struct engine_run *run;
    const uint32_t *process_numbers;
    struct sightings *sightings;
    struct shapes shapes;
    struct modules *modules;
    struct misses *misses;
    struct series *series;     /* or NULL */
    struct coverage *coverage; /* or NULL */
    struct arcs *arcs;         /* or NULL */
    GHashTable *threads;       /* from serial to the store's number */
    struct region_values *regions;
    uint64_t instructions; /* since the stretch began */
    uint64_t calls;
    uint32_t taken_quantity;
    uint32_t site_quantities[LEDGER_MISPREDICTS]; /* by record type; 0 for most */

    const struct stretch *stretch;
    struct scope who; /* ran the stretch */
    uint32_t scope;   /* its number; 0 until it has a value */

    /* By position in the fragment at hand. */
    uint32_t *forms, *offsets;
    const struct shape_class **classes;
    size_t capacity;
};

uint32_t values_options(const struct request *request)
{
    uint32_t options = traps_wanted(request) ? LEDGER_WATCH_TRAPS : 0;
    for (size_t i = 0; i < G_N_ELEMENTS(site_counters); i++)
        if (request_wants(request, site_counters[i].quantity))
            options |= site_counters[i].options;
    return options;
}

static void settle_instructions(struct writer *writer)
{
    region_values_add_instructions(writer->regions, writer->who.labels[LABEL_REGION],
                                   writer->instructions);
    writer->instructions = 0;
}

static void count_for_region(void *context, uint32_t region, unsigned index, uint64_t value)
{
    const struct writer *writer = context;
    region_values_count(writer->regions, writer->stretch, region, index, value);
}

static void pass_mark(void *context, uint32_t image, const struct record *mark,
                      uint64_t previous_ns)
{
    const struct writer *writer = context;
    if (run_includes(writer->run, writer->run->census.images[image].program))
        region_values_mark(writer->regions, mark, previous_ns);
}

static bool begin_stretch(void *context, const struct stretch *stretch)
{
    struct writer *writer = context;
    settle_instructions(writer);
    writer->stretch = stretch;
    writer->scope = 0;
    misses_begin_stretch(writer->misses, stretch);
    return run_includes(writer->run, writer->run->census.images[stretch->image].program);
}

static uint32_t add_scope(struct writer *writer)
{
    const struct ledger_stretch *start = &writer->stretch->start;
    void *serial = GUINT_TO_POINTER(start->thread);
    uint32_t thread = GPOINTER_TO_UINT(g_hash_table_lookup(writer->threads, serial));
    if (!thread) {
        thread = store_add_thread(
            writer->run->store, &(struct thread){ writer->process_numbers[start->process],
                                                  start->tid, *start->name ? start->name : NULL });
        g_hash_table_insert(writer->threads, serial, GUINT_TO_POINTER(thread));
    }
    enum phase phase = start->phase == LEDGER_PHASE_STARTUP ? PHASE_STARTUP : PHASE_PROGRAM;
    writer->who = (struct scope){ thread, phase };
    region_values_label(writer->regions, writer->stretch, &writer->who);
    return store_scope(writer->run->store, &writer->who);
}

/* Fills in the writer's arrays. False if the fragment is damaged. */
static bool classify(struct writer *writer, const struct fragment *fragment, uint32_t count)
{
    if (count > writer->capacity) {
        writer->capacity = 2 * (size_t)count;
        writer->forms = g_renew(uint32_t, writer->forms, writer->capacity);
        writer->offsets = g_renew(uint32_t, writer->offsets, writer->capacity);
        writer->classes = g_renew(const struct shape_class *, writer->classes, writer->capacity);
    }
    const struct flow_graph *graph = writer->stretch->graph;
    for (uint32_t i = 0, offset = 0; i < count; i++) {
        uint32_t index = fragment->record->shapes[i];
        if (index >= graph->size.shapes)
            return false;
        struct shape *shape = &graph->shapes[index];
        if (!shape->class && !(shape->class = shapes_classify(&writer->shapes, shape->record)))
            return false;
        writer->classes[i] = shape->class;
        writer->forms[i] = shape->class->form;
        writer->offsets[i] = offset;
        offset += shape->class->key.length;
    }
    return true;
}

static void note_remarks(struct writer *writer, struct code_place place, uint32_t i,
                         uint64_t executions)
{
    place.address += writer->offsets[i];
    for (enum remark remark = 0; remark < REMARK_COUNT; remark++) {
        struct sighting *sighting = &writer->sightings->remarks[remark];
        if (!(writer->classes[i]->remarks >> remark & 1))
            continue;
        sighting->executions += executions;
        if (!sighting->first_place)
            sighting->first_place = place_describe(&place);
    }
}

static void add_value(const struct writer *writer, const struct code_place *place, uint32_t i,
                      uint32_t quantity, uint64_t value)
{
    if (quantity)
        store_add_value(writer->run->store, writer->scope, place->module->number,
                        place->address + writer->offsets[i], quantity, value);
}

static void write_steps(struct writer *writer, const struct code_place *place,
                        const struct step *steps, uint32_t count)
{
    for (uint32_t i = 0, first = 0; i < count; i++) {
        uint64_t executions = steps[i].executions;
        if (!executions) {
            first = i + 1;
            continue;
        }
        writer->instructions += executions;
        writer->calls += writer->classes[i]->is_call * executions;
        if (writer->classes[i]->remarks)
            note_remarks(writer, *place, i, executions);
        if (place->module->hooks)
            only_note_execution(place->module->hooks, place->file_offset + writer->offsets[i]);
        if (writer->coverage && writer->classes[i]->is_conditional_branch)
            coverage_note_branch(writer->coverage, place->module,
                                 place->address + writer->offsets[i], steps[i].taken > 0,
                                 executions > steps[i].taken);
        if (i + 1 < count && steps[i + 1].executions == executions && !steps[i].taken)
            continue;
        store_add_executions(writer->run->store, writer->scope, place->module->number,
                             place->address + writer->offsets[first], executions,
                             &writer->forms[first], i + 1 - first);
        if (writer->coverage)
            coverage_note_run(writer->coverage, place->module,
                              place->address + writer->offsets[first],
                              place->address + writer->offsets[i] + writer->classes[i]->key.length);
        first = i + 1;
        if (steps[i].taken && writer->classes[i]->is_conditional_branch)
            add_value(writer, place, i, writer->taken_quantity, steps[i].taken);
    }
}

/* False if a record is damaged. */
static bool write_site_counters(struct writer *writer, const struct code_place *place,
                                const struct fragment *fragment)
{
    const struct edge *edges = writer->stretch->graph->edges;
    for (uint32_t e = fragment->last_edge; e != LEDGER_NONE; e = edges[e].previous) {
        const struct edge *edge = &edges[e];
        if (edge->type < LEDGER_UNITS || !edge->value)
            continue;
        uint32_t i = edge->at - fragment->first;
        const struct shape_class *class = writer->classes[i];
        if (edge->type >= LEDGER_MISPREDICTS) {
            struct miss_site site = { writer->stretch,
                                      &writer->who,
                                      writer->scope,
                                      place->module->number,
                                      place->address + writer->offsets[i],
                                      class };
            if (!misses_write(writer->misses, &site, edge))
                return false;
            continue;
        }
        for (size_t w = 0; edge->type == LEDGER_UNITS && w < class->unit_weight_count; w++)
            add_value(writer, place, i, class->unit_weights[w].quantity,
                      edge->value * class->unit_weights[w].amount);
        add_value(writer, place, i, writer->site_quantities[edge->type], edge->value);
        writer->sightings->saw_denormals |= edge->type == LEDGER_DENORMALS;
    }
    return true;
}

static bool has_values(const struct writer *writer, const struct fragment *fragment,
                       const struct step *steps, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        if (steps[i].executions)
            return true;
    /* A rep instruction that was interrupted has rounds, but has not completed. */
    const struct edge *edges = writer->stretch->graph->edges;
    for (uint32_t e = fragment->last_edge; e != LEDGER_NONE; e = edges[e].previous)
        if (edges[e].type >= LEDGER_UNITS && edges[e].value)
            return true;
    return false;
}

static struct error *write_fragment(void *context, const struct fragment *fragment,
                                    const struct step *steps, uint32_t count)
{
    struct writer *writer = context;
    if (!has_values(writer, fragment, steps, count))
        return NULL;
    const struct flow_graph *graph = writer->stretch->graph;
    uint32_t mapping = fragment->record->module;
    if (mapping >= graph->size.mappings || !classify(writer, fragment, count))
        return ledger_damaged("translated code");
    if (!writer->scope)
        writer->scope = add_scope(writer);
    struct code_place place = modules_locate(writer->modules, writer->stretch->image,
                                             &graph->mappings[mapping], fragment->record->address);
    write_steps(writer, &place, steps, count);
    return write_site_counters(writer, &place, fragment) ? NULL : ledger_damaged("misses");
}

/* The slices go over what the whole has shown already, so they leave the sightings alone. */
static struct error *write_intervals(void *context, struct derivation *derivation)
{
    struct writer *writer = context;
    const struct stretch *stretch = writer->stretch;
    const struct history *history =
        snapshots_find(writer->run->snapshots, stretch->image, stretch->number);
    struct sightings unused = { 0 }, *sightings = writer->sightings;
    uint64_t calls = writer->calls, instructions = writer->instructions;
    writer->sightings = &unused;
    struct error *error = NULL;
    series_take_whole(writer->series);
    for (guint i = 0; writer->scope && history && i < history->slices->len && !error; i++) {
        uint64_t shortfall;
        derivation_allow_negatives(derivation);
        error =
            history_replay(history, i, stretch->graph->size.counters, derivation_count, derivation)
                ?: derivation_finish(derivation, write_fragment, writer, &shortfall);
        series_take_slice(writer->series, writer->who,
                          g_array_index(history->slices, struct slice, i).interval);
    }
    series_take_rest(writer->series, writer->who, history ? history->last_interval : LEDGER_NONE);
    sightings_clear(&unused);
    writer->sightings = sightings;
    writer->calls = calls;
    writer->instructions = instructions;
    return error;
}

static struct error *take_arcs(void *context, struct derivation *derivation)
{
    (void)derivation;
    struct writer *writer = context;
    const struct flow_graph *graph = writer->stretch->graph;
    if (!writer->scope && graph->last_counted_arc)
        writer->scope = add_scope(writer);
    if (writer->scope)
        arcs_end_stretch(writer->arcs, graph, writer->who, writer->instructions);
    return NULL;
}

static void end_image(void *context, uint32_t image, const struct flow_graph *graph)
{
    const struct writer *writer = context;
    misses_end_image(writer->misses, image, graph);
    if (writer->arcs)
        arcs_end_image(writer->arcs, image, graph);
}

static uint32_t declare_if_wanted(const struct engine_run *run, const char *quantity)
{
    if (!request_wants(run->request, quantity))
        return 0;
    return store_quantity(run->store, quantity, &(struct provenance){ ORIGIN_EXACT });
}

struct error *values_store(const struct engine_run *run, const uint32_t *process_numbers,
                           struct sightings *ret)
{
    *ret = (struct sightings){ 0 };
    g_autoptr(GHashTable) threads = g_hash_table_new(NULL, NULL);
    struct writer writer = {
        .run = run,
        .process_numbers = process_numbers,
        .sightings = ret,
        .modules = modules_create(run->store, &run->census, run->only, run->started_ns),
        .threads = threads,
        .regions = region_values_create(run),
        .taken_quantity = declare_if_wanted(run, "branches.taken"),
    };
    shapes_init(&writer.shapes, run->request, run->store);
    if (run->options & LEDGER_WATCH_TRAPS) /* then each is counted with its number */
        writer.shapes.quantities[ISA_SYSCALLS] = 0;
    writer.misses = misses_create(run, writer.modules);
    for (size_t i = 0; i < G_N_ELEMENTS(site_counters); i++)
        writer.site_quantities[site_counters[i].type] =
            declare_if_wanted(run, site_counters[i].quantity);
    writer.coverage = coverage_create(run);
    writer.arcs = arcs_create(run, writer.modules);
    writer.series = run->snapshots ? series_create(run) : NULL;

    struct error *error = play_back(
        run->ledger, &run->census, run->options & LEDGER_AUDIT,
        &(struct playback_visitor){ begin_stretch, write_fragment, &writer, end_image,
                                    writer.series ? write_intervals
                                    : writer.arcs ? take_arcs
                                                  : NULL,
                                    .region_count = count_for_region, .mark = pass_mark });
    series_destroy(writer.series);
    settle_instructions(&writer);
    region_values_finish(writer.regions);
    uint32_t calls = declare_if_wanted(run, isa_quantity_name(ISA_CALLS));
    if (calls && !writer.arcs)
        store_set_total(run->store, calls, writer.calls, &(struct provenance){ ORIGIN_EXACT });
    coverage_finish(writer.coverage);
    arcs_destroy(writer.arcs);
    misses_finish(writer.misses);
    shapes_clear(&writer.shapes);
    modules_destroy(writer.modules);
    g_free(writer.forms);
    g_free(writer.offsets);
    g_free(writer.classes);
    return error;
}

void sightings_clear(struct sightings *sightings)
{
    for (enum remark remark = 0; remark < REMARK_COUNT; remark++)
        g_free(sightings->remarks[remark].first_place);
}
