/* relay N: one of several busy threads executes the program again, N times over. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void *spin(void *unused)
{
    for (;;)
        continue;
    return unused;
}

static void *pass_on(void *arguments)
{
    char **argv = arguments, left[24];
    for (volatile int i = 0; i < 2000000; i++)
        continue;
    snprintf(left, sizeof(left), "%ld", strtol(argv[1], NULL, 10) - 1);
    execl(argv[0], argv[0], left, NULL);
    exit(1);
}

int main(int argc, char **argv)
{
    pthread_t thread;
    if (argc < 2 || !strtol(argv[1], NULL, 10))
        return puts("done") < 0;
    pthread_create(&thread, NULL, spin, NULL);
    pthread_create(&thread, NULL, pass_on, argv);
    pthread_create(&thread, NULL, spin, NULL);
    pause();
}
