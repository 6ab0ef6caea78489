/* How the kernels of a list are launched: as their host code shows, and as people state it. */
#ifndef WKI_KERNELS_LAUNCHES_H
#define WKI_KERNELS_LAUNCHES_H

#include "formats/kernels/list.h"

/* ---- launches.c ---- */

/* Adds a launch to the kernel's, unless one with its figures is there. */
wk_status wki_add_launch(wk_kernels *kernels, wk_kernel *kernel, const wk_kernel_launch *launch);

/* Takes a line of "NAME KEY=VALUE...", or with only set just the pairs, for that kernel. where
 * gives the origin and the place. *matches is the number of kernels named. */
wk_status wki_state_launch(wk_kernels *kernels, wk_kernel *only, const char *line,
                           const wk_kernel_launch *where, size_t *matches);

/* ---- host_code.c ---- */

/* C++ to stand before a source, so that the assembly of its host code marks each launch. */
extern const char wki_launch_probe[];

/* Adds the launches in that assembly, whose text it cuts up. probe is the name of the file that
 * held the above. */
wk_status wki_read_host_code(wk_kernels *kernels, char *assembly, const char *probe);

#endif
