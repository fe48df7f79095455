/* usurper N: executes itself N times over, each time as soon as one of its threads is traced. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static volatile pid_t first;

static void *spin(void *is_first)
{
    if (is_first)
        first = gettid();
    for (;;)
        continue;
}

static int is_traced(int status)
{
    char text[2048] = "";
    return pread(status, text, sizeof(text) - 1, 0) > 0 && !strstr(text, "TracerPid:\t0");
}

int main(int argc, char **argv)
{
    pthread_t thread;
    char text[64];
    if (argc < 2 || !strtol(argv[1], NULL, 10))
        return puts("done") < 0;
    for (int i = 0; i < 24; i++)
        pthread_create(&thread, NULL, spin, i ? NULL : &thread);
    while (!first)
        continue;
    snprintf(text, sizeof(text), "/proc/self/task/%d/status", first);
    int status = open(text, O_RDONLY | O_CLOEXEC);
    for (time_t end = time(NULL) + 2; !is_traced(status) && time(NULL) < end;)
        usleep(10);
    snprintf(text, sizeof(text), "%ld", strtol(argv[1], NULL, 10) - 1);
    execl(argv[0], argv[0], text, NULL);
    return 1;
}
