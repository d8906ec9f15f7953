/* The threads are torch's own, since a second pool would fight it for the cores. */

#include "common.h"

typedef void (*Parallel)(void (*work)(void *), void *job, unsigned threads, unsigned flags);
static Parallel parallel;

void use_threads(Parallel gomp_parallel) { parallel = gomp_parallel; }

void run_in_threads(void (*work)(void *), void *job, int64_t threads) {
    if (threads > 1)
        parallel(work, job, (unsigned)threads, 0);
    else
        work(job);
}
