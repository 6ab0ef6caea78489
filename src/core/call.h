/* The runner. A subject describes a call: its arrays, its cost, and a method for each back end.
 * The runner checks the arrays, places the call, reserves scratch memory, stages what the chosen
 * processor cannot reach, splits the call into chunks if it may, and falls back to the CPU. */
#ifndef WKI_CALL_H
#define WKI_CALL_H

#include "core/arrays.h"
#include "core/device.h"
#include "core/memory.h"
#include "core/placement/choice.h"

WKI_BEGIN_C

enum { WKI_MOST_CALL_ARRAYS = 8 };

/* How a call uses an array. */
enum {
    WKI_READ = 1,
    WKI_WRITTEN = 2,
    WKI_CHUNKED = 4,  /* in a streaming call: it has an item for each of the call's */
    WKI_LENGTH = 8,   /* one size_t that the method writes: how many items ... */
    WKI_TRIMMED = 16, /* ... it wrote to each of these, whose count is only their room */
};

/* For a written array: it may be exactly the call's array of that index. The method must then work
 * in place, and may be made to where both are staged. */
#define WKI_MAY_BE(index) (256U << (index))

/* Every chunk but the last is a power of two of at least this many bytes of the first array. */
enum { WKI_LEAST_CHUNK_BYTES = 64 * 1024 };

typedef struct wki_call wki_call;

/* What a method is given. */
typedef struct {
    const wki_call *call;
    void *job;
    wki_processor processor;
    wki_backend_id backend;

    /* The arrays, where the processor reaches them. Those that are staged are NULL in the plan. */
    void *data[WKI_MOST_CALL_ARRAYS];
    size_t first, count; /* this chunk's items; unless streaming, all of the first array's */

    bool staged;        /* some array is, so the runner will wait for the result anyway */
    bool declined;      /* run sets it if it turned the call down and wrote nothing */
    const char *method; /* for wk_last_method; run may put another literal */
} wki_frame;

typedef wk_status wki_call_step(wk_context *ctx, wki_frame *frame, wki_layout *scratch);

/* plan takes the method's scratch memory from a layout without a base, and changes nothing but the
 * job; it may be NULL. run gets that much, and on a GPU need only queue its work. One function can
 * be both, if it returns early where wki_planning says so. */
typedef struct {
    const char *name; /* a literal */
    wki_call_step *plan, *run;
} wki_method;

struct wki_call {
    const char *phase;
    const char *name;                 /* for a refusal, where the phase would mislead; or NULL */
    wki_method methods[WKI_BACKENDS]; /* without run: not supported there */
    void *job;
    wki_cost cost; /* without the arrays' copies */

    /* It takes its WKI_CHUNKED arrays a chunk at a time, in order, so staging needs little memory.
     * The first array is one of them. Managed memory is prefetched, not staged. */
    bool streaming;
    bool never_waits;     /* with device memory alone; so it can be captured in a graph */
    bool has_waited;      /* for the stream, with nothing queued since */
    const char *cpu_only; /* a literal, to take the CPU whatever the context's device: why */

    /* May be NULL. Brings to the processor what the subject keeps there between calls, before the
     * plan is made. */
    wk_status (*prepare)(wk_context *ctx, wki_call *call, wki_processor processor);

    /* May be NULL. Does a call that a "gpu" context has no room for, and none of whose arrays is
     * device memory. */
    wk_status (*out_of_core)(wk_context *ctx, const wki_call *call);

    bool admitted;
    int array_count;
    wki_array arrays[WKI_MOST_CALL_ARRAYS];
    unsigned uses[WKI_MOST_CALL_ARRAYS];
};

/* The array is the next of a frame's data. It may be empty, and is then not looked at. */
static inline void wki_call_add(wki_call *call, const char *name, const void *data, size_t count,
                                size_t item_bytes, size_t alignment, unsigned use)
{
    wki_array array = {name, data, count, item_bytes, alignment, WK_HOST};
    call->arrays[call->array_count] = array;
    call->uses[call->array_count++] = use;
}

/* Checks the arrays and learns their kinds of memory; those that are only read may overlap. Only a
 * subject that needs the kinds beforehand calls this itself. */
wk_status wki_call_admit(wk_context *ctx, wki_call *call);

/* Where an admitted call would run; it adds the copies to its cost. */
wki_processor wki_call_place(wk_context *ctx, wki_call *call);

wk_status wki_call_run(wk_context *ctx, wki_call *call);

/* What must be lent for the call, if all its arrays were of that kind. They are not looked at. */
wk_status wki_call_scratch_bytes(wk_context *ctx, wki_call *call, wk_memory kind, size_t *bytes);

WKI_END_C

#endif
