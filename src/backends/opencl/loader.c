#include "backends/opencl/loader.h"

#include "core/symbols.h"

wki_opencl_calls wki_cl;

bool wki_opencl_load(void)
{
    void *loader = dlopen("libOpenCL.so.1", RTLD_LAZY | RTLD_LOCAL);
    bool complete = loader != NULL;
#define FIND(name) complete = complete && wki_find_symbol(loader, "cl" #name, &wki_cl.name);
    WKI_EACH_OPENCL_CALL(FIND)
    return complete;
}

const char *wki_opencl_error_name(cl_int error)
{
#define NAME(code)                                                                                 \
    case code:                                                                                     \
        return #code;
    switch (error) {
        NAME(CL_DEVICE_NOT_AVAILABLE)
        NAME(CL_COMPILER_NOT_AVAILABLE)
        NAME(CL_MEM_OBJECT_ALLOCATION_FAILURE)
        NAME(CL_OUT_OF_RESOURCES)
        NAME(CL_OUT_OF_HOST_MEMORY)
        NAME(CL_BUILD_PROGRAM_FAILURE)
        NAME(CL_MAP_FAILURE)
        NAME(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
        NAME(CL_INVALID_VALUE)
        NAME(CL_INVALID_DEVICE)
        NAME(CL_INVALID_CONTEXT)
        NAME(CL_INVALID_COMMAND_QUEUE)
        NAME(CL_INVALID_BUILD_OPTIONS)
        NAME(CL_INVALID_ARG_SIZE)
        NAME(CL_INVALID_WORK_GROUP_SIZE)
        NAME(CL_INVALID_GLOBAL_WORK_SIZE)
        NAME(CL_INVALID_BUFFER_SIZE)
    default:
        return "an OpenCL error";
    }
}
