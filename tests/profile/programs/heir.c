/* heir stay|leave SECONDS PROGRAM...: a second thread works, and then executes the program. The
 * first thread waits meanwhile, or ends. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

static void *work(void *argument)
{
    char **words = argument;
    while ((double)clock() / CLOCKS_PER_SEC < strtod(words[2], NULL)) {
        for (volatile int i = 0; i < 100000; i++)
            continue;
    }
    execvp(words[3], words + 3);
    abort();
}

int main(int argc, char **argv)
{
    pthread_t thread;
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY, 0, 0, 0);
    if (argc < 4 || pthread_create(&thread, NULL, work, argv))
        return 1;
    if (!strcmp(argv[1], "leave"))
        pthread_exit(NULL);
    return pthread_join(thread, NULL);
}
