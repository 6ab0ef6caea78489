/* Reading the limits of the process's control groups, and other numbers under /proc and /sys. */
#ifndef WKI_CGROUP_H
#define WKI_CGROUP_H

#include "core/portable.h"

/* Reads the first line that begins with label and a number. Gives how many numbers, up to count,
 * follow it with one byte between them: 0 for "max". */
int wki_read_numbers(const char *folder, const char *name, const char *label, size_t *numbers,
                     int count);

static inline bool wki_read_number_in(const char *folder, const char *name, const char *label,
                                      size_t *number)
{
    return wki_read_numbers(folder, name, label, number, 1) == 1;
}

/* What one group allows, or SIZE_MAX. */
typedef size_t wki_cgroup_room(const char *folder, bool version2);

/* The least over the process's groups of that controller, and their ancestors. root is the folder
 * that holds proc and sys: "", except in tests. */
size_t wki_room_in_cgroups(const char *root, const char *controller, wki_cgroup_room *room_in);

#endif
