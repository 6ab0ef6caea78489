/* Compiling and loading kernels, as the rest of the library sees it. */
#ifndef WKI_KERNELS_NVCC_H
#define WKI_KERNELS_NVCC_H

#include "formats/kernels/reader.h"

#include <sys/stat.h>

/* The file in which nvcc places an error in a request's name. */
#define WKI_NAME_UNIT "kernel-name"

/* One kernel's machine code, without the launches that wk_kernels_compile goes on to read. */
typedef struct {
    const char *text; /* in place of the file's, or NULL */
    const char *name; /* as C++ has it, which instantiates a template; or NULL */

    char *symbol; /* of that name; the caller frees it */
    void (*on_cubin)(void *user, const void *cubin, size_t bytes);
    void *user;
} wki_nvcc_request;

wk_status wki_nvcc_compile_code(wk_nvcc *nvcc, const char *source, wki_nvcc_request *request);

/* Whether there is a compiler to run. */
bool wki_nvcc_found(const wk_nvcc *nvcc);

/* ---- stated.c ---- */

wk_status wki_read_launch_comments(wk_kernels *kernels);

/* path is the file, "" for none, or NULL for the one nearest to the input. */
wk_status wki_read_launch_file(wk_kernels *kernels, const char *path, const char *input);

static inline bool wki_is_regular_file(const char *path)
{
    struct stat about;
    return stat(path, &about) == 0 && S_ISREG(about.st_mode);
}

#endif
