#include "core/free_memory.h"

#include "core/cgroup.h"

#include <sys/resource.h>
#include <unistd.h>

typedef struct {
    const char *limits[2], *usage;
    const char *cached[2]; /* in memory.stat; the kernel gives these back on demand */
} cgroup_files;

static const cgroup_files version2 = {
    {"memory.max", "memory.high"}, "memory.current", {"inactive_file ", "active_file "}};
static const cgroup_files version1 = {{"memory.limit_in_bytes"},
                                      "memory.usage_in_bytes",
                                      {"total_inactive_file ", "total_active_file "}};

static size_t room_in_group(const char *folder, bool is_version2)
{
    const cgroup_files *files = is_version2 ? &version2 : &version1;
    size_t limit = SIZE_MAX;
    size_t number = 0;
    for (size_t i = 0; i < 2 && files->limits[i]; i++)
        if (wki_read_number_in(folder, files->limits[i], "", &number))
            limit = wki_min(limit, number);
    size_t usage = 0;
    if (limit == SIZE_MAX || !wki_read_number_in(folder, files->usage, "", &usage))
        return limit;
    for (size_t i = 0; i < 2; i++)
        if (wki_read_number_in(folder, "memory.stat", files->cached[i], &number))
            usage -= wki_min(usage, number);
    return limit - wki_min(limit, usage);
}

/* Thread stacks and the allocator's arenas count against these too, so only half is taken. */
static size_t room_under_limit(const char *root, unsigned resource, const char *label)
{
    struct rlimit limit;
    size_t used_kib = 0;
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return SIZE_MAX;
    wki_read_number_in(root, "proc/self/status", label, &used_kib);
    return (limit.rlim_cur - wki_min(limit.rlim_cur, used_kib * WKI_KIB)) / 2;
}

size_t wki_free_memory(const char *root)
{
    size_t kib = 0;
    size_t room = wki_read_number_in(root, "proc/meminfo", "MemAvailable:", &kib)
                      ? kib * WKI_KIB
                      : (size_t)sysconf(_SC_PHYS_PAGES) / 2 * (size_t)sysconf(_SC_PAGESIZE);
    room = wki_min(room, wki_room_in_cgroups(root, "memory", room_in_group));
    room = wki_min(room, room_under_limit(root, RLIMIT_AS, "VmSize:"));
    return wki_min(room, room_under_limit(root, RLIMIT_DATA, "VmData:"));
}
