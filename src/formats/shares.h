/* Sharing out the loops over a piece of text among a team of threads.
 *
 * Several loops follow each other over the same bytes. While those fit the team's caches, each
 * thread keeps to its own share of them, which then never moves between cores. Otherwise a thread
 * takes the next task that is left. Either way, it gets its tasks in rising order. */
#ifndef WKI_FORMATS_SHARES_H
#define WKI_FORMATS_SHARES_H

#include "core/context.h"

#include <omp.h>
#include <stdatomic.h>

#define WKI_CACHED_SHARE_BYTES (2 * WKI_MIB)

/* Set the first two. */
typedef struct {
    size_t count, bytes;
    atomic_size_t taken;
} wki_tasks;

static inline bool wki_are_cached(const wki_tasks *tasks)
{
    return tasks->bytes <= WKI_CACHED_SHARE_BYTES * (size_t)omp_get_num_threads();
}

/* The calling thread's task after that one, or its first after SIZE_MAX; false if it has none. */
static inline bool wki_next_task(wki_tasks *tasks, size_t *task)
{
    if (!wki_are_cached(tasks))
        return (*task = tasks->taken++) < tasks->count;
    int thread = omp_get_thread_num(), threads = omp_get_num_threads();
    *task = *task == SIZE_MAX ? wki_share_start(tasks->count, threads, thread) : *task + 1;
    return *task < wki_share_start(tasks->count, threads, thread + 1);
}

#endif
