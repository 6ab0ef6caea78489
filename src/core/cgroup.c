#include "core/cgroup.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static FILE *open_in(const char *folder, const char *name)
{
    char path[PATH_MAX];
    int length = snprintf(path, sizeof path, "%s/%s", folder, name);
    return length < (int)sizeof path ? fopen(path, "re") : NULL;
}

int wki_read_numbers(const char *folder, const char *name, const char *label, size_t *numbers,
                     int count)
{
    FILE *file = open_in(folder, name);
    int found = 0;
    for (char line[256]; file && !found && fgets(line, sizeof line, file);) {
        if (strncmp(line, label, strlen(label)) != 0)
            continue;
        for (char *at = line + strlen(label), *end = NULL; found < count; at = end + (*end != 0)) {
            size_t number = strtoull(at, &end, 10);
            if (end == at)
                break;
            numbers[found++] = number;
        }
    }
    if (file)
        fclose(file);
    return found;
}

/* Any ancestor may have the tightest limit; in a container only the mount's root may be visible.
 * mount is "" in version 2. */
static size_t room_up_from(const char *root, const char *mount, const char *group,
                           wki_cgroup_room *room_in)
{
    char folder[PATH_MAX];
    int length = snprintf(folder, sizeof folder, "%s/sys/fs/cgroup/%s%s", root, mount,
                          group[0] && group[1] ? group : "");
    size_t top = strlen(root) + strlen("/sys/fs/cgroup/") + strlen(mount);
    size_t room = SIZE_MAX;
    for (char *end = folder + length; length < (int)sizeof folder && end >= folder + top;
         end = strrchr(folder, '/')) {
        *end = '\0';
        room = wki_min(room, room_in(folder, !*mount));
    }
    return room;
}

static bool lists(const char *names, const char *name)
{
    for (size_t length; *names; names += length + (names[length] == ',')) {
        length = strcspn(names, ",");
        if (length == strlen(name) && memcmp(names, name, length) == 0)
            return true;
    }
    return false;
}

size_t wki_room_in_cgroups(const char *root, const char *controller, wki_cgroup_room *room_in)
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
        if (!*controllers || lists(controllers, controller))
            room =
                wki_min(room, room_up_from(root, *controllers ? controller : "", group, room_in));
    }
    if (file)
        fclose(file);
    return room;
}
