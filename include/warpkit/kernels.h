/* What the compiler gave each CUDA kernel, read from a build log, a binary or a source file.
 * None of this needs a GPU. The context must outlive both kinds of handle, and holds their
 * messages. */
#ifndef WARPKIT_KERNELS_H
#define WARPKIT_KERNELS_H

#include "core.h"

#ifdef __cplusplus
extern "C" {
#endif

#define WK_NOT_STATED (-1)

/* Whether a kernel's code uses dynamic shared memory (extern __shared__). */
typedef enum wk_dynamic_shared {
    WK_DYNAMIC_NONE = 0,     /* for a log, only that there is no sign of it */
    WK_DYNAMIC_POSSIBLE = 1, /* a binary without PTX, or a log, points to it */
    WK_DYNAMIC_USED = 2
} wk_dynamic_shared;

typedef enum wk_launch_origin {
    WK_LAUNCH_UNKNOWN = 0,
    WK_LAUNCH_SOURCE = 1, /* a constant in the host code */
    WK_LAUNCH_COMMENT = 2,
    WK_LAUNCH_FILE = 3,
    WK_LAUNCH_CALLER = 4 /* wk_kernels_set_launch */
} wk_launch_origin;

/* One way in which a kernel is launched. The library owns these records and the next, and may add
 * fields at their end. */
typedef struct wk_kernel_launch {
    int threads;              /* in a block, or 0 if unknown */
    int dynamic_shared_bytes; /* or WK_NOT_STATED */
    int64_t grid;             /* blocks, or 0 if unknown */
    wk_launch_origin threads_from, dynamic_shared_from;
    const char *source; /* the file with the launch or its statement, or NULL */
    int source_line;
} wk_kernel_launch;

typedef struct wk_kernel {
    const char *name; /* as in the input, which usually means mangled */
    char arch[16];    /* "sm_90a", or "" if the input does not say */
    int capability;   /* 10 major + minor, or 0 if the input does not say */
    int registers;
    int shared_bytes; /* static, without the system's reserve */

    /* 1 if shared_bytes comes from a linker and the capability is unknown: from 9.0 on, it then
     * includes the reserve. wk_occupancy_set_kernel allows for that. */
    int shared_may_include_reserve;

    /* Each of these may be WK_NOT_STATED. Logs give spills in bytes, binaries in instructions. */
    int barriers;
    int stack_bytes;
    int spill_store_bytes;
    int spill_load_bytes;
    int spill_instructions;
    int parameter_count;

    int max_threads;      /* from __launch_bounds__, or 0 */
    int required_threads; /* the only block size that it accepts, or 0 */

    const char *source; /* where it is defined, or NULL; a binary needs -lineinfo for this */
    int source_line;    /* from 1 */
    int log_line;       /* where a log names it, or 0 */

    wk_dynamic_shared dynamic_shared;
    int needs_warpgroups; /* 1 if it has wgmma or setmaxnreg, so blocks are multiples of 128 */
    /* The least and the most registers that it asks for with setmaxnreg. 0 without that, and
     * WK_NOT_STATED in a log for an architecture that has it. */
    int setmaxnreg_least, setmaxnreg_most;

    size_t launch_count; /* those that are known; read them with wk_kernel_launch_at */
    const wk_kernel_launch *const *launches;
} wk_kernel;

/* Each distinct launch; NULL past the last. Where none is known, launch 0 says so, and has 0 bytes
 * of dynamic shared memory only for a kernel that is WK_DYNAMIC_NONE. */
WK_API const wk_kernel_launch *wk_kernel_launch_at(const wk_kernel *kernel, size_t index);

typedef struct wk_kernels wk_kernels;

/* Reads the output of ptxas -v, nvlink -v or cuobjdump -res-usage, or a cubin, fatbin, object,
 * archive, executable or shared library, told apart by content. A path of "-" is standard input.
 * An input without kernels is WK_BAD_INPUT, and the message says what to do about it.
 * Beyond the list itself, memory is bounded by the largest cubin. */
WK_API wk_status wk_kernels_read(wk_context *context, const char *path, wk_kernels **kernels);

/* The same, from memory. name is for messages. */
WK_API wk_status wk_kernels_read_bytes(wk_context *context, const char *name, const void *bytes,
                                       size_t count, wk_kernels **kernels);

WK_API void wk_kernels_close(wk_kernels *kernels); /* takes NULL */

/* In the order of the input. A kernel that is there twice with the same figures counts once. */
WK_API size_t wk_kernels_count(const wk_kernels *kernels);
WK_API const wk_kernel *wk_kernels_at(const wk_kernels *kernels, size_t index); /* or NULL */

/* What a user should know about how the list came about; NULL past the end. */
WK_API const char *wk_kernels_note(const wk_kernels *kernels, size_t index);

/* Keeps the code that a GPU of this capability (10 major + minor) would run: of each kernel, the
 * newest build that suits it. If none does, it keeps the nearest architecture, with a note. */
WK_API wk_status wk_kernels_select(wk_kernels *kernels, int capability);

/* A second list of the same kernels, to select from. Close it before the first. */
WK_API wk_status wk_kernels_copy(const wk_kernels *kernels, wk_kernels **copy);

/* Takes a statement such as "scale<8> threads=32x8 dynamic-smem=40K grid=1000", whose figures
 * replace those of the kernel's known launches. A second for the same kernel adds a launch. The
 * name may leave out namespaces and arguments; "*" fills in only what is unknown, for every kernel.
 * *matches, unless that is NULL, is the number of kernels named. */
WK_API wk_status wk_kernels_set_launch(wk_kernels *kernels, const char *statement, size_t *matches);

/* Writes name as a programmer would, such as "scale<8>(float*)", or as it is if it is not mangled.
 * Text that does not fit in size bytes is cut, and ends in "...". */
WK_API void wk_kernel_readable_name(const char *name, char *readable, size_t size);

/* ---- From source ---- */

/* Runs nvcc, and nothing else, in a private temporary folder. Of the flags in a
 * compile_commands.json it passes on only those that are known to shape device code and to run
 * nothing, so a project's files need not be trusted. */
typedef struct wk_nvcc wk_nvcc;

typedef enum wk_nvcc_option {
    /* The compiler. The default is $CUDACXX, else nvcc in PATH, $CUDA_HOME or /usr/local/cuda. */
    WK_NVCC_PROGRAM = 0,
    /* A compile_commands.json or its folder; "" for none. The default is the nearest one in the
     * source's folder or above, or in a "build" folder there. A source that it does not list takes
     * the flags of the nearest .cu file. */
    WK_NVCC_DATABASE = 1,
    /* Adds one argument of the caller's own, after those of the database. These are trusted. */
    WK_NVCC_FLAG = 2,
    /* Adds a capability ("9.0", "sm_90a", "A100") to compile for, in place of any that the flags
       name. */
    WK_NVCC_ARCH = 3,
    /* Adds a capability to compile for if nothing else names one. */
    WK_NVCC_DEFAULT_ARCH = 4,
    /* A file of statements as for wk_kernels_set_launch, one a line; "" for none. The default is
     * the nearest warpkit-launches.txt in the input's folder or above. */
    WK_NVCC_LAUNCHES = 5
} wk_nvcc_option;

WK_API wk_status wk_nvcc_open(wk_context *context, wk_nvcc **nvcc);
WK_API void wk_nvcc_close(wk_nvcc *nvcc); /* takes NULL */
WK_API wk_status wk_nvcc_set(wk_nvcc *nvcc, wk_nvcc_option option, const char *value);

/* A source that does not compile is WK_BAD_INPUT; one without kernels gives an empty list. The
 * context's progress callback is called while nvcc runs, and may stop it. Launches come from the
 * host code, from comments such as "// warpkit: threads=256" at a kernel, and from
 * WK_NVCC_LAUNCHES.
 */
WK_API wk_status wk_kernels_compile(wk_nvcc *nvcc, const char *source, wk_kernels **kernels);

/* 1 if the name ends as that of a CUDA or C++ source or header does. */
WK_API int wk_kernels_is_source(const char *path);

/* Compiles a source, and reads any other input with the launches of WK_NVCC_LAUNCHES. Only a source
 * needs nvcc to be installed. */
WK_API wk_status wk_kernels_load(wk_nvcc *nvcc, const char *path, wk_kernels **kernels);

/* All that the last compilation printed. Valid until the next. */
WK_API const char *wk_nvcc_output(const wk_nvcc *nvcc);

#ifdef __cplusplus
}
#endif

#endif
