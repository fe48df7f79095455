#include "sources/launch/launch.h"

#include "base/clock.h"
#include "base/scoped.h"
#include "procfs/family.h"
#include "sources/launch/program.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>

enum {
    DESCRIPTORS_NEEDED = 24,
    THREAD_STACK_SIZE = 2 << 20,
};

/* Signals belong to the process, so this does too. */
static struct {
    sigset_t original_mask;
    struct sigaction original_child_action;
    struct rlimit original_files; /* assay raises its own limit */
    int descriptor;
    bool has_launched;
    int stop; /* the last signal that asked assay to stop */
} signals = { .descriptor = -1 };

static struct launch_limits limits = { .duration_ns = -1 };

static struct {
    void (*notify)(void *context, struct launch *launch);
    void *context;
} listener;

static const int stopping_signals[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };
static const int other_forwarded_signals[] = { SIGUSR1, SIGUSR2, SIGALRM };

void launch_prepare(void)
{
    /* A closed standard stream stays closed for the program, but none of our files may take its
     * number: a message would be written into the result. */
    for (int stream = 0; stream <= STDERR_FILENO; stream++) {
        if (fcntl(stream, F_GETFD) < 0)
            open("/dev/null", O_RDWR | O_CLOEXEC);
    }

    getrlimit(RLIMIT_NOFILE, &signals.original_files);
    rlim_t most = signals.original_files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){ most, most });

    /* The default is `ulimit -s`, which numerical programs set to more than can be mapped. */
    pthread_attr_t threads;
    pthread_attr_init(&threads);
    pthread_attr_setstacksize(&threads, THREAD_STACK_SIZE);
    pthread_setattr_default_np(&threads);

    sigset_t taken;
    sigemptyset(&taken);
    sigaddset(&taken, SIGCHLD);
    for (size_t i = 0; i < G_N_ELEMENTS(stopping_signals); i++)
        sigaddset(&taken, stopping_signals[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(other_forwarded_signals); i++)
        sigaddset(&taken, other_forwarded_signals[i]);
    signals.descriptor = signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK);

    /* These two become errors of the write that raised them. */
    sigaddset(&taken, SIGPIPE);
    sigaddset(&taken, SIGXFSZ);
    sigprocmask(SIG_BLOCK, &taken, &signals.original_mask);
    /* With SIGCHLD ignored there would be no exit status to wait for. */
    sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL },
              &signals.original_child_action);
}

/* Those that assay was started with blocked stay so. */
static void mask_stopping_signals(int how)
{
    sigset_t stopping;
    sigemptyset(&stopping);
    for (size_t i = 0; i < G_N_ELEMENTS(stopping_signals); i++) {
        if (!sigismember(&signals.original_mask, stopping_signals[i]))
            sigaddset(&stopping, stopping_signals[i]);
    }
    sigprocmask(how, &stopping, NULL);
}

void launch_finish(void)
{
    for (struct signalfd_siginfo late; read(signals.descriptor, &late, sizeof(late)) > 0;)
        continue;
    mask_stopping_signals(SIG_UNBLOCK);
}

static bool asks_to_stop(int number)
{
    struct sigaction action;
    if (!sigaction(number, NULL, &action) && action.sa_handler == SIG_IGN)
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(stopping_signals); i++) {
        if (stopping_signals[i] == number)
            return true;
    }
    return false;
}

int launch_stop_signal(void)
{
    sigset_t pending;
    sigpending(&pending);
    for (size_t i = 0; i < G_N_ELEMENTS(stopping_signals); i++) {
        if (sigismember(&pending, stopping_signals[i]) && asks_to_stop(stopping_signals[i]))
            return stopping_signals[i];
    }
    return signals.stop;
}

static struct error *check_start(void)
{
    /* Until something has run there is nothing to save, so a signal may simply end assay. */
    if (!signals.has_launched && launch_stop_signal()) {
        mask_stopping_signals(SIG_UNBLOCK);
        mask_stopping_signals(SIG_BLOCK);
    }
    signals.has_launched = true;
    if (signals.descriptor >= 0 &&
        (rlim_t)signals.descriptor + DESCRIPTORS_NEEDED <= signals.original_files.rlim_max)
        return NULL;
    return error_from_errno(EMFILE, NULL, "cannot measure with fewer than %d free descriptors",
                            DESCRIPTORS_NEEDED);
}

void launch_set_limits(const struct launch_limits *new_limits)
{
    limits = *new_limits;
}

void launch_notify_next(void (*notify)(void *context, struct launch *launch), void *context)
{
    listener.notify = notify;
    listener.context = context;
}

static void announce(struct launch *launch)
{
    if (listener.notify)
        listener.notify(listener.context, launch);
    listener.notify = NULL;
}

__attribute__((noreturn)) static void become_program(const struct launch_spec *spec, int channel)
{
    char go;
    if (read(channel, &go, 1) != 1)
        _exit(0);
    int number = spec->before_exec ? spec->before_exec(spec->context) : 0;
    if (!number) {
        setrlimit(RLIMIT_NOFILE, &signals.original_files);
        sigaction(SIGCHLD, &signals.original_child_action, NULL);
        sigprocmask(SIG_SETMASK, &signals.original_mask, NULL);
        execve(spec->path, (char *const *)spec->arguments,
               spec->environment ? (char *const *)spec->environment : environ);
        number = errno;
    }
    send(channel, &number, sizeof(number), MSG_NOSIGNAL);
    _exit(1);
}

static struct error *cannot_create_process(int number)
{
    return error_from_errno(number, "check the limits that 'ulimit -a' shows",
                            "cannot create a process");
}

/* fork, not vfork: the kernel would count all of our memory in the program's peak. */
struct error *launch_hold(const struct launch_spec *spec, struct launch *ret)
{
    int ends[2];
    TRY(check_start());
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
        return cannot_create_process(errno);
    SCOPED(descriptor) int far_end = ends[1];
    pid_t pid = fork();
    if (pid == 0) {
        close(ends[0]);
        become_program(spec, far_end);
    }
    if (pid < 0) {
        struct error *error = cannot_create_process(errno);
        close(ends[0]);
        return error;
    }
    *ret = (struct launch){ .pid = pid, .path = spec->path, .channel = ends[0] };
    /* A key that was pressed before the fork has not reached it. One pressed since is pending
     * there, and does not become two. */
    int early = launch_stop_signal();
    if (early)
        kill(pid, early);
    if (CPU_COUNT(&limits.cpus) && sched_setaffinity(pid, sizeof(limits.cpus), &limits.cpus)) {
        struct error *error = error_from_errno(errno, "'taskset -p $$' shows the CPUs allowed here",
                                               "cannot pin the program");
        launch_cancel(ret);
        return error;
    }
    announce(ret);
    return NULL;
}

struct error *launch_attach(pid_t pid, struct launch *ret)
{
    TRY(check_start());
    int ending = pid ? (int)syscall(SYS_pidfd_open, pid, 0) : -1;
    if (pid && ending < 0 && (errno == ENOSYS || errno == EPERM))
        return error_from_errno(errno, "that needs Linux 5.3, and no seccomp filter on pidfd_open",
                                "cannot attach to process %d", pid);
    if (pid && ending < 0)
        return error_from_errno(errno, "give the id of a running process, not of a thread",
                                "cannot attach to process %d", pid);
    *ret = (struct launch){ .pid = pid, .channel = ending, .is_attached = true };
    announce(ret);
    return NULL;
}

void launch_cancel(struct launch *launch)
{
    if (launch->is_attached) {
        release_descriptor(&launch->channel);
        g_clear_pointer(&launch->earlier_usage, family_usage_destroy);
        return;
    }
    shutdown(launch->channel, SHUT_RDWR);
    close(launch->channel);
    waitpid(launch->pid, NULL, 0);
}

struct error *launch_release(struct launch *launch)
{
    int number = 0;
    launch->started_ns = monotonic_ns();
    if (launch->is_attached) {
        launch->earlier_usage = family_usage_read(launch->pid);
        return NULL;
    }
    send(launch->channel, "", 1, MSG_NOSIGNAL);
    if (TEMP_FAILURE_RETRY(read(launch->channel, &number, sizeof(number))) == sizeof(number)) {
        launch_cancel(launch);
        return program_exec_error(launch->path, number);
    }
    close(launch->channel);
    return NULL;
}

struct error *launch_start(const struct launch_spec *spec, struct launch *ret)
{
    TRY(launch_hold(spec, ret));
    return launch_release(ret);
}

/* The terminal's keys signal the whole foreground group, and so does kill(0, ...). */
static bool reached_program(const struct launch *launch, const struct signalfd_siginfo *signal)
{
    bool is_key = signal->ssi_code == SI_KERNEL &&
                  (signal->ssi_signo == SIGINT || signal->ssi_signo == SIGQUIT);
    return (is_key && getpgid(launch->pid) == getpgrp()) || (pid_t)signal->ssi_pid == launch->pid;
}

static void forward_signals(struct launch *launch)
{
    for (struct signalfd_siginfo signal; read(signals.descriptor, &signal, sizeof(signal)) > 0;) {
        int number = (int)signal.ssi_signo;
        if (number == SIGCHLD)
            continue;
        if (asks_to_stop(number) && (pid_t)signal.ssi_pid != launch->pid)
            signals.stop = launch->interruption = number;
        if (!launch->is_attached && !reached_program(launch, &signal))
            kill(launch->pid, number);
    }
}

/* A process that we trace reports its stops too. */
static bool has_ended(const struct launch *launch)
{
    if (launch->is_attached)
        return launch->interruption || launch->has_expired ||
               poll(&(struct pollfd){ launch->channel, POLLIN }, 1, 0) > 0;
    siginfo_t child = { 0 };
    return waitid(P_PID, launch->pid, &child, WEXITED | WNOHANG | WNOWAIT) ||
           (child.si_pid && child.si_code != CLD_TRAPPED);
}

/* Returns the time that is left, which is unbounded once there is nothing more to enforce. */
static int64_t enforce_duration(struct launch *launch)
{
    if (limits.duration_ns < 0 || launch->has_expired)
        return INT64_MAX;
    int64_t left = launch->started_ns + limits.duration_ns - monotonic_ns();
    launch->has_expired = left <= 0;
    if (launch->has_expired && !launch->is_attached)
        kill(launch->pid, SIGTERM);
    return MAX(left, 0);
}

/* Returns the time until the next tick. Those that were missed are dropped. */
static int64_t tick_if_due(struct launch_ticker *ticker)
{
    int64_t now = monotonic_ns();
    if (!ticker->tick)
        return INT64_MAX;
    if (now >= ticker->due_ns) {
        ticker->tick(ticker->context, now, false);
        now = monotonic_ns();
        ticker->due_ns += ((now - ticker->due_ns) / ticker->period_ns + 1) * ticker->period_ns;
    }
    return ticker->due_ns - now;
}

bool launch_poll(struct launch *launch, int descriptor, int timeout_ms)
{
    return launch_poll_ns(launch, descriptor, (int64_t)timeout_ms * 1000000);
}

bool launch_poll_ns(struct launch *launch, int descriptor, int64_t timeout_ns)
{
    int64_t deadline = timeout_ns < 0 ? INT64_MAX : monotonic_ns() + timeout_ns;
    struct pollfd watched[] = { { signals.descriptor, POLLIN },
                                { descriptor, POLLIN },
                                { launch->is_attached ? launch->channel : -1, POLLIN } };
    for (;;) {
        forward_signals(launch);
        if (has_ended(launch))
            return true;
        int64_t until_tick = tick_if_due(&launch->ticker);
        int64_t left = deadline - monotonic_ns(), allowed = enforce_duration(launch);
        if (watched[1].revents || left <= 0)
            return false;
        left = MIN(MIN(left, allowed), until_tick);
        ppoll(watched, G_N_ELEMENTS(watched),
              &(struct timespec){ left / 1000000000, left % 1000000000 }, NULL);
    }
}

static void let_go(struct launch *launch, struct outcome *ret)
{
    ret->lacks_usage = !family_usage_since(launch->earlier_usage, &ret->usage);
    ret->interruption = 0; /* the usual way to end such a run */
    launch_cancel(launch);
}

struct error *launch_wait(struct launch *launch, struct outcome *ret)
{
    launch_poll(launch, -1, -1);
    *ret = (struct outcome){ .pid = launch->pid,
                             .interruption = launch->interruption,
                             .wall_ns = monotonic_ns() - launch->started_ns,
                             .ended_ns = monotonic_ns(),
                             .has_expired = launch->has_expired,
                             .is_attached = launch->is_attached,
                             .may_miss_threads = launch->may_miss_threads };
    if (launch->ticker.tick)
        launch->ticker.tick(launch->ticker.context, launch->started_ns + ret->wall_ns, true);
    if (launch->is_attached)
        let_go(launch, ret);
    else if (wait4(launch->pid, &ret->wait_status, 0, &ret->usage) < 0)
        return error_from_errno(errno, NULL, "cannot wait for the program");
    return NULL;
}
