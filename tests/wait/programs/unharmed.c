/* For argv[1] seconds, makes the calls that a stop would fail or cut short, while it runs flat out.
 * Prints the first call that returns anything but what it does natively, or else "done". */
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

enum {
    SIZE = 4 << 20,
    SPLICED = 1 << 20,
    BATCH = 1000,
};

static unsigned char sent[SIZE], received[SIZE], scratch[SIZE];
static int pipe_ends[2], socket_ends[2], datagram_ends[2];
static volatile sig_atomic_t handled;

static void expect(const char *call, long result, long wanted)
{
    if (result == wanted)
        return;
    printf("%s gave %ld, errno %d\n", call, result, errno);
    exit(1);
}

static void *drain(void *unused)
{
    for (;;) {
        for (long at = 0, count; at < SIZE; at += count) {
            if ((count = read(pipe_ends[0], received + at, SIZE - at)) <= 0)
                return unused;
        }
        expect("pipe data", __builtin_memcmp(sent, received, SIZE), 0);
        expect("recv", recv(socket_ends[0], received, SIZE, MSG_WAITALL), SIZE);
        expect("socket data", __builtin_memcmp(sent, received, SIZE), 0);
        expect("recv", recv(socket_ends[0], received, SIZE, MSG_WAITALL), SIZE);
        expect("message data", __builtin_memcmp(sent, received, SIZE), 0);
    }
}

static void describe_batch(struct mmsghdr *messages, struct iovec *part)
{
    for (int i = 0; i < BATCH; i++)
        messages[i] = (struct mmsghdr){ { .msg_iov = part, .msg_iovlen = 1 } };
}

static void *receive_batches(void *unused)
{
    static char bytes[4096];
    struct mmsghdr messages[BATCH];
    describe_batch(messages, &(struct iovec){ bytes, sizeof(bytes) });
    for (;;)
        expect("recvmmsg", recvmmsg(datagram_ends[0], messages, BATCH, 0, NULL), BATCH);
    return unused;
}

static void move_batches(void)
{
    static long listed;
    static int directory, file, ends[2];
    if (!listed) {
        directory = open("/usr/bin", O_RDONLY);
        file = memfd_create("spliced", 0);
        expect("pipe", pipe(ends) || fcntl(ends[0], F_SETPIPE_SZ, SPLICED) < 0, 0);
    }
    struct mmsghdr messages[BATCH];
    describe_batch(messages, &(struct iovec){ sent, 4096 });
    expect("sendmmsg", sendmmsg(datagram_ends[1], messages, BATCH, 0), BATCH);
    lseek(directory, 0, SEEK_SET);
    long size = getdents64(directory, scratch, SIZE);
    expect("getdents64", size, listed = listed ?: size);
    expect("write", write(ends[1], sent, SPLICED), SPLICED);
    expect("splice", splice(ends[0], NULL, file, &(off_t){ 0 }, SIZE, 0), SPLICED);
}

static void send_in_messages(void)
{
    struct iovec parts[] = { { sent, SIZE / 2 },
                             { sent + SIZE / 2, 7 },
                             { sent + SIZE / 2 + 7, SIZE / 2 - 7 } };
    struct mmsghdr messages[] = { { { .msg_iov = parts, .msg_iovlen = 1 } },
                                  { { .msg_iov = parts + 1, .msg_iovlen = 2 } } };
    expect("sendmmsg to a stream", sendmmsg(socket_ends[1], messages, 2, 0), 2);
    expect("the first length", messages[0].msg_len, SIZE / 2);
    expect("the second length", messages[1].msg_len, SIZE / 2);
}

static void note_signal(int number)
{
    (void)number;
    handled++;
}

static void wait_briefly(int poller)
{
    sigset_t none;
    sigemptyset(&none);
    for (int i = 0; i < 50; i++) {
        struct timespec moment = { 0, 1000 };
        expect("sigtimedwait", sigtimedwait(&none, NULL, &moment) ? errno : 0, EAGAIN);
        expect("nanosleep", nanosleep(&moment, NULL), 0);
        handled = 0;
        raise(SIGUSR1);
        expect("raise", handled, 1);
    }
    expect("epoll_wait", epoll_wait(poller, &(struct epoll_event){ 0 }, 1, 1), 0);
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
    pthread_t reader;
    int zero = open("/dev/zero", O_RDONLY), poller = epoll_create1(0);
    if (argc < 2 || pipe(pipe_ends) || socketpair(AF_UNIX, SOCK_STREAM, 0, socket_ends))
        return 1;
    signal(SIGUSR1, note_signal);
    expect("getrandom", getrandom(sent, SIZE, 0), SIZE);
    expect("socketpair", socketpair(AF_UNIX, SOCK_DGRAM, 0, datagram_ends), 0);
    pthread_create(&reader, NULL, receive_batches, NULL);
    pthread_create(&reader, NULL, drain, NULL);
    struct iovec parts[] = { { sent, 100001 }, { sent + 100001, SIZE - 100001 } };
    struct msghdr message = { .msg_iov = parts, .msg_iovlen = 2 };
    for (double end = now() + strtod(argv[1], NULL); now() < end;) {
        expect("write", write(pipe_ends[1], sent, SIZE), SIZE);
        expect("send", send(socket_ends[1], sent, SIZE, 0), SIZE);
        send_in_messages();
        expect("writev", writev(pipe_ends[1], parts, 2), SIZE);
        expect("sendmsg", sendmsg(socket_ends[1], &message, 0), SIZE);
        send_in_messages();
        expect("read", read(zero, scratch, SIZE), SIZE);
        expect("getrandom", getrandom(scratch, SIZE / 4, 0), SIZE / 4);
        move_batches();
        wait_briefly(poller);
    }
    close(pipe_ends[1]);
    pthread_join(reader, NULL);
    puts("done");
    return 0;
}
