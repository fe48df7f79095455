/* A little of everything that assay measures. `add` runs 3 times, for 3,000 additions in all. */
#include <assay.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static volatile long shared[2];
static volatile double total;

static inline __attribute__((always_inline)) double step(double sum, double value)
{
    return sum + value;
}

__attribute__((noinline)) static double add(const volatile double *values)
{
    double sum = 0;
    for (size_t i = 0; i < 1000; i++)
        sum = step(sum, values[i * 64]);
    return sum;
}

__attribute__((noinline)) static void spin(int own)
{
    for (int i = 0; i < 60000000; i++)
        shared[own]++;
}

static void *contend(void *unused)
{
    spin(1);
    pthread_mutex_lock(&lock);
    pthread_mutex_unlock(&lock);
    return unused;
}

static void ignore(int number)
{
    (void)number;
}

int main(void)
{
    signal(SIGUSR1, ignore);
    raise(SIGUSR1);
    pthread_t other;
    pthread_mutex_lock(&lock);
    pthread_create(&other, NULL, contend, NULL);
    double *values = calloc(64000, sizeof(*values));
    assay_region_begin("outer");
    for (int i = 0; i < 3; i++) {
        assay_region_begin("inner");
        total = add(values);
        assay_region_end("inner");
        assay_mark("round");
    }
    spin(0);
    usleep(150000);
    assay_region_end("outer");
    pthread_mutex_unlock(&lock);
    free(values);
    return pthread_join(other, NULL);
}
