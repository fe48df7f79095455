#include "sources/engine/findings.h"

#include <inttypes.h>

#define TEXT_OF(field) g_strndup(field, sizeof(field))

struct error *findings_engine_failure(const struct ledger *ledger)
{
    const struct ledger_failure *failure = &ledger->header->failure;
    if (!failure->claimed)
        return NULL;
    if (!failure->written)
        return error_create(NULL, "the engine gave up, and was killed before it could say why");
    g_autofree char *module = TEXT_OF(failure->module), *cause = TEXT_OF(failure->cause);
    g_autofree char *remedy = TEXT_OF(failure->remedy);
    g_autoptr(GString) text = g_string_new("the engine cannot go on");
    if (failure->process)
        g_string_append(text, " in a child process");
    if (*module)
        g_string_append_printf(text, " at offset %#" PRIx64 " of %s", failure->file_offset, module);
    else if (failure->address)
        g_string_append_printf(text, " at address %#" PRIx64, failure->address);
    g_string_append_printf(text, ": %s", cause);
    if (failure->error_number)
        g_string_append_printf(text, ": %s", g_strerror(failure->error_number));
    return error_create(*remedy ? remedy : NULL, "%s", text->str);
}

static void report_remarks(const struct engine_run *run, const struct sightings *sightings)
{
    static const struct {
        const char *id, *what, *consequence;
        enum severity severity;
        uint32_t options; /* without which it does not matter */
    } texts[REMARK_COUNT] = {
        [REMARK_UNCLASSIFIED] = { "unclassified-instructions",
                                  "Instructions that the decoder does not know",
                                  "They are in the instruction count, but their loads, stores and "
                                  "floating-point operations are not counted",
                                  SEVERITY_WARNING },
        [REMARK_X87] = { "denormals-unwatched-x87", "x87 floating-point instructions",
                         "Their operations are counted, but their denormal operands are not "
                         "watched",
                         SEVERITY_NOTE, LEDGER_WATCH_FP },
        [REMARK_SUPPRESSED] = { "denormals-unwatched-suppressed",
                                "Instructions that suppress exceptions (SAE or embedded rounding)",
                                "Their denormal operands and flushes to zero cannot be seen",
                                SEVERITY_NOTE, LEDGER_WATCH_FP },
    };
    for (enum remark remark = 0; remark < REMARK_COUNT; remark++) {
        const struct sighting *seen = &sightings->remarks[remark];
        if (seen->executions && (run->options & texts[remark].options) == texts[remark].options)
            store_add_finding(run->store, texts[remark].id, texts[remark].severity,
                              "%s ran %" PRIu64 " time%s, for example in %s. %s.",
                              texts[remark].what, seen->executions,
                              seen->executions == 1 ? "" : "s", seen->first_place,
                              texts[remark].consequence);
    }
}

static void qualify_denormals(const struct engine_run *run, const struct sightings *sightings)
{
    if (!request_wants(run->request, "fp.denormals"))
        return;
    struct provenance provenance = { ORIGIN_EXACT };
    if (run->ledger->header->observations & LEDGER_SAW_DAZ) {
        store_add_finding(run->store, "denormals-hidden", SEVERITY_WARNING,
                          "The program ran in denormals-are-zero mode, which treats denormal "
                          "operands as zero without raising a flag, so they cannot be counted. "
                          "-ffast-math and -Ofast turn it on at link time.");
        provenance.note = "a lower bound: denormals-are-zero mode was on for part of the run";
        if (!sightings->saw_denormals)
            provenance = (struct provenance){ ORIGIN_UNAVAILABLE,
                                              "denormals-are-zero mode was on, which hides them; "
                                              "run without it to count them" };
    } else if (sightings->remarks[REMARK_X87].executions ||
               sightings->remarks[REMARK_SUPPRESSED].executions) {
        provenance.note = "leaves out x87 and exception-suppressing instructions";
    }
    store_quantity(run->store, "fp.denormals", &provenance);
}

static void report_what_can_vary(const struct engine_run *run)
{
    static const struct {
        enum ledger_observation observation;
        const char *text;
    } inputs[] = {
        { LEDGER_SAW_CLOCK, "the clock" },
        { LEDGER_SAW_PID, "its process ID" },
        { LEDGER_SAW_DIRECTORY, "its directory" },
        { LEDGER_SAW_SYSTEM_STATE, "the system's state (/proc, /sys and the like)" },
    };
    g_autoptr(GString) read = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(inputs); i++)
        if (run->ledger->header->observations & inputs[i].observation)
            g_string_append_printf(read, "%s%s", read->len ? ", " : "", inputs[i].text);
    if (read->len)
        store_add_finding(run->store, "repeatable-inputs", SEVERITY_NOTE,
                          "The program read what --repeatable does not fix: %s. The counts vary "
                          "only if its work depends on that.",
                          read->str);
    /* An exec starts a new thread, but not a second one. */
    uint32_t execs = 0;
    for (uint32_t serial = 0; serial < run->census.image_count; serial++)
        execs += census_is_root(&run->census.images[serial]);
    if (run->census.process_count > 1 || run->ledger->header->thread_count > execs)
        store_add_finding(run->store, "repeatable-timing", SEVERITY_NOTE,
                          "Several threads or processes ran. --repeatable does not fix thread "
                          "timing, so counts can vary where they wait for each other.");
}

void findings_store(const struct engine_run *run, const struct sightings *sightings)
{
    report_remarks(run, sightings);
    qualify_denormals(run, sightings);
    if (run->options & LEDGER_REPEATABLE)
        report_what_can_vary(run);
}
