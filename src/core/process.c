#include "core/process.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/uio.h>
#include <unistd.h>

#if __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>
#define NEVER_HAD_THREADS __libc_single_threaded
#else
#define NEVER_HAD_THREADS false
#endif

static atomic_bool had_threads_at_fork;
static bool forked;

static void before_fork(void)
{
    had_threads_at_fork = !NEVER_HAD_THREADS;
}

static void in_child(void)
{
    forked = forked || had_threads_at_fork;
}

/* At load time, because the program's own use of OpenMP before a fork breaks the child as ours
 * does. */
__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(before_fork, NULL, in_child);
}

bool wki_forked(void)
{
    return forked;
}

bool wki_host_can_read(const void *pointer)
{
    char byte = 0;
    struct iovec to = {&byte, 1};
    struct iovec from = {(void *)pointer, 1};
    return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == 1 || errno != EFAULT;
}
