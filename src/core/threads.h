/* How many threads the process may use. root is as in cgroup.h. */
#ifndef WKI_THREADS_H
#define WKI_THREADS_H

#include "core/portable.h"

/* The cgroups' CPU quota in cores, rounded up; SIZE_MAX if there is none. */
size_t wki_cpu_quota(const char *root);

/* OpenMP's default, within that quota unless OMP_NUM_THREADS is set. */
size_t wki_default_threads(void);

/* So many more threads can surely be created; more may well be. */
size_t wki_sure_thread_room(const char *root);

/* The team of at most wanted threads that a region started by this thread can have. Each call must
 * be followed by that region. */
unsigned wki_affordable_team(unsigned wanted);

#endif
