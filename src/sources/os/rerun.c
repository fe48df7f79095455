#include "sources/os/rerun.h"

#include "sources/os/replay.h"

#include <errno.h>
#include <pthread.h>
#include <sys/stat.h>

struct rerun {
    struct replay *replay; /* of a pipe */
    off_t offset;          /* in a file, or -1 */
};

/* Repeats go around --timed, whose second process is forked early and held. */
static const struct replay *outermost;

static void after_fork(void)
{
    if (outermost)
        replay_disown(outermost);
}

struct error *rerun_create(struct rerun **ret)
{
    SCOPED(rerun) struct rerun *rerun = g_new0(struct rerun, 1);
    struct stat input;
    rerun->offset = lseek(STDIN_FILENO, 0, SEEK_CUR);
    if (!fstat(STDIN_FILENO, &input) && S_ISFIFO(input.st_mode)) {
        TRY(replay_create(&rerun->replay));
        TRY(replay_start(rerun->replay));
        static bool is_registered;
        is_registered = is_registered || !pthread_atfork(NULL, NULL, after_fork);
        outermost = outermost ?: rerun->replay;
    }
    *ret = g_steal_pointer(&rerun);
    return NULL;
}

void rerun_destroy(struct rerun *rerun)
{
    if (rerun && rerun->replay == outermost)
        outermost = NULL;
    if (rerun)
        replay_destroy(rerun->replay);
    g_free(rerun);
}

struct error *rerun_rewind(struct rerun *rerun)
{
    if (rerun->replay) {
        replay_stop(rerun->replay);
        const char *failure = replay_failure(rerun->replay);
        if (failure || dup2(replay_descriptor(rerun->replay), STDIN_FILENO) < 0)
            return error_create("make room in TMPDIR, or give the input from a file with <",
                                "cannot run the program again: %s", failure ?: g_strerror(errno));
        rerun->offset = 0;
    }
    if (rerun->offset >= 0)
        lseek(STDIN_FILENO, rerun->offset, SEEK_SET);
    return NULL;
}
