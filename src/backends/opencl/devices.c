/* Listing the devices of every OpenCL platform, once for the process. */
#include "backends/opencl/device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PLATFORMS = 16, MOST_DEVICES = 64 };

/* A kernel may use so much local memory for each work-item, or the least in all if that is more. */
enum { MOST_GROUP_ITEMS = 256, LEAST_GROUP_ITEMS = 32 };
enum { LOCAL_BYTES_AN_ITEM = 128, LEAST_LOCAL_BYTES = 8192 };

static struct {
    wki_opencl_device *devices;
    int count, gpu_count;
    const char *problem;
} found;

/* Takes an answer of up to 8 bytes; the host is little-endian. */
static uint64_t number_of(cl_device_id id, cl_device_info question)
{
    uint64_t answer = 0;
    wki_cl.GetDeviceInfo(id, question, sizeof answer, &answer, NULL);
    return answer;
}

/* For the caller to free; NULL if there is no answer. */
static char *text_of(cl_device_id id, cl_device_info question)
{
    size_t bytes = 0;
    wki_cl.GetDeviceInfo(id, question, 0, NULL, &bytes);
    char *text = calloc(bytes + 1, 1);
    if (text)
        wki_cl.GetDeviceInfo(id, question, bytes, text, NULL);
    return text;
}

static void copy_text(cl_device_id id, cl_device_info question, char *to, size_t bytes)
{
    char *text = text_of(id, question);
    snprintf(to, bytes, "%s", text ? text : "");
    free(text);
}

/* 10 major + minor, from such words as "OpenCL C 1.2 ...". */
static int version_of(cl_device_id id, cl_device_info question)
{
    char text[64];
    copy_text(id, question, text, sizeof text);
    const char *major = strpbrk(text, "0123456789");
    return major && major[1] == '.' ? 10 * (major[0] - '0') + major[2] - '0' : 0;
}

static bool has_word(const char *words, const char *word)
{
    for (const char *at = words; at && (at = strstr(at, word)); at++)
        if (strchr(" ", at[strlen(word)]))
            return true;
    return false;
}

static const char *options_for_subgroups(cl_device_id id)
{
    char *extensions = text_of(id, CL_DEVICE_EXTENSIONS);
    int version = version_of(id, CL_DEVICE_VERSION);
    bool has_standard_ones = has_word(extensions, "cl_khr_subgroups") && version >= 20;
    bool has_intels = has_word(extensions, "cl_intel_subgroups");
    free(extensions);
    if (has_intels)
        return "";
    return !has_standard_ones ? NULL : version >= 30 ? "-cl-std=CL3.0" : "-cl-std=CL2.0";
}

/* PoCL 7.1 makes wrong code of loops with barriers in them, by a pass that its 6.0 lacks. */
static bool miscompiles(const wki_opencl_device *device)
{
    const char *driver = device->info.driver, *pass = getenv("POCL_PREGION_VALUE_REMAT");
    return !device->is_gpu && strstr(driver, "PoCL") && strtol(driver, NULL, 10) >= 7 &&
           !(pass && strcmp(pass, "0") == 0);
}

static const char *problem_of(const wki_opencl_device *device)
{
    cl_device_id id = device->id;
    if (!number_of(id, CL_DEVICE_AVAILABLE))
        return "its driver reports it as unavailable";
    if (!number_of(id, CL_DEVICE_COMPILER_AVAILABLE))
        return "its driver has no compiler";
    if (version_of(id, CL_DEVICE_OPENCL_C_VERSION) < 12)
        return "its driver lacks OpenCL C 1.2";
    if (number_of(id, CL_DEVICE_ADDRESS_BITS) != 64 || !number_of(id, CL_DEVICE_ENDIAN_LITTLE))
        return "its addresses are not 64 bits wide, or it is big-endian";
    if (device->group_items < LEAST_GROUP_ITEMS)
        return "its work-groups have fewer than 32 work-items";
    if (number_of(id, CL_DEVICE_LOCAL_MEM_SIZE) < LEAST_LOCAL_BYTES)
        return "it has less than 8 KiB of local memory";
    if (miscompiles(device))
        return "this PoCL compiles some kernels wrongly, unless POCL_PREGION_VALUE_REMAT=0 is set";
    return "";
}

static size_t group_items_of(cl_device_id id)
{
    size_t by_axis[8] = {0};
    wki_cl.GetDeviceInfo(id, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof by_axis, by_axis, NULL);
    size_t local_bytes = wki_max(number_of(id, CL_DEVICE_LOCAL_MEM_SIZE), LEAST_LOCAL_BYTES);
    size_t most = wki_min(wki_min(number_of(id, CL_DEVICE_MAX_WORK_GROUP_SIZE), by_axis[0]),
                          local_bytes / LOCAL_BYTES_AN_ITEM);
    size_t items = MOST_GROUP_ITEMS;
    while (items > most)
        items /= 2;
    return items;
}

static void describe(cl_device_id id, wki_opencl_device *device)
{
    uint64_t type = number_of(id, CL_DEVICE_TYPE);
    uint64_t floats = number_of(id, CL_DEVICE_SINGLE_FP_CONFIG);
    *device = (wki_opencl_device){
        .id = id,
        .is_gpu = (type & CL_DEVICE_TYPE_GPU) && !(type & CL_DEVICE_TYPE_CPU),
        .is_integrated = number_of(id, CL_DEVICE_HOST_UNIFIED_MEMORY),
        .rounds_division = floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT,
        .lacks = WKI_NEEDS_CUDA |
                 (number_of(id, CL_DEVICE_DOUBLE_FP_CONFIG) ? 0 : WKI_NEEDS_DOUBLES) |
                 (floats & CL_FP_DENORM ? 0 : WKI_NEEDS_SUBNORMALS),
        .subgroups = options_for_subgroups(id),
        .group_items = group_items_of(id),
        .most_buffer_bytes = number_of(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE)};
    wk_gpu_info *info = &device->info;
    char name[200], driver[60], version[60];
    copy_text(id, CL_DEVICE_NAME, name, sizeof name);
    copy_text(id, CL_DRIVER_VERSION, driver, sizeof driver);
    copy_text(id, CL_DEVICE_VERSION, version, sizeof version);
    /* A calibration goes by the name, and one made through CUDA must not pass for this one's. */
    snprintf(info->name, sizeof info->name, "%s (OpenCL)", name);
    snprintf(info->driver, sizeof info->driver, "%s, %s", driver, version);
    snprintf(info->problem, sizeof info->problem, "%s", problem_of(device));
    info->kind = device->is_gpu ? "gpu" : type & CL_DEVICE_TYPE_CPU ? "cpu" : "other";
    info->lacks_doubles = (device->lacks & WKI_NEEDS_DOUBLES) != 0;
    info->multiprocessors = (int)number_of(id, CL_DEVICE_MAX_COMPUTE_UNITS);
    info->memory_bytes = number_of(id, CL_DEVICE_GLOBAL_MEM_SIZE);
    info->l2_bytes = number_of(id, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE);
}

enum { DISCRETE_GPU, INTEGRATED_GPU, NO_GPU, UNUSABLE };

static int rank_of(const wki_opencl_device *device)
{
    return *device->info.problem   ? UNUSABLE
           : !device->is_gpu       ? NO_GPU
           : device->is_integrated ? INTEGRATED_GPU
                                   : DISCRETE_GPU;
}

static cl_uint list_ids(cl_device_id ids[MOST_DEVICES])
{
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint platform_count = 0, count = 0;
    if (wki_cl.GetPlatformIDs(MOST_PLATFORMS, platforms, &platform_count) != CL_SUCCESS)
        return 0;
    for (cl_uint p = 0; p < wki_min(platform_count, MOST_PLATFORMS) && count < MOST_DEVICES; p++) {
        cl_uint more = 0;
        if (wki_cl.GetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MOST_DEVICES - count, ids + count,
                                &more) == CL_SUCCESS)
            count = (cl_uint)wki_min(count + more, MOST_DEVICES);
    }
    return count;
}

static void survey(void)
{
    found.problem = "no OpenCL loader is installed";
    if (!wki_opencl_load())
        return;
    cl_device_id ids[MOST_DEVICES];
    cl_uint count = list_ids(ids);
    found.devices = count ? calloc(count, sizeof *found.devices) : NULL;
    found.problem = !count ? "OpenCL finds no device" : "out of host memory";
    if (!found.devices)
        return;
    found.problem = "OpenCL has no usable GPU";
    for (; found.count < (int)count; found.count++) {
        wki_opencl_device device;
        describe(ids[found.count], &device);
        int at = found.count;
        for (; at > 0 && rank_of(&found.devices[at - 1]) > rank_of(&device); at--)
            found.devices[at] = found.devices[at - 1];
        found.devices[at] = device;
        found.gpu_count += rank_of(&device) < NO_GPU;
    }
    for (int i = 0; i < found.count; i++)
        pthread_mutex_init(&found.devices[i].lock, NULL);
}

int wki_opencl_count(bool gpus_only, char *problem, size_t problem_bytes)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, survey);
    int count = gpus_only ? found.gpu_count : found.count;
    snprintf(problem, problem_bytes, "%s", count ? "" : found.problem);
    return count;
}

wki_opencl_device *wki_opencl_device_at(int index)
{
    return &found.devices[index];
}
