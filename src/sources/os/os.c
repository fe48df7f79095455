#include "sources/os/os.h"

#include "base/clock.h"
#include "store/lifecycle.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif

void os_store_total(struct store *store, const char *name, int64_t value, const char *caveat)
{
    struct provenance provenance = { ORIGIN_OS, caveat };
    /* Where a source has given it values, those keep their provenance. */
    uint32_t quantity =
        store_find_quantity(store, name) ?: store_quantity(store, name, &provenance);
    store_set_total(store, quantity, value, &provenance);
}

int64_t os_cpu_nanoseconds(const struct outcome *outcome)
{
    return timeval_ns(outcome->usage.ru_utime) + timeval_ns(outcome->usage.ru_stime);
}

void os_store_outcome(struct store *store, const struct outcome *outcome, const char *caveat)
{
    const struct rusage *usage = &outcome->usage;
    const struct {
        const char *name;
        int64_t value;
    } totals[] = {
        { "time.wall", outcome->wall_ns },
        { "time.cpu", os_cpu_nanoseconds(outcome) },
        { "time.user", timeval_ns(usage->ru_utime) },
        { "time.system", timeval_ns(usage->ru_stime) },
        { "faults.minor", usage->ru_minflt },
        { "faults.major", usage->ru_majflt },
        { "switches", usage->ru_nvcsw + usage->ru_nivcsw },
        { "switches.involuntary", usage->ru_nivcsw },
        { "memory.peak", usage->ru_maxrss * 1024 },
    };
    static const struct provenance unknown = {
        ORIGIN_UNAVAILABLE, "the kernel gives this only for a program that assay starts"
    };
    static const struct provenance gone = {
        ORIGIN_UNAVAILABLE, "the process ended, and its parent took the kernel's figures"
    };
    enum {
        KNOWN_IF_ATTACHED = 6
    };
    /* The list begins with what is known most often. */
    size_t known = outcome->lacks_usage   ? 1
                   : outcome->is_attached ? KNOWN_IF_ATTACHED
                                          : G_N_ELEMENTS(totals);
    for (size_t i = 0; i < G_N_ELEMENTS(totals); i++) {
        /* Where the engine has counted the program's faults, the kernel's sum only adds its own. */
        if (caveat && g_str_has_prefix(totals[i].name, "faults.") &&
            store_has_quantity(store, totals[i].name))
            continue;
        if (i < known)
            os_store_total(store, totals[i].name, totals[i].value, caveat);
        else if (!store_has_quantity(store, totals[i].name))
            store_quantity(
                store, totals[i].name,
                outcome->is_attached && outcome->pid && i < KNOWN_IF_ATTACHED ? &gone : &unknown);
    }
    if (outcome->may_miss_threads)
        store_add_finding(store, "threads-may-be-missed", SEVERITY_WARNING,
                          "The process kept starting threads while assay attached, and some of "
                          "those may have no counts or samples. Measure again, or let assay start "
                          "the program.");
}

/* Not from /proc/cpuinfo, which takes milliseconds on a large machine. */
char *os_processor_name(void)
{
    unsigned words[13] = { 0 };
#ifdef __x86_64__
    for (size_t part = 0; part < 3; part++) {
        unsigned *word = &words[part * 4];
        __cpuid(0x80000002 + part, word[0], word[1], word[2], word[3]);
    }
#endif
    return g_strstrip(g_strdup((const char *)words));
}

static struct error *check(const struct request *request)
{
    if (request->whole_system)
        return error_create("leave out -a", "the kernel's figures are read for one program only");
    if (request->cpu || request_measures_part(request))
        return error_create("leave out --cpu, --process and --skip-process",
                            "the kernel accounts only for the whole run, on the real CPU");
    return NULL;
}

static struct error *run(const struct request *request, struct store *store, struct outcome *ret)
{
    struct launch launch;
    TRY(request_hold(request, &launch));
    TRY(launch_release(&launch));
    intervals_follow(request->intervals, &launch, NULL, NULL);
    TRY(launch_wait(&launch, ret));
    g_autofree char *name = g_path_get_basename(request->program.path);
    store_add_process(
        store, &(struct process){ .pid = ret->pid,
                                  .name = name,
                                  .command = request->command,
                                  .state = ret->is_attached ? PROCESS_UNKNOWN : PROCESS_ENDED,
                                  .wait_status = ret->wait_status });
    return NULL;
}

const struct source os_source = { .name = "os", .can_attach = true, .check = check, .run = run };
