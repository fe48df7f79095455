/* The engine as a source: settings, then the run, then the ledger into the store. */
#include <errno.h>
#include <fcntl.h>
#include <sys/wait.h>

#include "base/containers.h"
#include "sources/engine/findings.h"
#include "sources/engine/mailboxes.h"
#include "sources/engine/processes.h"
#include "sources/engine/repeatable.h"
#include "sources/engine/settings.h"

static struct error *check(const struct request *request)
{
    TRY(program_require_plain(&request->program));
    struct ledger_settings settings;
    struct modelling modelling;
    return settings_make(request, NULL, &modelling, &settings);
}

static int prepare_child(void *context)
{
    const struct engine_run *run = context;
    if (run->request->repeatable)
        repeatable_reset_signals();
    return fcntl(run->ledger->descriptor, F_SETFD, 0) == 0 ? 0 : errno;
}

static GStrv engine_environment(const struct request *request)
{
    GStrv environment = request->repeatable ? repeatable_environment(request) : g_get_environ();
    for (char **entry = environment; *entry; entry++) {
        g_autofree char *plain = *entry;
        *entry = g_strconcat((char[]){ LEDGER_ENVIRONMENT_PREFIX, '\0' }, plain, NULL);
    }
    return environment;
}

static struct error *start_engine(struct engine_run *run, const char *engine, struct launch *ret)
{
    const struct request *request = run->request;
    g_autofree char *descriptor = g_strdup_printf("%d", run->ledger->descriptor);
    g_autofree char *path =
        request->repeatable ? repeatable_program_path(request) : g_strdup(request->program.path);
    SCOPED(names) struct names arguments = { 0 };
    FOR_EACH_NAME (argument, ((const char *const[]){ engine, descriptor, "0", path, NULL }))
        names_add(&arguments, argument);
    FOR_EACH_NAME (argument, request->command)
        names_add(&arguments, argument);
    g_auto(GStrv) environment = engine_environment(request);
    return launch_start(&(struct launch_spec){ engine, names_of(arguments),
                                               (const char *const *)environment, prepare_child,
                                               run },
                        ret);
}

static struct error *run_program(struct engine_run *run, const char *engine)
{
    struct launch launch;
    TRY(start_engine(run, engine, &launch));
    intervals_follow(run->request->intervals, &launch, snapshots_take, run->snapshots);
    g_autoptr(error_value) error = NULL;
    if (run->only || run->data_files) {
        struct mail_service service = { run->ledger->header, run->only, run->data_files,
                                        launch.pid };
        error = mail_service_start(&service);
        if (!error) {
            /* Not reaped yet, so that the service cannot kill a new owner of the pid. */
            while (!launch_poll(&launch, -1, -1))
                continue;
            error = mail_service_stop(&service);
        }
    }
    TRY(launch_wait(&launch, &run->outcome));
    return g_steal_pointer(&error);
}

static struct error *store_run(struct engine_run *run)
{
    TRY(census_take(run->ledger, run->outcome.wait_status, &run->census));
    if (!run->census.processes[0].program && run->outcome.interruption)
        return error_create(NULL, "the run was interrupted before the program started");
    if (!run->census.processes[0].program)
        return error_create(NULL, "the engine ended with status %d before the program started",
                            exit_status_of(run->outcome.wait_status));
    g_autofree uint32_t *process_numbers = g_new0(uint32_t, run->census.process_count);
    TRY(processes_store(run, process_numbers));
    struct sightings sightings;
    struct error *error = values_store(run, process_numbers, &sightings);
    if (!error)
        findings_store(run, &sightings);
    sightings_clear(&sightings);
    return error || !run->only ? error : only_conclude(run->only, run->store);
}

static struct error *measure(const struct request *request, struct store *store,
                             struct outcome *ret)
{
    struct ledger_settings settings;
    struct modelling modelling;
    TRY(settings_make(request, store, &modelling, &settings));
    SCOPED(ledger) struct ledger *ledger = NULL;
    TRY(ledger_create(&settings, &ledger));
    SCOPED(only) struct only *only = *request->only ? only_create(request->only) : NULL;
    SCOPED(data_files)
    struct data_files *data_files =
        modelling.parts & LEDGER_MODEL_OBJECTS || settings.options & LEDGER_CALLS
            ? data_files_create(ledger, settings.options & LEDGER_CALLS)
            : NULL;
    SCOPED(snapshots)
    struct snapshots *snapshots = request->intervals ? snapshots_create(ledger) : NULL;
    struct engine_run run = {
        .request = request,
        .options = settings.options,
        .started_ns = g_get_real_time() * 1000,
        .only = only,
        .modelling = &modelling,
        .data_files = data_files,
        .snapshots = snapshots,
        .ledger = ledger,
        .store = store,
    };
    TRY(run_program(&run, settings.engine_path));
    TRY(findings_engine_failure(ledger));
    *ret = run.outcome;
    struct error *error = store_run(&run);
    census_clear(&run.census);
    return error;
}

const struct source engine_source = {
    .name = "engine",
    .os_caveat = "includes the engine's cost",
    .check = check,
    .run = measure,
};
