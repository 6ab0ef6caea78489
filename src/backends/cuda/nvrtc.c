#include "backends/cuda/nvrtc.h"

#include "core/memory.h"
#include "core/symbols.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#ifndef WKI_CUDA_MAJOR
#define WKI_CUDA_MAJOR 13
#endif

/* From nvrtc.h, which a build without the toolkit lacks. A program is an opaque pointer. */
enum { NVRTC_OUT_OF_MEMORY = 1, NVRTC_INVALID_OPTION = 5, NVRTC_COMPILATION = 6 };
typedef int size_getter(void *program, size_t *bytes);
typedef int bytes_getter(void *program, char *bytes);

typedef struct {
    int (*version)(int *major, int *minor);
    const char *(*error_string)(int result);
    int (*create)(void **program, const char *source, const char *name, int header_count,
                  const char *const *headers, const char *const *header_names);
    int (*destroy)(void **program);
    int (*add_name)(void *program, const char *name);
    int (*compile)(void *program, int option_count, const char *const *options);
    int (*lowered_name)(void *program, const char *name, const char **lowered);
    size_getter *log_size, *cubin_size;
    bytes_getter *log, *cubin;
} nvrtc_api;

/* The library stays in the process, so later calls find it at once. */
static bool load_file(const char *path, nvrtc_api *api)
{
    void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
    if (!library)
        return false;
    bool complete = wki_find_symbol(library, "nvrtcVersion", &api->version) &&
                    wki_find_symbol(library, "nvrtcGetErrorString", &api->error_string) &&
                    wki_find_symbol(library, "nvrtcCreateProgram", &api->create) &&
                    wki_find_symbol(library, "nvrtcDestroyProgram", &api->destroy) &&
                    wki_find_symbol(library, "nvrtcAddNameExpression", &api->add_name) &&
                    wki_find_symbol(library, "nvrtcCompileProgram", &api->compile) &&
                    wki_find_symbol(library, "nvrtcGetLoweredName", &api->lowered_name) &&
                    wki_find_symbol(library, "nvrtcGetProgramLogSize", &api->log_size) &&
                    wki_find_symbol(library, "nvrtcGetProgramLog", &api->log) &&
                    wki_find_symbol(library, "nvrtcGetCUBINSize", &api->cubin_size) &&
                    wki_find_symbol(library, "nvrtcGetCUBIN", &api->cubin);
    dlclose(library);
    return complete;
}

static bool load_from(const char *root, const char *folder, nvrtc_api *api)
{
    /* A driver runs only cubins of its own major version or an older one, so the version that this
     * build needs of the driver anyway comes first. */
    static const int majors[] = {WKI_CUDA_MAJOR, 13, 12};
    for (size_t i = 0; root && i < WKI_COUNT_OF(majors); i++) {
        char path[PATH_MAX];
        int length = snprintf(path, sizeof path, "%s%slibnvrtc.so.%d", root, folder, majors[i]);
        if (length < PATH_MAX && load_file(path, api))
            return true;
    }
    return false;
}

static wk_status load(wk_context *ctx, nvrtc_api *api)
{
    const char *chosen = secure_getenv("WARPKIT_NVRTC");
    if (chosen && *chosen) {
        if (strcmp(chosen, "off") != 0 && load_file(chosen, api))
            return WK_OK;
        return wki_fail(ctx, WK_NO_DEVICE,
                        "NVRTC is not available: WARPKIT_NVRTC is \"%.300s\"; unset it, or set it "
                        "to the path of libnvrtc.so",
                        chosen);
    }
    if (load_from("", "", api))
        return WK_OK;
    const char *roots[] = {secure_getenv("CUDA_HOME"), secure_getenv("CUDA_PATH"),
                           "/usr/local/cuda"};
    for (size_t i = 0; i < WKI_COUNT_OF(roots); i++)
        if (load_from(roots[i], "/lib64/", api) || load_from(roots[i], "/lib/", api))
            return WK_OK;
    return wki_fail(ctx, WK_NO_DEVICE,
                    "NVRTC is not available: install the CUDA toolkit (12 or 13), or set "
                    "WARPKIT_NVRTC to the path of libnvrtc.so");
}

static wk_status check(wk_context *ctx, const nvrtc_api *api, int result)
{
    if (result == 0)
        return WK_OK;
    return wki_fail(ctx, result == NVRTC_OUT_OF_MEMORY ? WK_OUT_OF_MEMORY : WK_DEVICE_ERROR,
                    "NVRTC failed: %s", api->error_string(result));
}

wk_status wki_nvrtc_version(wk_context *ctx, int *version)
{
    nvrtc_api api;
    int major = 0;
    int minor = 0;
    wk_status st = load(ctx, &api);
    if (st == WK_OK)
        st = check(ctx, &api, api.version(&major, &minor));
    *version = 1000 * major + 10 * minor;
    return st;
}

static wk_status fetch(wk_context *ctx, const nvrtc_api *api, void *program, size_getter *get_size,
                       bytes_getter *get, void **memory, size_t *bytes)
{
    wk_status st = check(ctx, api, get_size(program, bytes));
    if (st == WK_OK)
        st = wki_alloc_array(ctx, *bytes, 1, memory);
    return st == WK_OK ? check(ctx, api, get(program, *memory)) : st;
}

static wk_status fetch_names(wk_context *ctx, const nvrtc_api *api, void *program,
                             const wki_compile_request *request, wki_compiled *compiled)
{
    wk_status st = wki_alloc_array(ctx, request->name_count, sizeof(char *),
                                   (void **)&compiled->lowered_names);
    for (size_t i = 0; st == WK_OK && i < request->name_count; i++) {
        const char *lowered = "";
        void *copy = NULL;
        st = check(ctx, api, api->lowered_name(program, request->names[i], &lowered));
        if (st == WK_OK)
            st = wki_alloc_array(ctx, strlen(lowered) + 1, 1, &copy);
        if (st == WK_OK)
            compiled->lowered_names[compiled->name_count++] =
                memcpy(copy, lowered, strlen(lowered) + 1);
    }
    return st;
}

static wk_status compile(wk_context *ctx, const nvrtc_api *api, void *program,
                         const wki_compile_request *request, wki_compiled *compiled)
{
    const char **options = NULL;
    wk_status st =
        wki_alloc_array(ctx, request->option_count + 1, sizeof *options, (void **)&options);
    if (st != WK_OK)
        return st;
    char architecture[48];
    snprintf(architecture, sizeof architecture, "--gpu-architecture=sm_%d",
             request->compute_capability);
    options[0] = architecture;
    for (size_t i = 0; i < request->option_count; i++)
        options[i + 1] = request->options[i];
    int result = api->compile(program, (int)request->option_count + 1, options);
    free(options);

    size_t log_bytes = 0;
    st = fetch(ctx, api, program, api->log_size, api->log, (void **)&compiled->log, &log_bytes);
    if (st != WK_OK)
        return st;
    if (result == NVRTC_INVALID_OPTION)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "NVRTC refuses an option for sm_%d: %.900s",
                        request->compute_capability, compiled->log);
    if (result == NVRTC_COMPILATION)
        return wki_fail(ctx, WK_BAD_INPUT, "the source does not compile:\n%.900s", compiled->log);
    return check(ctx, api, result);
}

wk_status wki_nvrtc_compile(wk_context *ctx, const wki_compile_request *request,
                            wki_compiled *compiled)
{
    *compiled = (wki_compiled){0};
    nvrtc_api api;
    void *program = NULL;
    wk_status st = load(ctx, &api);
    if (st == WK_OK)
        st = check(ctx, &api,
                   api.create(&program, request->source, request->file_name, 0, NULL, NULL));
    for (size_t i = 0; st == WK_OK && i < request->name_count; i++)
        st = check(ctx, &api, api.add_name(program, request->names[i]));
    if (st == WK_OK)
        st = compile(ctx, &api, program, request, compiled);
    if (st == WK_OK)
        st = fetch(ctx, &api, program, api.cubin_size, api.cubin, &compiled->cubin,
                   &compiled->cubin_bytes);
    if (st == WK_OK)
        st = fetch_names(ctx, &api, program, request, compiled);
    if (program)
        api.destroy(&program);
    return st;
}

void wki_compiled_free(wki_compiled *compiled)
{
    for (size_t i = 0; i < compiled->name_count; i++)
        free(compiled->lowered_names[i]);
    free(compiled->lowered_names);
    free(compiled->log);
    free(compiled->cubin);
    *compiled = (wki_compiled){0};
}
