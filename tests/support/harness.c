#include "support/harness.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { EXIT_SKIPPED = 77 };

wk_context *ctx;
const char *device;
static uint64_t random_state;

static char cache_folder[] = "/tmp/warpkit-cache-XXXXXX";
static pid_t cache_owner;

static void remove_own_cache(void)
{
    if (getpid() == cache_owner)
        remove_tree(cache_folder);
}

/* No test reads the user's calibration, or writes into their cache. */
__attribute__((constructor)) static void make_own_cache(void)
{
    if (!mkdtemp(cache_folder) || setenv("XDG_CACHE_HOME", cache_folder, 1) != 0)
        abort();
    cache_owner = getpid();
    atexit(remove_own_cache);

    const char *shared = getenv("WARPKIT_TEST_CACHE_LOCK");
    char folder[64], lock[80];
    snprintf(folder, sizeof folder, "%s/warpkit", cache_folder);
    snprintf(lock, sizeof lock, "%s/lock", folder);
    if (shared && (mkdir(folder, 0700) != 0 || symlink(shared, lock) != 0))
        abort();
}

int run_on_device(int argc, char **argv, const struct CMUnitTest *tests, size_t count)
{
    device = argc > 1 ? argv[1] : "cpu";
    const char *seed = getenv("WARPKIT_TEST_SEED");
    random_state = wki_random(seed ? strtoull(seed, NULL, 10) : 0);
    cmocka_set_test_filter(getenv("WARPKIT_TEST_ONLY"));

    wk_status st = wk_open(&ctx, device);
    if (st == WK_OK && on_cuda() && ctx->backend->id != WKI_BACKEND_CUDA)
        st = wki_fail(ctx, WK_NO_DEVICE, "the GPU is not CUDA's");
    int result = st == WK_NO_DEVICE ? EXIT_SKIPPED : EXIT_FAILURE;
    if (st == WK_OK)
        result = _cmocka_run_group_tests(argv[0], tests, count, NULL, NULL) != 0;
    else
        printf("not run: %s\n", wk_error(ctx));
    wk_close(ctx);
    return result;
}

bool on_gpu(void)
{
    return strncmp(device, "gpu", 3) == 0 || on_opencl();
}

bool on_opencl(void)
{
    return strncmp(device, "opencl", 6) == 0;
}

bool on_cuda(void)
{
    return on_gpu() && !on_opencl();
}

test_size size_of_tests(void)
{
    const char *size = getenv("WARPKIT_TEST_SIZE");
    if (size && strcmp(size, "small") == 0)
        return SMALL_TESTS;
    return size && strcmp(size, "large") == 0 ? LARGE_TESTS : USUAL_TESTS;
}

bool under_racecheck(void)
{
    const char *part = getenv("WARPKIT_TEST_PART");
    return part && strcmp(part, "racecheck") == 0;
}

uint64_t next_random(void)
{
    return wki_random(random_state++);
}

size_t random_below(size_t limit)
{
    return next_random() % limit;
}

const char *outside_file(const char *name)
{
    static char path[4096];
    const char *folder = getenv("WARPKIT_TEST_DATA");
    snprintf(path, sizeof path, "%s/%s", folder ? folder : "../shared/data", name);
    if (access(path, R_OK) != 0)
        skip();
    return path;
}

void check_status(wk_status got, wk_status want, const char *words, const char *file, int line)
{
    if (got == want && strstr(wk_error(ctx), words))
        return;
    print_error("wanted status %d and \"%s\", got %d and \"%s\"\n", want, words, got,
                wk_error(ctx));
    _fail(file, line);
}

void *must_alloc(size_t bytes)
{
    void *memory = malloc(wki_max(bytes, 1));
    if (!memory) {
        fprintf(stderr, "the test itself ran out of memory\n");
        abort();
    }
    return memory;
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *walk)
{
    (void)facts, (void)kind, (void)walk;
    return remove(path);
}

bool remove_tree(const char *folder)
{
    return nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS) == 0;
}
