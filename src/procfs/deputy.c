#include "procfs/deputy.h"

#include "base/clock.h"
#include "base/scoped.h"

#include <glib.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>

enum {
    STACK_SIZE = 4 << 20
};

struct task {
    void (*work)(void *);
    void *argument;
};

/* The two share descriptors, so neither's end closes any: each watches the other's pidfd. */
struct side {
    int turn, ending;
};

struct deputy {
    pid_t pid;
    struct side ours, its;
    struct task task, last_task;
    int64_t cpu_ns;
    char *stack;
};

/* False if the other has ended instead. The two share errno too, which nothing here sets. */
static bool await_turn(struct side side, struct side other)
{
    struct pollfd watched[] = { { side.turn, POLLIN }, { other.ending, POLLIN } };
    while (poll(watched, G_N_ELEMENTS(watched), -1) < 0)
        continue;
    return watched[0].revents && read(side.turn, &(char){ 0 }, 1) == 1;
}

/* A socket tells the scheduler that the writer will sleep, so the other takes this CPU and not the
 * program's. */
static void pass_turn(struct side side)
{
    send(side.turn, "", 1, MSG_NOSIGNAL);
}

static int serve(void *argument)
{
    struct deputy *deputy = argument;
    /* So that what is meant for assay, by its group or its name, misses this. */
    setpgid(0, 0);
    prctl(PR_SET_NAME, "stops");
    while (await_turn(deputy->its, deputy->ours)) {
        deputy->task.work(deputy->task.argument);
        deputy->cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
        pass_turn(deputy->its);
    }
    deputy->last_task.work(deputy->last_task.argument);
    return 0;
}

struct deputy *deputy_create(void (*last_work)(void *), void *argument)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
        return NULL;
    struct deputy *deputy = g_new(struct deputy, 1);
    *deputy = (struct deputy){
        .ours = { ends[0], (int)syscall(SYS_pidfd_open, getpid(), 0) },
        .its = { ends[1], -1 },
        .last_task = { last_work, argument },
        .stack = g_malloc(STACK_SIZE),
    };
    if (deputy->ours.ending >= 0)
        deputy->pid = clone(serve, deputy->stack + STACK_SIZE, CLONE_VM | CLONE_FILES | CLONE_PIDFD,
                            deputy, &deputy->its.ending);
    if (deputy->pid <= 0)
        g_clear_pointer(&deputy, deputy_destroy);
    return deputy;
}

void deputy_destroy(struct deputy *deputy)
{
    if (!deputy)
        return;
    if (deputy->pid > 0) {
        kill(deputy->pid, SIGKILL);
        waitpid(deputy->pid, NULL, __WALL);
    }
    int descriptors[] = { deputy->ours.turn, deputy->ours.ending, deputy->its.turn,
                          deputy->its.ending };
    for (size_t i = 0; i < G_N_ELEMENTS(descriptors); i++)
        release_descriptor(&descriptors[i]);
    g_free(deputy->stack);
    g_free(deputy);
}

bool deputy_run(struct deputy *deputy, void (*work)(void *), void *argument)
{
    if (!deputy)
        return false;
    deputy->task = (struct task){ work, argument };
    pass_turn(deputy->ours);
    return await_turn(deputy->ours, deputy->its);
}

int64_t deputy_cpu_ns(const struct deputy *deputy)
{
    return deputy ? deputy->cpu_ns : 0;
}
