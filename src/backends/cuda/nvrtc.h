/* Compiling CUDA source at run time with NVRTC. It needs no GPU, no driver and no CUDA in the
 * build.
 *
 * The library is looked for on the loader's path, then under CUDA_HOME, CUDA_PATH and
 * /usr/local/cuda. WARPKIT_NVRTC names the one file to use instead, or is "off". */
#ifndef WKI_NVRTC_H
#define WKI_NVRTC_H

#include "core/context.h"

WKI_BEGIN_C

typedef struct {
    const char *source;
    const char *file_name;  /* for the log; may be NULL */
    int compute_capability; /* 10 major + minor */
    const char *const *options;
    size_t option_count;
    const char *const *names; /* kernels as C++ names them, such as "scale<float>" */
    size_t name_count;
} wki_compile_request;

typedef struct {
    void *cubin;
    size_t cubin_bytes;
    char *log;
    char **lowered_names; /* the symbol of each of the request's names */
    size_t name_count;
} wki_compiled;

/* Loads NVRTC, which takes about half a second the first time, and gives its version as 1000 major
 * + 10 minor. WK_NO_DEVICE and the way out where it is not available. */
wk_status wki_nvrtc_version(wk_context *ctx, int *version);

/* WK_NO_DEVICE as above; WK_BAD_ARGUMENT for an option or architecture that NVRTC refuses, and
 * WK_BAD_INPUT for source that does not compile, both with the log. Whatever the status,
 * wki_compiled_free must follow. */
wk_status wki_nvrtc_compile(wk_context *ctx, const wki_compile_request *request,
                            wki_compiled *compiled);
void wki_compiled_free(wki_compiled *compiled);

WKI_END_C

#endif
