#include "cli.h"

static json_t *gpu_as_json(const wk_gpu_info *gpu, int index)
{
    return json_pack(
        "{si so sb so so si sI sI so}", "index", index, "name", cli_json_text(gpu->name), "usable",
        !*gpu->problem, "problem", cli_json_text(*gpu->problem ? gpu->problem : NULL), "cc",
        json_sprintf("%d.%d", gpu->major, gpu->minor), "multiprocessors", gpu->multiprocessors,
        "memory_bytes", (json_int_t)gpu->memory_bytes, "l2_bytes", (json_int_t)gpu->l2_bytes,
        "driver_cuda",
        json_sprintf("%d.%d", gpu->driver_version / 1000, gpu->driver_version % 1000 / 10));
}

static json_t *opencl_as_json(const wk_gpu_info *device, int index)
{
    return json_pack("{si so ss sb so so si sI sb}", "index", index, "name",
                     cli_json_text(device->name), "kind", device->kind, "usable", !*device->problem,
                     "problem", cli_json_text(*device->problem ? device->problem : NULL), "driver",
                     cli_json_text(device->driver), "compute_units", device->multiprocessors,
                     "memory_bytes", (json_int_t)device->memory_bytes, "doubles",
                     !device->lacks_doubles);
}

static json_t *as_json(const wk_devices *devices)
{
    const wk_cpu_info *cpu = wk_devices_cpu(devices);
    const char *problem = wk_devices_gpu_problem(devices);
    json_t *gpus = json_array();
    for (int i = 0; i < wk_devices_gpu_count(devices); i++)
        json_array_append_new(gpus, gpu_as_json(wk_devices_gpu(devices, i), i));
    const char *opencl_problem = wk_devices_opencl_problem(devices);
    json_t *opencl = json_array();
    for (int i = 0; wk_devices_opencl(devices, i); i++)
        json_array_append_new(opencl, opencl_as_json(wk_devices_opencl(devices, i), i));
    return json_pack("{s{so si ss} so so so so}", "cpu", "name", cli_json_text(cpu->name),
                     "threads", cpu->threads, "simd", cpu->simd, "gpus", gpus, "gpu_problem",
                     cli_json_text(*problem ? problem : NULL), "opencl", opencl, "opencl_problem",
                     cli_json_text(*opencl_problem ? opencl_problem : NULL));
}

static void print_opencl(cli_run *run, const wk_devices *devices)
{
    const wk_gpu_info *device = wk_devices_opencl(devices, 0);
    if (!device)
        cli_print(run, "opencl none: %s\n", wk_devices_opencl_problem(devices));
    for (int i = 0; (device = wk_devices_opencl(devices, i)); i++) {
        cli_print(run, "opencl:%d %s, %s, %d compute units, %.1f GiB%s\n", i, device->name,
                  device->kind, device->multiprocessors, (double)device->memory_bytes / (1 << 30),
                  device->lacks_doubles ? ", no doubles" : "");
        if (*device->problem)
            cli_print(run, "       unusable: %s\n", device->problem);
    }
}

static void print_text(cli_run *run, const wk_devices *devices)
{
    const wk_cpu_info *cpu = wk_devices_cpu(devices);
    cli_print(run, "cpu    %s, %d thread%s, %s\n", cpu->name, cpu->threads,
              cpu->threads == 1 ? "" : "s", cpu->simd);
    if (wk_devices_gpu_count(devices) == 0)
        cli_print(run, "gpu    none: %s\n", wk_devices_gpu_problem(devices));
    for (int i = 0; i < wk_devices_gpu_count(devices); i++) {
        const wk_gpu_info *gpu = wk_devices_gpu(devices, i);
        cli_print(run, "gpu:%-2d %s, compute capability %d.%d, %d multiprocessors, %.1f GiB\n", i,
                  gpu->name, gpu->major, gpu->minor, gpu->multiprocessors,
                  (double)gpu->memory_bytes / (1 << 30));
        if (*gpu->problem)
            cli_print(run, "       unusable: %s\n", gpu->problem);
    }
    print_opencl(run, devices);
}

static int run_devices(cli_run *run)
{
    wk_devices *devices = NULL;
    int code = cli_check(run, wk_devices_open(run->ctx, &devices));
    if (code == CLI_DONE && run->json)
        code = cli_print_json(run, as_json(devices));
    else if (code == CLI_DONE)
        print_text(run, devices);
    wk_devices_close(devices);
    return code;
}

static const cli_example examples[] = {
    {"devices", "Lists what this machine has."},
    {"devices --device gpu", "The same, but exits with 3 unless the first GPU can be used."},
    {0},
};

const cli_command cli_devices = {
    .name = "devices",
    .summary = "list the CPU and the GPUs",
    .description =
        "Lists the CPU, CUDA's GPUs and OpenCL's devices, and says why one cannot be used.",
    .examples = examples,
    .run = run_devices,
};
