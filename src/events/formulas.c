#include "events/formulas.h"

#include "events/sysfs.h"

#define ARM_COMMON_CODES UINT64_C(0x403f)

enum {
    MAX_DEPTH = 12,
    MAX_FORMULAS = 4096,
};

static const char *const files[] = {
    [VENDOR_UNKNOWN] = "events/quantities/generic.ini",
    [VENDOR_INTEL] = "events/quantities/intel.ini",
    [VENDOR_AMD] = "events/quantities/amd.ini",
    [VENDOR_ARM] = "events/quantities/arm.ini",
};

GPtrArray *vendor_formulas(struct catalogue *catalogue, enum core_vendor vendor)
{
    return data_sections(catalogue, files[vendor], "quantities", NULL);
}

const struct ini_section *const *core_formulas(const struct core *core)
{
    return core_sections(core, files[core->vendor], "quantities");
}

static const struct ini_section *defining_section(const struct core *core, const char *quantity)
{
    const struct ini_section *const *section = core_formulas(core);
    while (*section && !section_value(*section, quantity))
        section++;
    return *section;
}

const char *formula_detail(const struct core *core, const char *quantity, const char *word)
{
    const struct ini_section *section = defining_section(core, quantity);
    g_autofree char *key = g_strconcat(quantity, " ", word, NULL);
    return section ? section_value(section, key) : NULL;
}

struct draft draft_create(const struct core *core, const struct event *given, unsigned given_count)
{
    return (struct draft){ core, given, given_count,
                           g_array_new(false, false, sizeof(struct wanted_event)),
                           g_ptr_array_new() };
}

void release_draft(struct draft *draft)
{
    g_array_unref(draft->wanted);
    g_ptr_array_unref(draft->nodes);
    release_names(&draft->notes);
}

/* Quantities are of user mode, so a count of that alone is best, and one without it will not do. */
int draft_find_given(const struct draft *draft, const struct event *event)
{
    int best = -1;
    for (unsigned i = 0; i < draft->given_count; i++) {
        const struct event *given = &draft->given[i];
        if (event_same(given, event) && !given->exclude_user &&
            (best < 0 || (given->exclude_kernel && !draft->given[best].exclude_kernel)))
            best = i;
    }
    return best;
}

/* An Arm core says which common events it implements, and counts 0 for the others. */
static bool is_implemented(const struct event *event)
{
    const struct core *core = event->core;
    if (!core || core->vendor != VENDOR_ARM || !core->processor->is_host || !event->is_listed ||
        (event->code & ~ARM_COMMON_CODES))
        return true;
    return sysfs_pmu_lists(core->pmu, event->name) || !sysfs_pmu_lists(core->pmu, "cpu_cycles");
}

// NOLINTBEGIN(misc-no-recursion)

static bool add_event(struct draft *draft, struct expression *node, unsigned set)
{
    struct catalogue *catalogue = catalogue_of(draft->core);
    struct event *event = catalogue_recall(catalogue, &state_of(draft->core)->table, node->name);
    if (!event) {
        event = catalogue_allocate(catalogue, sizeof(*event));
        /* A preset is a formula itself, and could lead back here. */
        g_autoptr(error_value) error = strcasestr(node->name, "PAPI_")
                                           ? error_create(NULL, "%s is no event", node->name)
                                           : event_parse(draft->core, node->name, event);
        if (error) {
            draft->reason = catalogue_format(catalogue, "its formula is faulty: %s", error->cause);
            return false;
        }
        catalogue_remember(catalogue, &state_of(draft->core)->table, node->name, event);
    }
    if (draft->given && draft_find_given(draft, event) < 0)
        return false;
    if (!draft->given && !is_implemented(event)) {
        draft->reason = catalogue_format(catalogue, "this machine's PMU lacks %s", event->name);
        return false;
    }
    struct wanted_event wanted = { *event, set };
    g_array_append_val(draft->wanted, wanted);
    g_ptr_array_add(draft->nodes, node);
    return true;
}

static struct expression *resolve(struct draft *draft, struct expression *node, unsigned set)
{
    if (node->kind == EXPRESSION_EVENT)
        return add_event(draft, node, set) ? node : NULL;
    if (node->kind == EXPRESSION_QUANTITY && same_name(node->name, "width")) {
        node->kind = EXPRESSION_NUMBER;
        node->number = draft->core->width;
        node->name = catalogue_format(catalogue_of(draft->core), "%u", draft->core->width);
    } else if (node->kind == EXPRESSION_QUANTITY) {
        return draft_quantity(draft, node->name);
    } else if (node->kind == EXPRESSION_OPERATION) {
        if (!(node->left = resolve(draft, node->left, set)) ||
            !(node->right = resolve(draft, node->right, set)))
            return NULL;
    }
    return node;
}

struct expression *draft_formula(struct draft *draft, const char *formula)
{
    if ((draft->reason = formula_refusal(formula)))
        return NULL;
    g_auto(GStrv) alternatives = g_strsplit(formula, "|", 0);
    guint leaves = draft->wanted->len, notes = names_count(draft->notes);
    for (char **text = alternatives; *text && (draft->given || text == alternatives); text++) {
        struct expression *expression;
        struct error *error = expression_parse(catalogue_of(draft->core), *text, &expression);
        if (error)
            g_error("%s", error->cause); /* tests read our formulas, and users' have been checked */
        if ((expression = resolve(draft, expression, draft->sets++)))
            return expression;
        g_array_set_size(draft->wanted, leaves);
        g_ptr_array_set_size(draft->nodes, leaves);
        if (draft->notes.array)
            g_array_set_size(draft->notes.array, notes);
    }
    return NULL;
}

struct expression *draft_quantity(struct draft *draft, const char *quantity)
{
    const struct core *core = draft->core;
    const struct ini_section *section = defining_section(core, quantity);
    if (!section || draft->depth == MAX_DEPTH || draft->sets > MAX_FORMULAS) {
        draft->reason = section ? "its formula refers to itself"
                        : core_is_known(core)
                            ? NO_EVENT
                            : "the CPU is not in the catalogue, and no generic event counts it";
        return NULL;
    }
    const char *shared = core->has_smt ? formula_detail(core, quantity, "smt") : NULL;
    draft->depth++;
    struct expression *expression = shared ? draft_formula(draft, shared) : NULL;
    if (!expression)
        expression = draft_formula(draft, section_value(section, quantity));
    draft->depth--;
    const char *note = expression ? formula_detail(core, quantity, "note") : NULL;
    if (note)
        names_add_once(&draft->notes, note);
    return expression;
}

// NOLINTEND(misc-no-recursion)
