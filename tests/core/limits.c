/* The library under limits on threads and memory. Each limit is set in a new process of this
 * program, since a plain fork would leave the library one thread. */
#include "core/threads.h"

#include "core/cgroup.h"
#include "core/free_memory.h"
#include "support/harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { KEYS = 3000000, UNUSED_USER = 61234 };

static size_t own_status(const char *label)
{
    size_t number = 0;
    wki_read_number_in("/proc/self", "status", label, &number);
    return number;
}

/* Gives the number of threads after right answers, or 0. */
static int work_under(const char *limit, size_t room)
{
    wk_context *own = NULL;
    uint32_t *keys = must_alloc(KEYS * sizeof *keys);
    bool is_tasks = strcmp(limit, "tasks") == 0;
    size_t most = is_tasks ? room : own_status("VmSize:") * WKI_KIB + room * WKI_MIB;
    bool right =
        (!is_tasks || getuid() != 0 || setuid(UNUSED_USER) == 0) &&
        setrlimit(is_tasks ? RLIMIT_NPROC : RLIMIT_AS, &(struct rlimit){most, most}) == 0 &&
        wk_open(&own, "cpu") == WK_OK;
    /* The team shrinks, and must grow again. */
    for (int round = 0; round < 5 && right; round++) {
        for (size_t i = 0; i < KEYS; i++)
            keys[i] = (uint32_t)(i * 1000003 % KEYS) * 1400;
        right = wk_set_threads(own, round % 2 ? 2 : 64) == WK_OK &&
                wk_sort(own, WK_U32, keys, KEYS, 0) == WK_OK;
        for (size_t i = 0; i < KEYS; i++)
            right &= keys[i] == i * 1400;
    }
    free(keys);
    wk_close(own);
    return right ? (int)own_status("Threads:") : 0;
}

static int threads_under(const char *limit, const char *room, char *setting)
{
    pid_t child = fork();
    if (child == 0) {
        execle("/proc/self/exe", "test_limits", limit, room, NULL,
               (char *[]){"OMP_WAIT_POLICY=passive", setting, NULL});
        _exit(0);
    }
    int status = 0;
    assert_true(waitpid(child, &status, 0) == child && WIFEXITED(status));
    return WEXITSTATUS(status) - 100; /* libgomp exits with 1 */
}

static void teams_fit_the_limits(void **state)
{
    (void)state;
#if defined(__SANITIZE_ADDRESS__) || defined(__clang__)
    skip();
#endif
    assert_in_range(threads_under("memory", "300", "OMP_STACKSIZE=8192"), 2, 30);
    assert_in_range(threads_under("memory", "300", NULL), 2, 100);
    assert_in_range(threads_under("memory", "300", "OMP_STACKSIZE=200 M"), 1, 2);
    assert_in_range(threads_under("tasks", "1", NULL), 1, 1);
    assert_in_range(threads_under("tasks", "12", NULL), 1, 12);
}

static void put_file(const char *root, const char *name, const char *content)
{
    char path[256];
    snprintf(path, sizeof path, "%s/%s", root, name);
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(content, file);
    fclose(file);
}

static void free_memory_obeys_the_tightest_cgroup(void **state)
{
    (void)state;
    char root[] = "/tmp/warpkit-test-XXXXXX";
    assert_non_null(mkdtemp(root));
    put_file(root, "proc/meminfo", "MemTotal: 9000 kB\nMemAvailable:    8000 kB\n");
    put_file(root, "proc/self/cgroup", "4:cpu,memory:/hidden\n0::/a/b\n");
    put_file(root, "sys/fs/cgroup/a/b/memory.max", "max\n");
    assert_int_equal(wki_free_memory(root), 8000 * 1024);
    put_file(root, "sys/fs/cgroup/a/memory.max", "5000\n");
    put_file(root, "sys/fs/cgroup/a/memory.current", "3000\n");
    put_file(root, "sys/fs/cgroup/a/memory.stat", "anon 1\ninactive_file 700\nactive_file 300\n");
    assert_int_equal(wki_free_memory(root), 3000);
    put_file(root, "sys/fs/cgroup/memory/memory.limit_in_bytes", "2000\n");
    put_file(root, "sys/fs/cgroup/memory/memory.usage_in_bytes", "500\n");
    assert_int_equal(wki_free_memory(root), 1500);
    assert_true(remove_tree(root));
}

static void cgroups_give_quotas_and_tasks(void **state)
{
    (void)state;
    char root[] = "/tmp/warpkit-test-XXXXXX";
    assert_non_null(mkdtemp(root));
    put_file(root, "proc/self/cgroup", "5:cpuset:/x\n4:cpu,cpuacct:/c\n0::/a/b\n");
    put_file(root, "sys/fs/cgroup/a/b/cpu.max", "max 100000\n");
    put_file(root, "sys/fs/cgroup/a/b/pids.max", "max\n");
    put_file(root, "sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
    put_file(root, "sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
    put_file(root, "sys/fs/cgroup/cpu/x/cpu.cfs_quota_us", "1000\n");
    put_file(root, "sys/fs/cgroup/cpu/x/cpu.cfs_period_us", "1000\n");
    assert_int_equal(wki_cpu_quota(root), SIZE_MAX);
    put_file(root, "sys/fs/cgroup/cpu.max", "900000 100000\n");
    assert_int_equal(wki_cpu_quota(root), 9);
    put_file(root, "sys/fs/cgroup/a/cpu.max", "350000 100000\n");
    assert_int_equal(wki_cpu_quota(root), 4);
    put_file(root, "sys/fs/cgroup/cpu/c/cpu.cfs_quota_us", "100000\n");
    put_file(root, "sys/fs/cgroup/cpu/c/cpu.cfs_period_us", "50000\n");
    assert_int_equal(wki_cpu_quota(root), 2);

    size_t room = wki_sure_thread_room(root);
    put_file(root, "sys/fs/cgroup/a/pids.max", "20\n");
    put_file(root, "sys/fs/cgroup/a/pids.current", "13\n");
    assert_int_equal(wki_sure_thread_room(root), wki_min(room, 7));
    assert_true(remove_tree(root));
}

int main(int argc, char **argv)
{
    if (argc == 3)
        return 100 + work_under(argv[1], strtoul(argv[2], NULL, 10));
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(teams_fit_the_limits),
        cmocka_unit_test(free_memory_obeys_the_tightest_cgroup),
        cmocka_unit_test(cgroups_give_quotas_and_tasks),
    };
    return RUN_TESTS(argc, argv, tests);
}
