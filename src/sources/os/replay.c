/* A file is opened again at the same offset. A pipe is relayed through a pipe of ours that holds
 * one page: tee(2) copies without consuming, and what the program has taken from our pipe is then
 * moved from the real one to a private file. A terminal or socket cannot be replayed: the second
 * run gets an empty file, whose access time tells whether it wanted input. */
#include "sources/os/replay.h"

#include "base/temporary_file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>

enum {
    STEP = 4096
};

struct replay {
    enum {
        REOPENED,
        RELAYED,
        WITHHELD
    } method;
    int descriptor;
    int real_input, relay[2], stop;
    pthread_t thread;
    bool is_relaying, lost_input;
};

struct error *replay_create(struct replay **ret)
{
    SCOPED(replay) struct replay *replay = g_new(struct replay, 1);
    *replay =
        (struct replay){ .descriptor = -1, .real_input = -1, .relay = { -1, -1 }, .stop = -1 };
    struct stat input = { 0 };
    off_t offset = fstat(STDIN_FILENO, &input) ? -1 : lseek(STDIN_FILENO, 0, SEEK_CUR);
    if (S_ISFIFO(input.st_mode)) {
        replay->method = RELAYED;
        replay->descriptor = temporary_file_create();
    } else if (offset >= 0 && !isatty(STDIN_FILENO)) {
        replay->descriptor = open("/proc/self/fd/0", O_RDONLY | O_CLOEXEC);
        lseek(replay->descriptor, offset, SEEK_SET);
    }
    if (replay->descriptor < 0 && replay->method != RELAYED) {
        replay->method = WITHHELD;
        replay->descriptor = memfd_create("assay-no-input", MFD_CLOEXEC);
        if (replay->descriptor >= 0)
            futimens(replay->descriptor, (struct timespec[2]){ 0 });
    }
    if (replay->descriptor < 0)
        return error_from_errno(errno, "set TMPDIR, or give the input from a file with <",
                                "cannot keep standard input for the next run");
    *ret = g_steal_pointer(&replay);
    return NULL;
}

void replay_destroy(struct replay *replay)
{
    if (!replay)
        return;
    replay_stop(replay);
    release_descriptor(&replay->descriptor);
    release_descriptor(&replay->real_input);
    release_descriptor(&replay->relay[0]);
    release_descriptor(&replay->relay[1]);
    release_descriptor(&replay->stop);
    g_free(replay);
}

int replay_descriptor(const struct replay *replay)
{
    return replay->descriptor;
}

/* False if the run ended first. */
static bool await(const struct replay *replay, int descriptor, short events)
{
    struct pollfd watched[] = { { replay->stop, POLLIN }, { descriptor, events } };
    return TEMP_FAILURE_RETRY(poll(watched, 2, -1)) > 0 && !watched[0].revents;
}

static void *relay_input(void *context)
{
    struct replay *replay = context;
    while (await(replay, replay->real_input, POLLIN)) {
        ssize_t offered = tee(replay->real_input, replay->relay[1], STEP, SPLICE_F_NONBLOCK);
        if (offered < 0 && errno == EAGAIN)
            continue;
        if (offered <= 0)
            break;
        await(replay, replay->relay[1], POLLOUT);
        int unread = 0;
        ioctl(replay->relay[0], FIONREAD, &unread);
        char bytes[STEP];
        ssize_t taken = read(replay->real_input, bytes, offered - unread);
        replay->lost_input |= taken < 0 || write(replay->descriptor, bytes, taken) != taken;
    }
    close(__atomic_exchange_n(&replay->relay[1], -1, __ATOMIC_SEQ_CST));
    return NULL;
}

struct error *replay_start(struct replay *replay)
{
    if (replay->method != RELAYED)
        return NULL;
    replay->real_input = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    replay->stop = eventfd(0, EFD_CLOEXEC);
    if (replay->real_input < 0 || replay->stop < 0 || pipe2(replay->relay, O_CLOEXEC) ||
        fcntl(replay->relay[1], F_SETPIPE_SZ, STEP) < 0 ||
        dup2(replay->relay[0], STDIN_FILENO) < 0 ||
        (errno = pthread_create(&replay->thread, NULL, relay_input, replay)))
        return error_from_errno(errno, "give the input from a file with <",
                                "cannot relay standard input");
    replay->is_relaying = true;
    return NULL;
}

void replay_stop(struct replay *replay)
{
    if (!replay->is_relaying)
        return;
    eventfd_write(replay->stop, 1);
    pthread_join(replay->thread, NULL);
    replay->is_relaying = false;
    lseek(replay->descriptor, 0, SEEK_SET);
}

void replay_disown(const struct replay *replay)
{
    release_descriptor(&replay->relay[1]);
}

const char *replay_failure(const struct replay *replay)
{
    struct stat status;
    if (replay->lost_input)
        return "there was no room to keep its input";
    if (replay->method == WITHHELD && !fstat(replay->descriptor, &status) && status.st_atime)
        return "it reads a terminal or socket, which cannot be replayed (give it a file or a pipe)";
    return NULL;
}
