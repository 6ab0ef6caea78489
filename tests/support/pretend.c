#include "support/pretend.h"

#include "backends/opencl/loader.h"

#include <stdlib.h>
#include <string.h>

static wki_opencl_calls real;
static char second; /* its address is the second device */

bool pretends(const char *what)
{
    const char *all = getenv("WARPKIT_TEST_PRETEND");
    return all && strstr(all, what);
}

static cl_device_id first;

static cl_int list_devices(cl_platform_id platform, cl_device_type type, cl_uint room,
                           cl_device_id *ids, cl_uint *count)
{
    cl_int error = real.GetDeviceIDs(platform, type, room, ids, count);
    if (error != CL_SUCCESS || !pretends("two") || first)
        return error;
    first = ids[(*count)++] = ids[0];
    ids[0] = (cl_device_id)&second;
    return error;
}

static cl_int answer(cl_device_id id, cl_device_info question, size_t room, void *to, size_t *bytes)
{
    bool is_second = id == (cl_device_id)&second;
    cl_int error = real.GetDeviceInfo(is_second ? first : id, question, room, to, bytes);
    uint64_t *number = to;
    if (question == CL_DEVICE_TYPE && (is_second || pretends("gpu")))
        *number = CL_DEVICE_TYPE_GPU;
    if (question == CL_DEVICE_MAX_WORK_GROUP_SIZE && is_second)
        *number = 16;
    if (question == CL_DEVICE_DOUBLE_FP_CONFIG && pretends("no-doubles"))
        *number = 0;
    if (question == CL_DEVICE_SINGLE_FP_CONFIG && pretends("no-doubles"))
        *number &= ~(uint64_t)CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
    if (question == CL_DEVICE_SINGLE_FP_CONFIG && pretends("flushes"))
        *number &= ~(uint64_t)CL_FP_DENORM;
    if (question == CL_DEVICE_MAX_MEM_ALLOC_SIZE && pretends("small-buffers"))
        *number = PRETENDED_BUFFER_BYTES;
    if (question == CL_DEVICE_EXTENSIONS && to && pretends("no-subgroups"))
        *(char *)to = 0;
    return error;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
bool __real_wki_opencl_load(void);
bool __wrap_wki_opencl_load(void);

bool __wrap_wki_opencl_load(void)
{
    bool loaded = __real_wki_opencl_load();
    real = wki_cl;
    wki_cl.GetDeviceIDs = list_devices;
    wki_cl.GetDeviceInfo = answer;
    return loaded;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
