/* The context as the subjects see it: errors, threads, and the record of what ran. */
#ifndef WKI_CONTEXT_H
#define WKI_CONTEXT_H

#include "core/types.h"

WKI_BEGIN_C

typedef enum { WKI_AUTO, WKI_CPU_ONLY, WKI_GPU_ONLY } wki_policy;
typedef enum { WKI_PORTABLE, WKI_AVX2, WKI_AVX512 } wki_simd;

/* Where a call runs and its memory lies: a context has the CPU and at most one GPU. */
typedef enum { WKI_CPU, WKI_GPU } wki_processor;

/* Whose code runs there. A subject lists its code by back end, and a missing entry means "not
 * supported":  {WKI_ON_CPU(a), WKI_ON_OPENCL(b), WKI_ON_CUDA(c)}.  WKI_ON_CUDA comes last, since
 * without nvcc it is empty. */
typedef enum { WKI_BACKEND_CPU, WKI_BACKEND_CUDA, WKI_BACKEND_OPENCL, WKI_BACKENDS } wki_backend_id;
#define WKI_ON_CPU(...) [WKI_BACKEND_CPU] = __VA_ARGS__
#define WKI_ON_OPENCL(...) [WKI_BACKEND_OPENCL] = __VA_ARGS__
#ifdef WKI_HAVE_CUDA
#define WKI_ON_CUDA(...) [WKI_BACKEND_CUDA] = __VA_ARGS__
#else
#define WKI_ON_CUDA(...)
#endif

/* What work may need, and a GPU may lack. The subnormal numbers are those of floats. */
enum { WKI_NEEDS_CUDA = 1, WKI_NEEDS_DOUBLES = 2, WKI_NEEDS_SUBNORMALS = 4 };

/* For arithmetic in doubles on elements of that type. */
static inline unsigned wki_needs_for_reals(wk_type type)
{
    return WKI_NEEDS_DOUBLES | (type == WK_F32 || type == WK_BF16 ? WKI_NEEDS_SUBNORMALS : 0);
}

/* The same, where integers are worked on as integers. */
static inline unsigned wki_needs_for_floats(wk_type type)
{
    return wki_type_is_float(type) ? wki_needs_for_reals(type) : 0;
}

typedef struct {
    void *memory;
    size_t bytes;
    bool lent;
} wki_scratch_block;

typedef struct wki_backend wki_backend;
typedef struct wki_placer wki_placer;

enum { WKI_ERROR_BYTES = 1024, WKI_MAX_THREADS = 1024 };

struct wk_context {
    wk_status open_status;
    wki_policy policy;
    int threads;   /* 0: OpenMP's default; read it through wki_threads */
    wki_simd simd; /* tests lower it to reach every variant */

    wki_placer
        *placer; /* what it knows of this machine's speed, and its last choice of a processor */

    const wki_backend *backend; /* of the GPU; NULL until that has been started */
    void *device;               /* that back end's own state */
    int depth;                  /* of wki_gpu_enter */
    int gpu_index; /* below 0 until one is chosen; -2 - n asks for n modulo the count */
    wki_backend_id asked_backend; /* that the index is of; the CPU's stands for the best one */
    char gpu_name[16];

    /* A back end's start may set these, which are 0 for a GPU like the built-in model's. */
    unsigned gpu_lacks;          /* WKI_NEEDS_ bits */
    double gpu_slowness;         /* a guess at its kernels' times over the model's */
    size_t most_gpu_block_bytes; /* of one allocation */

    bool met_lack; /* wki_gpu_check_needs has refused something since this was last cleared */

    size_t device_memory_limit;
    wki_scratch_block scratch[2]; /* by wki_processor */

    /* When above 0, each allocation counts it down and the one that reaches 0 fails. */
    unsigned allocations_until_failure;

    const char *last_device;
    const char *last_method;
    wk_phase_callback *on_phase;
    void *phase_user;
    wk_progress_callback *on_progress;
    void *progress_user;

    char error[WKI_ERROR_BYTES];
};

/* Every public call begins with this: it refuses a NULL context and one whose open failed. */
static inline wk_status wki_usable(const wk_context *ctx)
{
    return ctx ? ctx->open_status : WK_BAD_ARGUMENT;
}

/* Stores the message for wk_error, which may be among the arguments, to be wrapped. */
void wki_set_error(wk_context *ctx, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Stores the message and gives status. A macro, so that analysers see which status comes back. */
#define wki_fail(ctx, status, ...) (wki_set_error(ctx, __VA_ARGS__), (status))

/* Refuses what wk_open would not understand. */
wk_status wki_check_device_name(wk_context *ctx, const char *device);

/* wki_usable, and then a refusal of any flag but the known ones. */
wk_status wki_check_flags(wk_context *ctx, unsigned flags, unsigned known_flags);

/* Threads to ask of OpenMP: give it to every parallel region as num_threads. It is 1 in a forked
 * child, where a larger team would hang. OpenMP may grant fewer. */
int wki_threads(const wk_context *ctx);

/* Threads for a light pass over so many items. */
static inline int wki_pass_threads(const wk_context *ctx, size_t count)
{
    return count < 32768 ? 1 : (int)wki_min((size_t)wki_threads(ctx), count / 32768 + 1);
}

double wki_now_ms(void);

/* Records, for wk_last_device and wk_last_method, where a call ran; method must be a literal. */
void wki_ran(wk_context *ctx, wki_processor processor, const char *method);

/* Time a phase: began = wki_phase_begin(ctx), the work, then wki_phase_end. Both cost nothing
 * without a phase callback. */
static inline double wki_phase_begin(const wk_context *ctx)
{
    return ctx->on_phase ? wki_now_ms() : 0.0;
}
void wki_phase_end(wk_context *ctx, double began_ms, const char *phase, wki_processor processor,
                   const char *method);

/* Tells the progress callback, if any; WK_CANCELLED if it asks to stop. */
wk_status wki_progress(wk_context *ctx, const char *phase, uint64_t done, uint64_t total);

/* Where one of so many even shares begins, of threads or of ranks; share may equal shares. */
static inline size_t wki_share_start(size_t total, int shares, int share)
{
    return total / (size_t)shares * (size_t)share + wki_min(total % (size_t)shares, (size_t)share);
}

WKI_END_C

#endif
