#include "sources/os/timed.h"

#include "sources/os/replay.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/wait.h>

struct timed_run {
    struct replay *input;
    struct launch launch;
    bool is_held;
};

static int redirect_streams(void *context)
{
    int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (nowhere < 0 || dup2(replay_descriptor(context), STDIN_FILENO) < 0 ||
        dup2(nowhere, STDOUT_FILENO) < 0 || dup2(nowhere, STDERR_FILENO) < 0)
        return errno;
    return 0;
}

struct error *timed_run_prepare(const struct request *request, struct timed_run **ret)
{
    SCOPED(timed_run) struct timed_run *run = g_new0(struct timed_run, 1);
    TRY(replay_create(&run->input));
    /* Forked now, while we are small: a process starts with its parent's memory as its peak. */
    struct launch_spec spec = { .path = request->program.path,
                                .arguments = request->command,
                                .before_exec = redirect_streams,
                                .context = run->input };
    TRY(launch_hold(&spec, &run->launch));
    run->is_held = true;
    TRY(replay_start(run->input));
    *ret = g_steal_pointer(&run);
    return NULL;
}

void timed_run_destroy(struct timed_run *run)
{
    if (!run)
        return;
    if (run->is_held)
        launch_cancel(&run->launch);
    replay_destroy(run->input);
    g_free(run);
}

static struct error *execute(struct timed_run *run, const struct outcome *measured,
                             struct outcome *ret)
{
    replay_stop(run->input);
    if (measured->interruption || WIFSIGNALED(measured->wait_status))
        return error_create(NULL, "the measured run was cut short");
    if (launch_stop_signal())
        return error_create(NULL, "assay was asked to stop before the native run");
    run->is_held = false;
    TRY(launch_release(&run->launch));
    TRY(launch_wait(&run->launch, ret));
    if (ret->interruption)
        return error_create(NULL, "the native run was interrupted");
    if (replay_failure(run->input))
        return error_create(NULL, "%s", replay_failure(run->input));
    if (ret->wait_status != measured->wait_status)
        return error_create(
            NULL, "the native run ended with status %d, and the measured one with %d",
            exit_status_of(ret->wait_status), exit_status_of(measured->wait_status));
    return NULL;
}

bool timed_run_execute(struct timed_run *run, const struct outcome *measured, struct store *store,
                       struct outcome *ret)
{
    g_autoptr(error_value) error = execute(run, measured, ret);
    if (error)
        store_add_finding(store, "not-timed", SEVERITY_WARNING,
                          "There is no native time for this program: %s.", error->cause);
    return !error;
}
