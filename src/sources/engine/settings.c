#include "sources/engine/settings.h"

#include <stdlib.h>

#include "base/containers.h"
#include "base/libexec.h"
#include "base/suggest.h"
#include "sources/engine/cpuid_rules.h"
#include "sources/engine/repeatable.h"
#include "sources/engine/values.h"

#define REPEATABLE_CPU "x86-64-v3"

static struct error *find_engine(char path[LEDGER_PATH_SIZE])
{
    g_autofree char *engine = NULL;
    TRY(libexec_find("assay-engine", &engine));
    g_strlcpy(path, engine, LEDGER_PATH_SIZE);
    return NULL;
}

static struct error *read_switches(uint32_t *options)
{
    static const char *const names[] = { "plain-returns", "high-code", "audit", "far-code", NULL };
    static const uint32_t bits[] = { LEDGER_PLAIN_RETURNS, LEDGER_HIGH_CODE, LEDGER_AUDIT,
                                     LEDGER_FAR_CODE };
    g_auto(GStrv) words = g_strsplit_set(g_getenv("ASSAY_ENGINE") ?: "", ", ", 0);
    for (char **word = words; *word; word++) {
        unsigned index;
        if (!**word)
            continue;
        TRY(choice_find("ASSAY_ENGINE switch", *word, names, &index));
        *options |= bits[index];
    }
    return NULL;
}

static struct error *present_cpu(const struct request *request, struct store *store,
                                 struct ledger_settings *settings)
{
    SCOPED(cpu) struct cpu *cpu = NULL;
    TRY(cpu_find(request->cpu ?: REPEATABLE_CPU, &cpu));
    if (!cpu->is_x86 && request->repeatable)
        return error_create("choose an x86 CPU, or leave out --repeatable",
                            "--repeatable cannot present %s to an x86 program", cpu->name);
    g_autofree char *missing = cpuid_missing_features(cpu);
    if (missing && request->repeatable)
        return error_create("choose a CPU that this machine can stand in for, such as "
                            "--cpu x86-64-v2",
                            "--repeatable cannot present %s: this machine lacks %s", cpu->name,
                            missing);
    if (request->repeatable)
        cpuid_rules_replace(cpu, settings);
    else if (cpu->is_x86)
        cpuid_rules_hide(cpu, settings);
    if (!store)
        return NULL;
    store_set_setting(store, "cpu", cpu->name);
    if (request->repeatable) {
        g_autofree char *id =
            g_strdup_printf("%s-%u-%X-%X", cpu->vendor, cpu->family, cpu->model, cpu->stepping);
        store_set_setting(store, "cpu_id", id);
    }
    if (missing)
        store_add_finding(store, "cpu-features-missing", SEVERITY_WARNING,
                          "This machine lacks features that %s has (%s), so the program may have "
                          "chosen other code than it would there.",
                          cpu->name, missing);
    return NULL;
}

/* Any name may turn out to be a region's, unless it is longer than those can be. */
static struct error *list_only_names(const struct request *request, char *names)
{
    size_t used = 0;
    FOR_EACH_NAME (name, request->only) {
        size_t size = strlen(name) + 1;
        if (size > LEDGER_REGION_NAME_SIZE)
            continue;
        if (used + size >= LEDGER_ONLY_NAMES_SIZE)
            return error_create("name fewer functions and regions",
                                "the names of --only take over %d bytes", LEDGER_ONLY_NAMES_SIZE);
        memcpy(names + used, name, size);
        used += size;
    }
    return NULL;
}

static struct error *follow_calls(const struct request *request, struct ledger_settings *settings)
{
    if (!request_wants(request, "calls.tail"))
        return NULL;
    bool has_model = false;
    for (size_t kind = 0; kind < LEDGER_MODEL_KINDS; kind++)
        has_model |= settings->models[kind].kind != 0;
    if (has_model || request->interval_ns)
        return error_create("measure them in two runs",
                            "the engine cannot follow calls together with %s",
                            has_model ? "a model" : "intervals");
    settings->options |= LEDGER_CALLS | (request->call_paths ? LEDGER_CALL_PATHS : 0);
    return NULL;
}

struct error *settings_make(const struct request *request, struct store *store,
                            struct modelling *modelling, struct ledger_settings *ret)
{
    *ret = (struct ledger_settings){ .options = values_options(request), .command_pid = getpid() };
    TRY(find_engine(ret->engine_path));
    TRY(read_switches(&ret->options));
    if (*request->only)
        ret->options |= LEDGER_SCOPED;
    TRY(list_only_names(request, ret->only_names));
    if (request->cpu || request->repeatable)
        TRY(present_cpu(request, store, ret));
    TRY(modelling_choose(request, modelling));
    memcpy(ret->models, modelling->models, sizeof(ret->models));
    TRY(follow_calls(request, ret));
    if (request->repeatable) {
        TRY(repeatable_check(request));
        ret->options |= LEDGER_REPEATABLE;
        if (store)
            repeatable_store_settings(request, store);
    }
    return NULL;
}
