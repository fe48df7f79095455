/* Holds three mutexes in shared memory until its input ends. Two children wait for each, and every
 * child has the memory at an address of its own. */
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

enum {
    PLAIN,
    TIMED,
    ROBUST,
    LOCKS,
    PAGE = 65536
};

static pthread_mutex_t *map(int file)
{
    return mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
}

int main(void)
{
    static const char *const names[] = { "plain", "timed", "robust" };
    int file = memfd_create("locks", 0);
    if (ftruncate(file, PAGE))
        return 1;
    pthread_mutex_t *locks = map(file);
    for (int i = 0; i < LOCKS; i++) {
        pthread_mutexattr_t kind;
        pthread_mutexattr_init(&kind);
        pthread_mutexattr_setpshared(&kind, PTHREAD_PROCESS_SHARED);
        pthread_mutexattr_setrobust(&kind,
                                    i == ROBUST ? PTHREAD_MUTEX_ROBUST : PTHREAD_MUTEX_STALLED);
        pthread_mutex_init(&locks[i], &kind);
        pthread_mutex_lock(&locks[i]);
    }
    for (int child = 0; child < 2 * LOCKS; child++) {
        pthread_mutex_t *lock = map(file) + child % LOCKS;
        if (fork()) {
            mprotect(lock - child % LOCKS, PAGE, PROT_NONE);
            continue;
        }
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
        prctl(PR_SET_NAME, names[child % LOCKS]);
        if (child % LOCKS == TIMED)
            return pthread_mutex_timedlock(lock, &(struct timespec){ time(NULL) + 1000 });
        return pthread_mutex_lock(lock);
    }
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    return (int)read(STDIN_FILENO, &(char){ 0 }, 1);
}
