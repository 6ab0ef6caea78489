/* Contexts, errors, memory and devices: what every subject shares.
 *
 * Arrays. A pointer may be host, pinned, managed or device memory, mixed freely, and needs only
 * the alignment of its element. If any array of a call is not device memory, the call returns when
 * the result is there. With device memory alone the work is ordered on the context's stream; the
 * call may wait for that stream, never for the whole device.
 *
 * Failure. Nothing here prints or exits. A call refused for its arguments or for lack of memory
 * leaves the caller's data as it was, and the context stays usable.
 *
 * Threads. A context serves one thread at a time; contexts are independent. In a child forked from
 * a process that had threads, work runs on one CPU thread and the GPU is reported unavailable. */
#ifndef WARPKIT_CORE_H
#define WARPKIT_CORE_H

#include <stddef.h>
#include <stdint.h>

#define WK_VERSION "0.1.0"

#if defined(__GNUC__)
#define WK_API __attribute__((visibility("default")))
#else
#define WK_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef enum wk_status {
    WK_OK = 0,
    WK_BAD_ARGUMENT = 1,  /* the call itself is wrong */
    WK_OUT_OF_MEMORY = 2, /* on the host or on the GPU */
    WK_NO_DEVICE = 3,     /* the requested GPU cannot be used */
    WK_DEVICE_ERROR = 4,  /* the GPU failed while working; the arrays' contents are undefined */
    WK_BAD_INPUT = 5,     /* a file's or an array's content is wrong or ambiguous */
    WK_IO_ERROR = 6,      /* reading or writing failed */
    WK_CANCELLED = 7,     /* the progress callback asked to stop */
    WK_DIVERGED = 8       /* a simulation has become unstable */
} wk_status;

typedef enum wk_type {
    WK_U8 = 0,
    WK_U16 = 1,
    WK_U32 = 2,
    WK_U64 = 3,
    WK_I8 = 4,
    WK_I16 = 5,
    WK_I32 = 6,
    WK_I64 = 7,
    WK_F32 = 8,
    WK_F64 = 9,
    WK_F16 = 10, /* IEEE 754 binary16 */
    WK_BF16 = 11 /* bfloat16: the upper half of a binary32 */
} wk_type;

/* The version of the library that is running, as WK_VERSION gives that of the header. */
WK_API const char *wk_version(void);

/* Bytes in one element, and its name ("u32"); 0 and NULL for a value that is no wk_type. */
WK_API size_t wk_type_size(wk_type type);
WK_API const char *wk_type_name(wk_type type);

/* ---- Contexts ---- */

typedef struct wk_context wk_context;

/* device is "cpu", "gpu", "gpu:N", "opencl", "opencl:N", or "auto" (also NULL). "auto" places each
 * call where it should run faster and starts a GPU only for a call that needs it. The others never
 * fall back to the CPU, and refuse what their device cannot do. The GPUs of "gpu" and "auto" are
 * CUDA's if it can use any, and otherwise OpenCL's.
 * A failed open still gives a context, good only for wk_error and wk_close. */
WK_API wk_status wk_open(wk_context **context, const char *device);

/* Waits for the context's own work and frees its scratch memory. Takes NULL. */
WK_API void wk_close(wk_context *context);

/* The last failure in words, or "" if there was none. Valid until the next call on the context. */
WK_API const char *wk_error(const wk_context *context);

/* Orders later GPU work on cuda_stream (a cudaStream_t; NULL is CUDA's default stream), after all
 * that is queued on the previous stream, which must still exist. */
WK_API wk_status wk_set_stream(wk_context *context, void *cuda_stream);

/* The same, but only after the context's own earlier work: for a context that serves several
 * independent streams in turn. The previous stream need not exist any more. */
WK_API wk_status wk_switch_stream(wk_context *context, void *cuda_stream);

/* Waits until the context's stream is idle. */
WK_API wk_status wk_synchronize(wk_context *context);

/* CPU threads for later calls, at most 1024; 0 restores OpenMP's default (OMP_NUM_THREADS). */
WK_API wk_status wk_set_threads(wk_context *context, int threads);

/* ---- Memory ---- */

typedef enum wk_memory {
    WK_HOST = 0,    /* ordinary memory */
    WK_PINNED = 1,  /* host memory that the GPU copies at full speed */
    WK_MANAGED = 2, /* moves between host and GPU on demand; with OpenCL, it is pinned */
    WK_DEVICE = 3   /* GPU memory; the host cannot touch it */
} wk_memory;

/* Every kind but WK_HOST needs a GPU. *pointer is NULL after a failure, and for 0 bytes. */
WK_API wk_status wk_alloc(wk_context *context, wk_memory kind, size_t bytes, void **pointer);

/* Frees what wk_alloc gave, after the work queued on the context's stream. Takes NULL. */
WK_API wk_status wk_free(wk_context *context, void *pointer);

/* Copies between any two kinds of memory. The ranges must not overlap. */
WK_API wk_status wk_copy(wk_context *context, void *to, const void *from, size_t bytes);

/* A context keeps its scratch memory between calls; this gives it back. */
WK_API wk_status wk_release_scratch(wk_context *context);

/* Has later calls use this memory in place of scratch of their own: device or managed memory for
 * work on the GPU, host or pinned memory for work on the CPU. A call that needs more fails with
 * WK_OUT_OF_MEMORY. NULL ends both loans. */
WK_API wk_status wk_lend_scratch(wk_context *context, void *memory, size_t bytes);

/* Caps the GPU memory that the context takes for itself; 0 lifts the cap. */
WK_API wk_status wk_set_device_memory_limit(wk_context *context, size_t bytes);

/* ---- Seeing what ran ---- */

/* Where the last computing call ran ("cpu", "gpu:0", "opencl:0") and by which method; "" before the
 * first. The words are for people and may change. */
WK_API const char *wk_last_device(const wk_context *context);
WK_API const char *wk_last_method(const wk_context *context);

/* Called after each phase of a call, on the caller's thread. To time its phases, a call without
 * WK_NO_WAIT then waits for the GPU after each. NULL turns it off. */
typedef void wk_phase_callback(void *user, const char *phase, const char *device,
                               const char *method, double elapsed_ms);
WK_API wk_status wk_set_phase_callback(wk_context *context, wk_phase_callback *callback,
                                       void *user);

/* Called now and then during long work, on the caller's thread. total is 0 where it is unknown.
 * A result other than 0 stops the call with WK_CANCELLED. NULL turns it off. */
typedef int wk_progress_callback(void *user, const char *phase, uint64_t done, uint64_t total);
WK_API wk_status wk_set_progress_callback(wk_context *context, wk_progress_callback *callback,
                                          void *user);

/* ---- Devices ---- */

typedef struct wk_devices wk_devices;

/* The library owns these records and may add fields at their end. */
typedef struct wk_cpu_info {
    char name[64];
    const char *simd; /* the widest instructions in use: "avx512", "avx2" or "portable" */
    int threads;
} wk_cpu_info;

typedef struct wk_gpu_info {
    char name[256];
    char problem[256]; /* why it cannot be used, or "" */
    int major, minor;  /* compute capability */
    int multiprocessors;
    int driver_version; /* the newest CUDA that the driver runs, as 1000 major + 10 minor */
    size_t memory_bytes;
    size_t l2_bytes;
    const char *kind; /* "gpu"; an OpenCL device may also be "cpu" or "other" */

    /* For an OpenCL device, whose multiprocessors are its compute units. */
    char driver[128];
    int lacks_doubles;
} wk_gpu_info;

/* Surveys the machine, whatever device the context was opened on; this starts CUDA and OpenCL.
 * A machine without a GPU is no failure: the problems then say why there is none. The calls with
 * gpu in their names list CUDA's GPUs, and those with opencl the N of "opencl:N", GPUs first. */
WK_API wk_status wk_devices_open(wk_context *context, wk_devices **devices);
WK_API void wk_devices_close(wk_devices *devices);
WK_API const wk_cpu_info *wk_devices_cpu(const wk_devices *devices);
WK_API int wk_devices_gpu_count(const wk_devices *devices);
WK_API const wk_gpu_info *wk_devices_gpu(const wk_devices *devices, int index); /* or NULL */
WK_API const char *wk_devices_gpu_problem(const wk_devices *devices);
WK_API const wk_gpu_info *wk_devices_opencl(const wk_devices *devices, int index); /* or NULL */
WK_API const char *wk_devices_opencl_problem(const wk_devices *devices);

#ifdef __cplusplus
}
#endif

#endif
