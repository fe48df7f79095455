/* Runs work(0) and work(1) side by side. */
#pragma once

#include <pthread.h>

enum {
    THREADS = 2
};

static void work(int index);

static pthread_barrier_t start;

static void *begin(void *index)
{
    pthread_barrier_wait(&start);
    work(*(int *)index);
    return NULL;
}

static inline void run_threads(void)
{
    pthread_t threads[THREADS];
    int indices[THREADS];
    pthread_barrier_init(&start, NULL, THREADS);
    for (int i = 0; i < THREADS; i++) {
        indices[i] = i;
        pthread_create(&threads[i], NULL, begin, &indices[i]);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}
