#include "core/process.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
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

/* From cuda.h, which a build without the toolkit lacks: CUpointer_attribute and CUmemorytype. */
enum { ASK_MEMORY_TYPE = 2, ASK_IS_MANAGED = 8, ASK_DEVICE_ORDINAL = 9 };
enum { MEMORY_TYPE_HOST = 1, MEMORY_TYPE_DEVICE = 2 };
typedef int ask_pointer(unsigned count, int *attributes, void **answers, uintptr_t pointer);

static int read_load_count(struct dl_phdr_info *info, size_t size, void *count)
{
    (void)size;
    *(unsigned long long *)count = info->dlpi_adds;
    return 1;
}

/* The driver's cuPointerGetAttributes, or NULL while the driver is not loaded. A failing dlopen
 * searches the disk, which takes longer than a small sort, so it is tried again only after the
 * process has loaded another library. */
static ask_pointer *loaded_driver(void)
{
    static _Atomic(ask_pointer *) found;
    static atomic_ullong loads_when_missing;

    ask_pointer *ask = found;
    if (ask)
        return ask;
    unsigned long long loads = 0;
    dl_iterate_phdr(read_load_count, &loads);
    if (loads == loads_when_missing)
        return NULL;
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    void *symbol = driver ? dlsym(driver, "cuPointerGetAttributes") : NULL;
    memcpy(&ask, &symbol, sizeof ask);
    if (ask)
        found = ask;
    else
        loads_when_missing = loads;
    return ask;
}

/* False if no started driver answers. */
static bool ask_driver(const void *pointer, wki_place *place)
{
    *place = (wki_place){WK_HOST, -1};
    ask_pointer *ask = forked ? NULL : loaded_driver();
    unsigned type = 0;
    unsigned managed = 0;
    int ordinal = -1;
    int attributes[] = {ASK_MEMORY_TYPE, ASK_IS_MANAGED, ASK_DEVICE_ORDINAL};
    void *answers[] = {&type, &managed, &ordinal};
    if (!ask || ask(3, attributes, answers, (uintptr_t)pointer) != 0)
        return false;
    if (managed)
        place->kind = WK_MANAGED;
    else if (type == MEMORY_TYPE_HOST)
        place->kind = WK_PINNED;
    else if (type == MEMORY_TYPE_DEVICE)
        *place = (wki_place){WK_DEVICE, ordinal};
    return true;
}

wki_place wki_locate(const void *pointer)
{
    wki_place place;
    ask_driver(pointer, &place);
    return place;
}

bool wki_driver_started(void)
{
    wki_place place;
    return ask_driver(&forked, &place);
}

bool wki_gpu_in_use(void)
{
    typedef int ask_context(int device, unsigned *flags, int *active);
    static _Atomic(ask_context *) found;
    if (!wki_driver_started())
        return false;
    ask_context *ask = found;
    if (!ask) {
        void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
        void *symbol = driver ? dlsym(driver, "cuDevicePrimaryCtxGetState") : NULL;
        memcpy(&ask, &symbol, sizeof ask);
        found = ask;
    }
    unsigned flags = 0;
    int active = 0;
    for (int device = 0; ask && !active && ask(device, &flags, &active) == 0; device++)
        continue;
    return active;
}

bool wki_host_can_read(const void *pointer)
{
    char byte = 0;
    struct iovec to = {&byte, 1};
    struct iovec from = {(void *)pointer, 1};
    return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == 1 || errno != EFAULT;
}
