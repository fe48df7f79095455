/* The values of RULE_FACTS: what is known of the processor, and of the event that a rule is about.
 */
#include "analysis/rules/evidence.h"

#include "analysis/invocation.h"
#include "analysis/rules/inquiry.h"
#include "base/text.h"

#include <inttypes.h>
#include <math.h>

#define ANY_THREAD_BIT (UINT64_C(1) << 21)

/* ---- The processor. On a hybrid, a fact holds if it does for any core. ---- */

static bool is_of_kind(const struct core *core, const char *word)
{
    static const char *const vendors[] = {
        [VENDOR_UNKNOWN] = "", [VENDOR_INTEL] = "intel", [VENDOR_AMD] = "amd", [VENDOR_ARM] = "arm"
    };
    g_autofree char *family = g_strdelimit(g_strdup(word), "_", '-');
    return g_str_equal(vendors[core->vendor], word) || core_is(core, family);
}

static double processor_fact(const struct processor *processor, enum fact fact,
                             const char *argument)
{
    if (fact == FACT_CPU_IS_KNOWN)
        return processor->is_known;
    unsigned most = 0;
    for (unsigned i = 0; i < processor->core_count; i++) {
        const struct core *core = processor->cores[i];
        unsigned value = fact == FACT_CPU_IS      ? is_of_kind(core, argument)
                         : fact == FACT_CPU_WIDTH ? core->width
                                                  : core->has_smt;
        most = MAX(most, value);
    }
    return fact == FACT_CPU_WIDTH && !most ? NAN : most;
}

/* ---- Events. ---- */

static bool applies(const struct erratum *erratum, const struct subject *subject)
{
    return (!erratum->needs_smt || subject->event->event.core->has_smt) &&
           (!g_str_equal(erratum->direction, "sampling") || subject->stored->provenance.samples);
}

/* Returns how many there are. `text` may be NULL. */
static unsigned list_errata(const struct subject *subject, GString *text)
{
    const struct named_event *named = subject->event;
    unsigned count = 0;
    if (named->refusal || !named->is_core)
        return 0;
    for (const struct erratum *const *at = named->event.errata; *at; at++) {
        const struct erratum *erratum = *at;
        if (!applies(erratum, subject))
            continue;
        int length = (int)strlen(erratum->effect) - g_str_has_suffix(erratum->effect, ".");
        if (text)
            g_string_append_printf(
                text, "%s%s: %.*s (%s%s; source: %s)", count ? ". " : "", erratum->id, length,
                erratum->effect, erratum->needs_smt ? "with SMT on; " : "",
                erratum->is_confirmed ? "confirmed" : "unconfirmed", erratum->source);
        count++;
    }
    return count;
}

static double running_percent(const struct event_count *event)
{
    enum origin origin = event->provenance.origin;
    return origin == ORIGIN_UNAVAILABLE ? NAN
           : origin == ORIGIN_SCALED    ? event->provenance.running_percent
                                        : 100;
}

/* A hybrid's rows each cover the time on their own type of core. */
static double running_on_all(const struct evidence *evidence, const struct named_event *named)
{
    double sum = NAN;
    for (unsigned i = 0; i < evidence->event_count; i++) {
        const struct named_event *other = evidence->events[i];
        bool is_sibling = *named->core_type && !evidence->is_system_wide && *other->core_type &&
                          other->core_type != named->core_type &&
                          other->privilege == named->privilege && named_events_alike(named, other);
        double percent = running_percent(&g_array_index(evidence->stored, struct event_count, i));
        if ((other == named || is_sibling) && !isnan(percent))
            sum = fmax(sum, 0) + percent;
    }
    return sum > 100 ? 100 : sum;
}

static bool has_odd_scope(const struct evidence *evidence, const struct named_event *named)
{
    for (unsigned i = 0; i < evidence->event_count; i++) {
        if (evidence->used[i] == named)
            return named->is_core && named->privilege != evidence->usual_privilege;
    }
    return false;
}

static bool gives_alone(const struct evidence *evidence, const struct named_event *named,
                        const char *quantity)
{
    const struct meaning *meaning = evidence_meaning(evidence, quantity);
    for (unsigned i = 0; meaning && i < meaning->part_count; i++) {
        if (meaning->parts[i].input_count == 1 &&
            evidence->events[*meaning->parts[i].inputs] == named)
            return true;
    }
    return false;
}

/* A preset is PAPI's own sum of events, whatever our catalogue would choose. */
static int fault_of(const struct named_event *named)
{
    return named->refusal && g_ascii_strncasecmp(named->spelling, "PAPI_", 5)
               ? named->refusal->number
               : 0;
}

static double event_fact(const struct evidence *evidence, const struct subject *subject,
                         enum fact fact, const char *argument)
{
    const struct named_event *named = subject->event;
    const struct provenance *provenance = &subject->stored->provenance;
    bool has_code = !named->refusal && named->is_core && named->event.has_code;
    switch (fact) {
    case FACT_EVENT_IS:
        return named_event_is(named, argument);
    case FACT_EVENT_GIVES:
        return gives_alone(evidence, named, argument);
    case FACT_EVENT_VALUE:
        return (double)subject->stored->value;
    case FACT_EVENT_RUNNING:
        return running_percent(subject->stored);
    case FACT_EVENT_RUNNING_ON_ALL:
        return running_on_all(evidence, named);
    case FACT_EVENT_SAMPLES:
        return provenance->origin == ORIGIN_SAMPLED ? (double)provenance->samples : NAN;
    case FACT_EVENT_CODE:
        return has_code ? (double)named->event.code : NAN;
    case FACT_EVENT_IS_CORE:
        return named->is_core;
    case FACT_EVENT_IS_TYPED:
        return g_str_has_prefix(named->core_type, "cpu_");
    case FACT_EVENT_IS_RAW:
        return named->is_raw;
    case FACT_EVENT_IS_LISTED:
        return !named->refusal && named->event.is_listed;
    case FACT_EVENT_IS_ELSEWHERE:
        return fault_of(named) == EVENT_ELSEWHERE;
    case FACT_EVENT_NEEDS_CPU:
        return !evidence->interpreter.processor->is_known &&
               (named->is_raw || fault_of(named) == EVENT_NEEDS_CPU);
    case FACT_EVENT_HAS_USER:
        return named->privilege != PRIVILEGE_KERNEL;
    case FACT_EVENT_HAS_KERNEL:
        /* Our own measurements ask the kernel for what only it can count. */
        return named->privilege != PRIVILEGE_USER || (!named->is_core && !evidence->is_imported);
    case FACT_EVENT_IS_ODD:
        return has_odd_scope(evidence, named);
    case FACT_EVENT_IS_ANY_THREAD:
        return has_code && named->event.core->vendor == VENDOR_INTEL &&
               named->event.code & ANY_THREAD_BIT;
    case FACT_EVENT_ERRATA_COUNT:
        return list_errata(subject, NULL);
    default:
        return NAN;
    }
}

double fact_number(const struct evidence *evidence, const struct subject *subject, enum fact fact,
                   const char *argument)
{
    if (fact_is_of_advice(fact))
        return evidence->inquiry ? inquiry_number(evidence->inquiry, subject->row, fact) : NAN;
    if (fact == FACT_IS_IMPORTED)
        return evidence->is_imported;
    if (fact >= FACT_CPU_IS && fact <= FACT_CPU_HAS_SMT)
        return processor_fact(evidence->interpreter.processor, fact, argument);
    return subject->event ? event_fact(evidence, subject, fact, argument) : NAN;
}

/* ---- Text. ---- */

/* "counter 2", if some general counters cannot count the event. */
static void list_counters(const struct event *event, GString *text)
{
    uint32_t all = (UINT32_C(1) << MIN(event->core->general_counters, 31)) - 1,
             own = event->counters & all;
    for (unsigned counter = 0; own != all && own >> counter; counter++) {
        if (own >> counter & 1)
            g_string_append_printf(text, "%s%u",
                                   text->len         ? ", "
                                   : own & (own - 1) ? "counters "
                                                     : "counter ",
                                   counter);
    }
}

/* "NAME on ivybridge, haswell; OTHER on skylake" */
static void list_other_meanings(const struct evidence *evidence, const struct event *event,
                                GString *text)
{
    enum {
        MAX_MEANINGS = 3,
        MAX_FAMILIES = 4
    };
    g_autoptr(GArray) others =
        events_with_code(evidence->interpreter.catalogue, event->core->vendor, event->code);
    SCOPED(names) struct names names = { 0 };
    for (guint i = 0; i < others->len; i++) {
        if (!g_str_equal(g_array_index(others, struct event, i).name, event->name))
            names_add_once(&names, g_array_index(others, struct event, i).name);
    }
    for (unsigned n = 0; n < MIN(names_count(names), MAX_MEANINGS); n++) {
        g_string_append_printf(text, "%s%s on", n ? "; " : "", names_of(names)[n]);
        for (guint i = 0, shown = 0; i < others->len && shown <= MAX_FAMILIES; i++) {
            const struct event *other = &g_array_index(others, struct event, i);
            if (!g_str_equal(other->name, names_of(names)[n]))
                continue;
            g_string_append_printf(text, "%s %s", shown ? "," : "",
                                   shown < MAX_FAMILIES ? other->core->name : "and more");
            shown++;
        }
    }
}

static void write_event_fact(const struct evidence *evidence, const struct subject *subject,
                             enum fact fact, GString *text)
{
    static const char *const scopes[] = { [PRIVILEGE_BOTH] = "user mode and the kernel",
                                          [PRIVILEGE_USER] = "only user mode",
                                          [PRIVILEGE_KERNEL] = "only the kernel" };
    const struct named_event *named = subject->event;
    const struct event *event = &named->event;
    const char *slash = strchr(named->spelling, '/');
    if (fact == FACT_EVENT_BARE && slash && strchr(named->bare, '=')) /* terms need their PMU */
        g_string_append_printf(text, "%.*s/%s/", (int)(slash - named->spelling), named->spelling,
                               named->bare);
    else if (fact == FACT_SUBJECT || fact == FACT_EVENT_BARE)
        g_string_append(text, fact == FACT_SUBJECT ? named->spelling : named->bare);
    else if (fact == FACT_EVENT_PROBLEM)
        g_string_append(text, fault_of(named) ? named->refusal->cause : subject->stored->provenance.note ?: "");
    else if (fact == FACT_EVENT_SCOPE)
        g_string_append(text, scopes[named->privilege]);
    else if (fact == FACT_EVENT_NAME)
        g_string_append(text, named->refusal ? named->bare : event->name);
    else if (named->refusal || !named->is_core)
        return;
    else if (fact == FACT_EVENT_DESCRIPTION)
        g_string_append(text, event->description ?: "");
    else if (fact == FACT_EVENT_COUNTERS && event->is_listed)
        list_counters(event, text);
    else if (fact == FACT_EVENT_ELSEWHERE && event->has_code)
        list_other_meanings(evidence, event, text);
    else if (fact == FACT_EVENT_ERRATA)
        list_errata(subject, text);
}

char *fact_text(const struct evidence *evidence, const struct subject *subject, enum fact fact)
{
    const char *const *command = result_run(evidence->summary->result, 1)->command;
    const struct processor *processor = evidence->interpreter.processor;
    if (fact_is_of_advice(fact))
        return evidence->inquiry ? inquiry_text(evidence->inquiry, subject->row, fact) : NULL;
    if (fact == FACT_PROGRAM)
        return *command ? invocation_text(evidence->summary->result) : g_strdup("PROGRAM");
    if (fact == FACT_FILE)
        return text_command((const char *[]){ evidence->file, NULL });
    if (fact == FACT_CPU)
        return processor->is_known ? g_strdup(processor->name) : NULL;
    if (fact == FACT_SUBJECT && subject->row) {
        SCOPED(description)
        struct description description =
            breakdown_describe(subject->rows, subject->row, DEMANGLE_NAME);
        return g_strdup(description.fields[0].text);
    }
    GString *text = g_string_new(NULL);
    if (subject->event)
        write_event_fact(evidence, subject, fact, text);
    if (g_str_has_suffix(text->str, "."))
        g_string_truncate(text, text->len - 1);
    return g_string_free(text, !text->len);
}
