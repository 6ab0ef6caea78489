/* Choosing the processor that does a call's work. A subject describes the call in terms of the
 * model's kinds of work, and the model gives the times. */
#ifndef WKI_COST_CHOICE_H
#define WKI_COST_CHOICE_H

#include "core/arrays.h"
#include "core/placement/model.h"

WKI_BEGIN_C

enum { WKI_MOST_COPIES = 6 };

typedef struct wki_cost {
    wki_work_kind work;
    double size;

    /* By wki_processor: how many times as much each item takes as one of the model's. The GPU is
     * taken to have that many more items, so that what a launch costs stays as it is. */
    double weight[2];
    double extra_gpu_ns;
    bool serial; /* the CPU will use one thread */

    int copy_count;
    struct {
        float words;
        uint8_t way; /* from WKI_COPY_IN to WKI_COPY_BOTH */
        bool pinned;
    } copies[WKI_MOST_COPIES];

    double repeats;        /* of all the above */
    wki_work_kind prelude; /* done once, at the same size, and on the CPU with the same weight */
    double prelude_gpu_weight;

    /* What the GPU needs first and keeps for later calls: a time, and bytes to copy there. The gain
     * that calls have forgone for lack of it adds up in *forgone_ns, or with NULL in the context.
     */
    double setup_ns;
    size_t setup_bytes;
    double *forgone_ns;

    unsigned needs; /* WKI_NEEDS_ bits; "auto" takes the CPU if the GPU lacks one */

    bool only_asking; /* no work follows, so no gain is forgone */

    /* A literal, to take the GPU if there is one, whatever the times: why. */
    const char *insisted;
} wki_cost;

wki_cost wki_cost_of(wki_work_kind work, double size);

/* Counts the transfer of an array to the GPU, back, or both. Device memory makes none. Managed
 * memory is copied as fast as pinned. */
void wki_cost_copy(wki_cost *cost, const wki_array *array, wki_work_kind way);

/* The GPU for device memory and for a "gpu" context. Otherwise the faster processor, and the CPU if
 * no GPU can be started. What must be set up first, CUDA included, is bought once the calls so far
 * would have gained its price, which at worst costs twice what foresight would. */
wki_processor wki_place(wk_context *ctx, const wki_array *arrays, int array_count,
                        const wki_cost *cost);

/* What the model expects of that processor, without copies. */
double wki_expected_ns(wk_context *ctx, const wki_cost *cost, wki_processor processor);

/* Records that a call takes the CPU without a choice; why is a literal. */
void wki_keep_on_cpu(wk_context *ctx, const char *why);

/* Records a call on host memory that is too short for a GPU, without weighing it. */
void wki_keep_short_call(wk_context *ctx, wki_work_kind work, size_t size);

/* src/backends/registry.c. While it is false, all memory is ordinary, and a short call need not ask
 * about each array. */
bool wki_driver_loaded(void);

/* What the last choice gave up by waiting with a setup; 0 if it did not wait. */
double wki_last_forgone_ns(const wk_context *ctx);

WKI_END_C

#endif
