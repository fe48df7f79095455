#include "sources/engine/modelling.h"

#include <inttypes.h>

#include "cpus/cpus.h"
#include "sources/engine/traps.h"

#define BIT(number) (1U << (number))

enum {
    CACHES = LEDGER_MODEL_CACHES,
    TLBS = LEDGER_MODEL_TLBS,
    BRANCHES = LEDGER_MODEL_BRANCHES,
    DATA = LEDGER_MODEL_DATA | LEDGER_MODEL_OBJECTS,
    FETCH = LEDGER_MODEL_FETCH,
    LOADS = LEDGER_MODEL_DATA, /* without objects */
    IN_FLIGHT = LEDGER_MODEL_IN_FLIGHT,
    SHARING = LEDGER_MODEL_SHARING,
    ON_REQUEST = IN_FLIGHT | SHARING,
};

/* A quantity is the sum of its rows. */
static const struct term {
    const char *quantity;
    uint32_t kind, parts; /* of the model that it needs */
    enum feed feed;
    uint32_t counter;
} terms[] = {
    { "dtlb.l1_misses", TLBS, DATA, FEED_DATA_TLB, LEDGER_FIRST_MISSES },
    { "dtlb.l1_misses.streamed", TLBS, DATA, FEED_DATA_TLB, LEDGER_FIRST_STREAMED },
    { "dtlb.l1_load_misses", TLBS, DATA, FEED_DATA_TLB, LEDGER_FIRST_LOAD_MISSES },
    { "dtlb.l2_misses", TLBS, DATA, FEED_DATA_TLB, LEDGER_SECOND_MISSES },
    { "dtlb.l2_misses.streamed", TLBS, DATA, FEED_DATA_TLB, LEDGER_SECOND_STREAMED },
    { "dtlb.l2_misses.if_huge", TLBS, DATA, FEED_DATA_TLB, LEDGER_SECOND_MISSES_IF_HUGE },
    { "dtlb.traps", TLBS, DATA, FEED_DATA_TLB, LEDGER_TRAPS },
    { "itlb.l1_misses", TLBS, FETCH, FEED_FETCH_TLB, LEDGER_FIRST_MISSES },
    { "itlb.l1_misses.streamed", TLBS, FETCH, FEED_FETCH_TLB, LEDGER_FIRST_STREAMED },
    { "itlb.l2_misses", TLBS, FETCH, FEED_FETCH_TLB, LEDGER_SECOND_MISSES },
    { "itlb.l2_misses.streamed", TLBS, FETCH, FEED_FETCH_TLB, LEDGER_SECOND_STREAMED },
    { "itlb.l2_misses.if_huge", TLBS, FETCH, FEED_FETCH_TLB, LEDGER_SECOND_MISSES_IF_HUGE },
    { "itlb.traps", TLBS, FETCH, FEED_FETCH_TLB, LEDGER_TRAPS },
    { "l1d.misses", CACHES, DATA, FEED_DATA, LEDGER_FIRST_MISSES },
    { "l1d.misses.streamed", CACHES, LOADS, FEED_DATA, LEDGER_FIRST_STREAMED },
    { "l1d.load_misses", CACHES, LOADS, FEED_DATA, LEDGER_FIRST_LOAD_MISSES },
    { "l1d.misses.strided", CACHES, LOADS, FEED_DATA, LEDGER_STRIDED_MISSES },
    { "l1d.stride_bytes", CACHES, LOADS, FEED_DATA, LEDGER_STRIDE_BYTES },
    { "l1d.misses.conflict", CACHES, LOADS, FEED_DATA, LEDGER_FIRST_CONFLICTS },
    { "l2.misses.conflict", CACHES, LOADS, FEED_DATA, LEDGER_SECOND_CONFLICTS },
    { "l1i.misses", CACHES, FETCH, FEED_FETCH, LEDGER_FIRST_MISSES },
    { "l1i.misses.streamed", CACHES, FETCH, FEED_FETCH, LEDGER_FIRST_STREAMED },
    { "l2.misses", CACHES, 0, FEED_DATA, LEDGER_SECOND_MISSES },
    { "l2.misses", CACHES, 0, FEED_FETCH, LEDGER_SECOND_MISSES },
    { "l2.misses.data", CACHES, LOADS, FEED_DATA, LEDGER_SECOND_MISSES },
    { "l2.misses.data_streamed", CACHES, LOADS, FEED_DATA, LEDGER_SECOND_STREAMED },
    { "l2.misses.code", CACHES, FETCH, FEED_FETCH, LEDGER_SECOND_MISSES },
    { "l2.misses.code_streamed", CACHES, FETCH, FEED_FETCH, LEDGER_SECOND_STREAMED },
    { "l2.load_line_misses", CACHES, LOADS, FEED_DATA, LEDGER_SECOND_LOAD_MISSES },
    { "l2.load_misses", CACHES, LOADS | IN_FLIGHT, FEED_DATA, LEDGER_SECOND_LOAD_MISSES },
    { "l2.load_misses", CACHES, LOADS | IN_FLIGHT, FEED_DATA, LEDGER_WAITING_LOADS },
    { "llc.misses", CACHES, 0, FEED_DATA, LEDGER_THIRD_MISSES },
    { "llc.misses", CACHES, 0, FEED_FETCH, LEDGER_THIRD_MISSES },
    { "llc.misses.data", CACHES, LOADS, FEED_DATA, LEDGER_THIRD_MISSES },
    { "llc.misses.data_streamed", CACHES, LOADS, FEED_DATA, LEDGER_THIRD_STREAMED },
    { "llc.misses.code", CACHES, FETCH, FEED_FETCH, LEDGER_THIRD_MISSES },
    { "llc.misses.code_streamed", CACHES, FETCH, FEED_FETCH, LEDGER_THIRD_STREAMED },
    { "sharing.writes", CACHES, DATA | SHARING, FEED_SHARING, SHARING_WRITES },
    { "sharing.handovers", CACHES, DATA | SHARING, FEED_SHARING, SHARING_HANDOVERS },
    { "sharing.false_handovers", CACHES, DATA | SHARING, FEED_SHARING, SHARING_FALSE_HANDOVERS },
    { "branches.misses", BRANCHES, 0, FEED_BRANCH, BRANCH_CONDITIONAL_MISSES },
    { "branches.misses", BRANCHES, 0, FEED_BRANCH, BRANCH_INDIRECT_MISSES },
    { "branches.misses", BRANCHES, 0, FEED_BRANCH, BRANCH_RETURN_MISSES },
    { "branches.misses.conditional", BRANCHES, 0, FEED_BRANCH, BRANCH_CONDITIONAL_MISSES },
    { "branches.misses.indirect", BRANCHES, 0, FEED_BRANCH, BRANCH_INDIRECT_MISSES },
    { "branches.misses.returns", BRANCHES, 0, FEED_BRANCH, BRANCH_RETURN_MISSES },
    { NULL },
};

/* Each wanted quantity brings in the parts that it needs, and no more. */
static struct error *choose_parts(const struct request *request, struct modelling *modelling)
{
    uint32_t asked = (request->in_flight ? IN_FLIGHT : 0) | (request->false_sharing ? SHARING : 0);
    for (const struct term *term = terms; term->quantity; term++) {
        if (!request_wants(request, term->quantity))
            continue;
        struct ledger_model *model = &modelling->models[term->kind];
        model->kind = term->kind;
        model->parts |= term->parts & (~ON_REQUEST | asked);
        modelling->parts |= model->parts;
    }
    struct ledger_model *caches = &modelling->models[CACHES];
    if (caches->kind &&
        !caches->parts) /* only the lower levels are wanted, which both sides fill */
        modelling->parts |= caches->parts = LOADS | FETCH;
    if (asked & ~modelling->parts)
        return error_create("use it with 'assay dcache'", "%s adds nothing that '%s' shows",
                            asked & ~modelling->parts & IN_FLIGHT ? "--in-flight"
                                                                  : "--false-sharing",
                            request->measurement);
    return NULL;
}

static struct error *choose_geometry(const struct request *request, struct modelling *modelling)
{
    struct geometry *geometry = &modelling->geometry;
    SCOPED(cpu) struct cpu *cpu = NULL;
    if (request->cpu)
        TRY(cpu_find(request->cpu, &cpu));
    const char *name = cpu ? cpu->name : request->repeatable ? "x86-64-v3" : NULL;
    if (name) {
        geometry->pages = request->repeatable ? PAGES_MADVISE : host_page_policy();
        geometry_of_cpu(name, geometry);
    } else {
        modelling->guessed = geometry_of_host(geometry);
    }
    g_strlcpy(modelling->basis, name ?: "this machine", sizeof(modelling->basis));
    g_autofree char *text = g_strjoinv(",", (char **)request->model);
    return geometry_override(geometry, text);
}

static struct error *use_level(struct modelling *modelling, enum level_name level, uint64_t limit,
                               struct ledger_level *ret)
{
    uint64_t entries = geometry_entries(&modelling->geometry, level);
    uint64_t ways = geometry_ways(&modelling->geometry, level);
    if (entries > limit) {
        g_autofree char *text = geometry_text(&modelling->geometry, BIT(level), "");
        return error_create("give a smaller size with --model",
                            "%s has %" PRIu64 " entries, and the model holds at most %" PRIu64,
                            text, entries, limit);
    }
    *ret = (struct ledger_level){ entries ? entries / ways : 0, ways };
    modelling->settings |= BIT(level);
    return NULL;
}

static struct error *use_levels(struct modelling *modelling, struct ledger_model *model)
{
    static const uint32_t pages[] = {
        [PAGES_4K] = LEDGER_PAGES_4K,
        [PAGES_2M] = LEDGER_PAGES_2M,
        [PAGES_NEVER] = LEDGER_PAGES_HUGE_NEVER,
        [PAGES_MADVISE] = LEDGER_PAGES_HUGE_ADVISED,
        [PAGES_ALWAYS] = LEDGER_PAGES_HUGE_ALWAYS,
    };
    bool is_tlb = model->kind == TLBS, has_data = model->parts & LEDGER_MODEL_DATA;
    if (has_data)
        TRY(use_level(modelling, is_tlb ? LEVEL_DTLB1 : LEVEL_L1D, LEDGER_MAX_FIRST_ENTRIES,
                      &model->data_first));
    if (model->parts & FETCH)
        TRY(use_level(modelling, is_tlb ? LEVEL_ITLB1 : LEVEL_L1I, LEDGER_MAX_FIRST_ENTRIES,
                      &model->fetch_first));
    if (is_tlb) {
        modelling->settings |= BIT(SETTING_PAGES);
        model->pages = pages[modelling->geometry.pages];
        TRY(use_level(modelling, has_data ? LEVEL_DTLB2 : LEVEL_ITLB2, LEDGER_MAX_ENTRIES,
                      &model->second));
    } else if (model->kind == CACHES) {
        modelling->settings |= BIT(SETTING_LINE);
        model->line_shift = __builtin_ctzll(modelling->geometry.line_size);
        TRY(use_level(modelling, LEVEL_L2, LEDGER_MAX_ENTRIES, &model->second));
        TRY(use_level(modelling, LEVEL_LLC, LEDGER_MAX_ENTRIES, &model->third));
    }
    return NULL;
}

struct error *modelling_choose(const struct request *request, struct modelling *ret)
{
    *ret = (struct modelling){ 0 };
    TRY(choose_parts(request, ret));
    /* A variant of the TLB model notices first touches of pages, and split locks. */
    bool watches_accesses = traps_need_accesses(request) && !ret->models[TLBS].kind;
    if (watches_accesses) {
        ret->models[TLBS] = (struct ledger_model){ TLBS, DATA | LEDGER_MODEL_FAULTS };
        ret->parts |= ret->models[TLBS].parts;
    }
    if (ret->parts || *request->model)
        TRY(choose_geometry(request, ret));
    if (watches_accesses)
        ret->geometry.pages = PAGES_4K;
    TRY(use_levels(ret, &ret->models[CACHES]));
    return use_levels(ret, &ret->models[TLBS]);
}

/* The model's name, and what it leaves out. */
static char *describe(const struct modelling *modelling, const struct ledger_model *model)
{
    if (model->kind == BRANCHES)
        return g_strdup("a hashed perceptron over 64 branches, tagged tables of indirect targets "
                        "and a return stack of 32, for each thread and the same for every CPU. It "
                        "leaves out the capacity of the branch target buffer, wrong paths and the "
                        "kernel");
    bool is_tlb = model->kind == TLBS;
    unsigned tlb_settings = BIT(LEVEL_DTLB1) | BIT(LEVEL_DTLB2) | BIT(LEVEL_ITLB1) |
                            BIT(LEVEL_ITLB2) | BIT(SETTING_PAGES);
    unsigned settings = modelling->settings & (is_tlb ? tlb_settings : ~tlb_settings);
    const char *other_side = is_tlb || !(~model->parts & (LOADS | FETCH)) ? ""
                             : model->parts & FETCH ? "the data that competes for L2 and beyond, "
                                                    : "the code that competes for L2 and beyond, ";
    g_autofree char *sizes = geometry_text(&modelling->geometry, settings, ", ");
    return g_strdup_printf(
        "true-LRU %s of %s%s (%s), private to each thread and empty at its start. It leaves out "
        "%s%s",
        is_tlb ? "TLBs" : "caches", modelling->basis,
        modelling->geometry.overridden & settings ? " with --model" : "", sizes, other_side,
        is_tlb ? "prefetchers, speculation, page-walk caches, separate entries for huge pages, "
                 "flushes by other threads, and the kernel"
               : "prefetchers, coherence, write-backs, speculation, physical addresses, real "
                 "replacement policies, and the kernel");
}

static void store_model(const struct modelling *modelling, struct store *store)
{
    const struct geometry *geometry = &modelling->geometry;
    g_autofree char *sizes = geometry_text(geometry, modelling->settings, ",");
    store_set_setting(store, "model", *sizes ? sizes : "perceptron");
    if (modelling->parts & IN_FLIGHT)
        store_set_setting(store, "in_flight", "yes");
    if (modelling->parts & SHARING)
        store_set_setting(store, "false_sharing", "yes");
    g_autofree char *guesses = geometry_text(
        geometry, modelling->guessed & modelling->settings & ~geometry->overridden, ",");
    if (*guesses)
        store_add_finding(store, "geometry-guessed", SEVERITY_WARNING,
                          "This machine does not tell all its sizes, so the model takes typical "
                          "ones: %s. Give the real ones with --model or --cpu.",
                          guesses);
}

static const char *why_unavailable(const struct ledger_model *model, const struct term *term)
{
    uint32_t lacking = term->parts & ~model->parts & ON_REQUEST;
    return lacking & IN_FLIGHT ? "needs --in-flight" : lacking ? "needs --false-sharing" : NULL;
}

void modelling_declare(const struct modelling *modelling, const struct request *request,
                       struct store *store, GArray *outlets[FEED_COUNT])
{
    bool models_tlbs = modelling->models[TLBS].kind && !(modelling->parts & LEDGER_MODEL_FAULTS);
    if (models_tlbs || modelling->models[CACHES].kind || modelling->models[BRANCHES].kind)
        store_model(modelling, store);
    for (const struct term *term = terms; term->quantity; term++) {
        if (!request_wants(request, term->quantity))
            continue;
        const struct ledger_model *model = &modelling->models[term->kind];
        g_autofree char *description = describe(modelling, model);
        const char *reason = why_unavailable(model, term);
        struct provenance provenance = { reason ? ORIGIN_UNAVAILABLE : ORIGIN_MODELLED,
                                         reason ?: description };
        struct outlet outlet = { term->counter,
                                 store_quantity(store, term->quantity, &provenance) };
        /* Without a third level, the second is the last. */
        if (g_str_has_prefix(term->quantity, "llc.") && !model->third.sets)
            outlet.counter -= LEDGER_THIRD_MISSES - LEDGER_SECOND_MISSES;
        if (!reason)
            g_array_append_val(outlets[term->feed], outlet);
    }
}
