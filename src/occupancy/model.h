/* The occupancy model as the rest of the library sees it: plain values, and no failure. */
#ifndef WKI_OCCUPANCY_MODEL_H
#define WKI_OCCUPANCY_MODEL_H

#include "core/context.h"
#include "warpkit/occupancy.h"

enum {
    WKI_WARP_THREADS = 32,
    WKI_WARPGROUP_THREADS = 128,
    WKI_INPUT_COUNT = WK_OCCUPANCY_SETMAXNREG_MOST + 1,
    WKI_RESOURCE_COUNT = WK_RESOURCE_BARRIERS + 1
};

/* An architecture as compilers name it: sm_90a is {90, 'a'}. */
typedef struct {
    int number;
    char suffix;
} wki_arch;

/* Reads any spelling of an architecture, whether or not the table has it. */
bool wki_parse_arch(const char *text, size_t length, wki_arch *arch);

/* The same, or the name of a card. */
bool wki_parse_gpu(const char *text, wki_arch *arch);

static inline int wki_capability_number(const wk_capability *capability)
{
    return 10 * capability->major + capability->minor;
}

/* The table's newest row that is not newer than number. */
const wk_capability *wki_capability_at_most(int number);

/* From sm_90 on, a linker counts the system's reserve as part of a kernel's shared memory. */
static inline int wki_shared_without_reserve(int linked_bytes, int capability)
{
    int reserve = capability >= 90 ? wki_capability_at_most(capability)->shared_reserved : 0;
    return linked_bytes >= reserve ? linked_bytes - reserve : linked_bytes;
}

typedef struct {
    const wk_capability *capability;
    int64_t in[WKI_INPUT_COUNT]; /* by wk_occupancy_input */
} wki_launch;

/* The launch's threads must be above 0. */
wk_occupancy_result wki_fit(const wki_launch *launch);

/* The same, with one input changed. */
wk_occupancy_result wki_fit_with(const wki_launch *launch, wk_occupancy_input input, int64_t value);

/* The block size to assume where none is given. */
int wki_choose_threads(const wki_launch *launch);

/* The block size with the most active warps; of several, the nearest to a usual size. */
int wki_best_threads(const wki_launch *launch);

/* The most shared memory, static and dynamic, that one block of this launch may ask for. */
int wki_shared_ceiling(const wki_launch *launch);

static inline bool wki_shared_is_known(const wki_launch *launch)
{
    return launch->in[WK_OCCUPANCY_DYNAMIC_SHARED] != WK_NOT_STATED;
}

/* The least, where it is not known. */
static inline int64_t wki_shared_asked(const wki_launch *launch)
{
    return launch->in[WK_OCCUPANCY_SHARED] +
           (wki_shared_is_known(launch) ? launch->in[WK_OCCUPANCY_DYNAMIC_SHARED] : 0);
}

/* Block sizes worth advising are multiples of this. */
static inline int wki_thread_step(const wki_launch *launch)
{
    return launch->in[WK_OCCUPANCY_WARPGROUPS] || launch->in[WK_OCCUPANCY_SETMAXNREG_MOST]
               ? WKI_WARPGROUP_THREADS
               : WKI_WARP_THREADS;
}

/* setmaxnreg takes registers from its own block, and waits until they are free. False if the block
 * has too few even when all its other warpgroups have given up what they can. */
bool wki_setmaxnreg_is_met(const wki_launch *launch, int64_t threads);

/* The fit, with the figures that take a search: least_blocks_per_sm and least_occupancy. */
wk_occupancy_result wki_fit_range(const wki_launch *launch);

/* The launch with all its shared memory under WK_OCCUPANCY_SHARED, to be varied as one. */
static inline wki_launch wki_pool_shared(const wki_launch *launch)
{
    wki_launch pooled = *launch;
    pooled.in[WK_OCCUPANCY_SHARED] = wki_shared_asked(launch);
    pooled.in[WK_OCCUPANCY_DYNAMIC_SHARED] = 0;
    return pooled;
}

/* No launch draws more than one piece of each kind, and three reasons why it cannot happen. */
enum { WKI_MOST_ADVICE = 16, WKI_ADVICE_BYTES = 480 };

typedef struct {
    size_t count;
    wk_advice items[WKI_MOST_ADVICE];
    char texts[WKI_MOST_ADVICE][WKI_ADVICE_BYTES];
} wki_advice_list;

void wki_advise(const wki_launch *launch, wki_advice_list *list);

#endif
