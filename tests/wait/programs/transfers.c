/* Until its input ends, each thread is blocked at one end of a copy, or in opening the FIFO that
 * is the argument. Threads are named after their routines. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    CHUNK = 1 << 16
};

struct copy {
    const char *name;
    int from, to;
};

static void *run_copy(void *argument)
{
    const struct copy *copy = argument;
    prctl(PR_SET_NAME, copy->name);
    do
        lseek(copy->from, 0, SEEK_SET);
    while (splice(copy->from, NULL, copy->to, NULL, CHUNK, 0) > 0);
    return NULL;
}

static void *open_fifo(void *path)
{
    prctl(PR_SET_NAME, "fifo");
    close(open(path, O_RDONLY));
    return NULL;
}

int main(int argc, char **argv)
{
    int pipes[4][2], sockets[3][2], file = open(argv[0], O_RDONLY);
    for (int i = 0; i < 4; i++) {
        if (pipe(pipes[i]) || (i < 3 && socketpair(AF_UNIX, SOCK_STREAM, 0, sockets[i])))
            return 1;
    }
    struct copy copies[] = {
        { "to_full_pipe", file, pipes[0][1] },
        { "from_idle_pipe", pipes[1][0], sockets[0][0] },
        { "from_idle_peer", sockets[1][0], pipes[2][1] },
        { "feeder", file, pipes[3][1] },
        { "to_full_socket", pipes[3][0], sockets[2][0] },
    };
    pthread_t thread;
    for (size_t i = 0; i < sizeof(copies) / sizeof(*copies); i++)
        pthread_create(&thread, NULL, run_copy, &copies[i]);
    pthread_create(&thread, NULL, open_fifo, argv[argc - 1]);
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    _exit((int)read(STDIN_FILENO, &(char){ 0 }, 1));
}
