#include "core/free_memory.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static FILE *open_in(const char *folder, const char *name)
{
    char path[PATH_MAX];
    int length = snprintf(path, sizeof path, "%s/%s", folder, name);
    return length < (int)sizeof path ? fopen(path, "re") : NULL;
}

/* The number after label at the start of a line; false if there is none, as for "max". */
static bool read_number(const char *folder, const char *name, const char *label, size_t *number)
{
    FILE *file = open_in(folder, name);
    bool found = false;
    for (char line[256]; file && !found && fgets(line, sizeof line, file);) {
        char *end = line + strlen(label);
        if (strncmp(line, label, strlen(label)) == 0)
            *number = strtoull(line + strlen(label), &end, 10);
        found = end > line + strlen(label);
    }
    if (file)
        fclose(file);
    return found;
}

typedef struct {
    const char *mount;
    const char *limits[2], *usage;
    const char *cached[2]; /* in memory.stat; the kernel gives these back on demand */
} cgroup_files;

static const cgroup_files version2 = {"sys/fs/cgroup",
                                      {"memory.max", "memory.high"},
                                      "memory.current",
                                      {"inactive_file ", "active_file "}};
static const cgroup_files version1 = {"sys/fs/cgroup/memory",
                                      {"memory.limit_in_bytes"},
                                      "memory.usage_in_bytes",
                                      {"total_inactive_file ", "total_active_file "}};

static size_t room_in_group(const char *folder, const cgroup_files *files)
{
    size_t limit = SIZE_MAX;
    size_t number = 0;
    for (size_t i = 0; i < 2 && files->limits[i]; i++)
        if (read_number(folder, files->limits[i], "", &number))
            limit = wki_min(limit, number);
    size_t usage = 0;
    if (limit == SIZE_MAX || !read_number(folder, files->usage, "", &usage))
        return limit;
    for (size_t i = 0; i < 2; i++)
        if (read_number(folder, "memory.stat", files->cached[i], &number))
            usage -= wki_min(usage, number);
    return limit - wki_min(limit, usage);
}

/* Any ancestor may have the tightest limit; in a container only the mount's root may be visible. */
static size_t room_in_groups(const char *root, const char *group, const cgroup_files *files)
{
    char folder[PATH_MAX];
    int length = snprintf(folder, sizeof folder, "%s/%s%s", root, files->mount, group);
    const char *top = folder + strlen(root) + 1 + strlen(files->mount);
    size_t room = SIZE_MAX;
    for (char *end = folder + length; length < (int)sizeof folder && end >= top;
         end = strrchr(folder, '/')) {
        *end = '\0';
        room = wki_min(room, room_in_group(folder, files));
    }
    return room;
}

static size_t room_in_cgroups(const char *root)
{
    FILE *file = open_in(root, "proc/self/cgroup");
    size_t room = SIZE_MAX;
    /* Each line is hierarchy:controllers:path, with no controllers in version 2. */
    for (char line[PATH_MAX]; file && fgets(line, sizeof line, file);) {
        line[strcspn(line, "\n")] = '\0';
        char *controllers = strchr(line, ':');
        char *group = controllers ? strchr(++controllers, ':') : NULL;
        if (!group)
            continue;
        *group++ = '\0';
        if (!*controllers || strstr(controllers, "memory"))
            room = wki_min(room, room_in_groups(root, group, *controllers ? &version1 : &version2));
    }
    if (file)
        fclose(file);
    return room;
}

/* Thread stacks and the allocator's arenas count against these too, so only half is taken. */
static size_t room_under_limit(const char *root, unsigned resource, const char *label)
{
    struct rlimit limit;
    size_t used_kib = 0;
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return SIZE_MAX;
    read_number(root, "proc/self/status", label, &used_kib);
    return (limit.rlim_cur - wki_min(limit.rlim_cur, used_kib * WKI_KIB)) / 2;
}

size_t wki_free_memory(const char *root)
{
    size_t kib = 0;
    size_t room = read_number(root, "proc/meminfo", "MemAvailable:", &kib)
                      ? kib * WKI_KIB
                      : (size_t)sysconf(_SC_PHYS_PAGES) / 2 * (size_t)sysconf(_SC_PAGESIZE);
    room = wki_min(room, room_in_cgroups(root));
    room = wki_min(room, room_under_limit(root, RLIMIT_AS, "VmSize:"));
    return wki_min(room, room_under_limit(root, RLIMIT_DATA, "VmData:"));
}
