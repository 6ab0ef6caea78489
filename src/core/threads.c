/* libgomp ends the process if it cannot create a thread. So before a team grows near a limit, the
 * threads are created here on trial, which holds for every kind of limit. The team then takes half
 * of what there is room for, and leaves the rest to the data and to the caller. */
#include "core/threads.h"

#include "core/cgroup.h"
#include "core/context.h"

#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>

static size_t quota_in_group(const char *folder, bool version2)
{
    size_t micros[2] = {0}; /* the quota and its period; version 1 has -1 for none */
    if (version2)
        wki_read_numbers(folder, "cpu.max", "", micros, 2);
    else if (wki_read_number_in(folder, "cpu.cfs_quota_us", "", &micros[0]) && micros[0] < SIZE_MAX)
        wki_read_number_in(folder, "cpu.cfs_period_us", "", &micros[1]);
    return micros[0] && micros[1] ? wki_divide_up(micros[0], micros[1]) : SIZE_MAX;
}

size_t wki_cpu_quota(const char *root)
{
    return wki_room_in_cgroups(root, "cpu", quota_in_group);
}

size_t wki_default_threads(void)
{
    static atomic_size_t most;
    size_t threads = (size_t)omp_get_max_threads();
    if (threads > 1 && !most)
        most = getenv("OMP_NUM_THREADS") ? SIZE_MAX : wki_cpu_quota("");
    return threads > 1 ? wki_min(threads, most) : 1;
}

static size_t tasks_left_in_group(const char *folder, bool version2)
{
    (void)version2;
    size_t most = SIZE_MAX;
    size_t current = 0;
    if (wki_read_number_in(folder, "pids.max", "", &most))
        wki_read_number_in(folder, "pids.current", "", &current);
    return most - wki_min(most, current);
}

static size_t limit_of(unsigned resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY ? SIZE_MAX
                                                                               : limit.rlim_cur;
}

size_t wki_sure_thread_room(const char *root)
{
    struct sysinfo system;
    if (limit_of(RLIMIT_AS) != SIZE_MAX || limit_of(RLIMIT_DATA) != SIZE_MAX || sysinfo(&system))
        return 0;
    /* The user's tasks are at most the system's. */
    size_t tasks = limit_of(RLIMIT_NPROC);
    return wki_min(tasks - wki_min(tasks, system.procs),
                   wki_room_in_cgroups(root, "pids", tasks_left_in_group));
}

/* OMP_STACKSIZE is in KiB unless it ends in B, M or G. 0 if it is not set. */
static size_t stack_bytes(void)
{
    const char *text = getenv("OMP_STACKSIZE");
    text = text ? text : getenv("GOMP_STACKSIZE");
    char *unit = NULL;
    size_t size = text ? strtoull(text, &unit, 10) : 0;
    if (!text || strpbrk(unit, "bB"))
        return size;
    return size << (strpbrk(unit, "gG") ? 30 : strpbrk(unit, "mM") ? 20 : 10);
}

static void *pass_gate(void *gate)
{
    pthread_mutex_lock(gate);
    pthread_mutex_unlock(gate);
    return NULL;
}

/* How many of count threads can exist at once. */
static unsigned try_threads(unsigned count)
{
    pthread_t threads[2 * WKI_MAX_THREADS];
    pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0)
        return 0;
    pthread_attr_setstacksize(&attributes, stack_bytes()); /* which refuses 0 */
    pthread_mutex_lock(&gate);
    unsigned made = 0;
    while (made < wki_min(count, WKI_COUNT_OF(threads)) &&
           pthread_create(&threads[made], &attributes, pass_gate, &gate) == 0)
        made++;
    pthread_mutex_unlock(&gate);
    for (unsigned i = 0; i < made; i++)
        pthread_join(threads[i], NULL);
    pthread_attr_destroy(&attributes);
    return made;
}

/* libgomp keeps a pool of workers for each thread that starts regions. A team of one leaves it
 * alone, and any other makes it its own size. Nested regions have none. */
static _Thread_local struct {
    unsigned workers;
    unsigned most_workers; /* by the last trial */
    size_t sure_room;
    double checked_ms;
} pool;

static unsigned affordable_workers(unsigned wanted, unsigned kept)
{
    enum { STALE_MS = 1000 };
    double now = wki_now_ms();
    if (pool.checked_ms == 0 || now - pool.checked_ms > STALE_MS) {
        pool.sure_room = wki_sure_thread_room("");
        pool.most_workers = WKI_MAX_THREADS;
        pool.checked_ms = now;
    }
    if (2 * (size_t)wanted <= pool.sure_room)
        return wanted;
    wanted = (unsigned)wki_min(wanted, pool.most_workers);
    if (wanted <= kept)
        return wanted;
    unsigned workers = (unsigned)wki_max((kept + try_threads(2 * wanted - kept)) / 2, kept);
    pool.most_workers = workers < wanted ? workers : pool.most_workers;
    return workers;
}

unsigned wki_affordable_team(unsigned wanted)
{
    if (wanted <= 1 || omp_get_active_level() >= omp_get_max_active_levels())
        return 1;
    if (omp_get_level() > 0)
        return 1 + affordable_workers(wanted - 1, 0);
    unsigned workers =
        wanted - 1 <= pool.workers ? wanted - 1 : affordable_workers(wanted - 1, pool.workers);
    pool.workers = workers ? workers : pool.workers;
    return 1 + workers;
}
