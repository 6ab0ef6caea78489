/* What the merges and the further sorts do around their own work: admit the arrays, choose a side,
 * reserve scratch memory, and on the GPU bring in and out what is not device memory. */
#ifndef WKI_SORT_CALL_H
#define WKI_SORT_CALL_H

#include "core/memory.h"
#include "core/placement.h"
#include "warpkit/sort_algorithms.h"

WKI_BEGIN_C

enum { WKI_MOST_CALL_ARRAYS = 6 };
enum { WKI_READ = 1, WKI_WRITTEN = 2 };

/* Work runs twice. In the sizing run it only takes its parts from the layout. */
static inline bool wki_sizing(const wki_layout *layout)
{
    return layout->base == NULL;
}

typedef struct wki_call wki_call;
struct wki_cost;

struct wki_call {
    const char *phase;
    const char *methods[2]; /* by wki_side; literals */
    void *job;

    /* data has each array where the side can reach it. Work on the GPU may still be running on
     * return. */
    wk_status (*work)(wk_context *ctx, wki_side side, wki_call *call, void *const *data,
                      wki_layout *layout);

    int array_count;
    wki_array arrays[WKI_MOST_CALL_ARRAYS];
    unsigned uses[WKI_MOST_CALL_ARRAYS];
    bool has_waited; /* for the stream, with nothing queued since */
};

/* The array is the next of data. It may be empty. */
static inline void wki_call_add(wki_call *call, const char *name, const void *data, size_t count,
                                size_t item_bytes, size_t alignment, unsigned use)
{
    wki_array array = {name, data, count, item_bytes, alignment, WK_HOST};
    call->arrays[call->array_count] = array;
    call->uses[call->array_count++] = use;
}

/* Sets *index to that of the named algorithm of a list. NULL names the last, which is the default.
 */
wk_status wki_find_algorithm(wk_context *ctx, const wk_algorithm *(*list)(int index),
                             const char *name, int *index);

/* Arrays that are only read may overlap. Afterwards each array's kind is known. */
wk_status wki_call_admit(wk_context *ctx, wki_call *call);

/* For an admitted call. It adds the arrays' copies to the cost. */
wk_status wki_call_run(wk_context *ctx, wki_call *call, struct wki_cost *cost);

WKI_END_C

#endif
