/* One thread computes while its children end, and another waits in a call that a signal would cut
 * short. SIGCHLD is ignored by default, so natively none does. Prints how many were. */
#include <pthread.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile int cut_short;

static void *wait_for_events(void *unused)
{
    struct epoll_event event;
    for (int events = epoll_create1(0);;)
        cut_short += epoll_wait(events, &event, 1, -1) < 0;
    return unused;
}

int main(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, wait_for_events, NULL);
    for (int round = 0; round < 10; round++) {
        for (int child = 0; child < 200; child++) {
            if (fork() == 0) {
                usleep(40000);
                _exit(0);
            }
        }
        while (waitpid(-1, NULL, WNOHANG) >= 0)
            continue;
    }
    printf("%d\n", cut_short);
    return 0;
}
