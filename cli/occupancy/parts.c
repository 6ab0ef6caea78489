/* The six parts of a report as labelled lines, which the terminal, the page and the editors show.
 */
#include "report.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static json_t *new_part(const char *title)
{
    return json_pack("{ss s[]}", "title", title, "rows");
}

CLI_PRINTF(3) static void line(json_t *part, const char *label, const char *format, ...)
{
    char *value = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&value, format, arguments);
    va_end(arguments);
    if (length < 0)
        return;
    json_array_append_new(json_object_get(part, "rows"),
                          json_pack("[so]", label, cli_json_text(value)));
    free(value);
}

static long long input(const report *r, wk_occupancy_input which)
{
    return wk_occupancy_get(r->query, which);
}

static void add_kernel_lines(json_t *part, const report *r, const wk_kernel *kernel)
{
    line(part, "Kernel", "%s", r->name);
    if (kernel->source)
        line(part, "Defined at", "%s:%d", kernel->source, kernel->source_line);
    char launch[NAME_BYTES];
    launch_words(r, launch);
    if (*launch)
        line(part, "Launch at", "%s", launch);
    if (*kernel->arch)
        line(part, "Compiled for", "%s", kernel->arch);
    if (kernel->stack_bytes > 0)
        line(part, "Stack per thread", "%d B", kernel->stack_bytes);
    if (kernel->spill_store_bytes > 0 || kernel->spill_load_bytes > 0)
        line(part, "Spills", "%d B stored, %d B loaded", kernel->spill_store_bytes,
             kernel->spill_load_bytes);
}

static const char *origin_words(const char *origin)
{
    static const char *const WORDS[][2] = {{"best", " (assumed: a best size)"},
                                           {"bound", " (the kernel's bound)"},
                                           {"source", " (from its launch)"},
                                           {"comment", " (from a comment)"},
                                           {"file", " (from the file of launches)"}};
    for (size_t i = 0; i < sizeof WORDS / sizeof *WORDS; i++)
        if (strcmp(origin, WORDS[i][0]) == 0)
            return WORDS[i][1];
    return "";
}

static json_t *input_part(const report *r)
{
    json_t *part = new_part("Input");
    const wk_capability *cc = r->result->capability;
    if (r->row->kernel)
        add_kernel_lines(part, r, r->row->kernel);
    line(part, "Compute capability", "%s", r->target);
    line(part, "Threads per block", "%d%s", r->result->threads, origin_words(threads_origin(r)));
    line(part, "Registers per thread", "%lld", input(r, WK_OCCUPANCY_REGISTERS));
    if (input(r, WK_OCCUPANCY_SETMAXNREG_MOST) > 0)
        line(part, "After setmaxnreg", "%lld to %lld", input(r, WK_OCCUPANCY_SETMAXNREG_LEAST),
             input(r, WK_OCCUPANCY_SETMAXNREG_MOST));
    line(part, "Static shared memory", "%lld B", input(r, WK_OCCUPANCY_SHARED));
    if (input(r, WK_OCCUPANCY_DYNAMIC_SHARED) == WK_NOT_STATED)
        line(part, "Dynamic shared memory", "not known (counted as 0)");
    else
        line(part, "Dynamic shared memory", "%lld B%s", input(r, WK_OCCUPANCY_DYNAMIC_SHARED),
             origin_words(dynamic_origin(r)));
    if (input(r, WK_OCCUPANCY_CARVEOUT) >= 0)
        line(part, "Preferred carve-out", "%lld%%", input(r, WK_OCCUPANCY_CARVEOUT));
    if (cc->barriers_per_sm)
        line(part, "Barriers per block", "%lld", input(r, WK_OCCUPANCY_BARRIERS));
    if (input(r, WK_OCCUPANCY_GRID))
        line(part, "Blocks in the grid", "%lld", input(r, WK_OCCUPANCY_GRID));
    return part;
}

static json_t *limits_part(const wk_capability *cc)
{
    char title[WORDS_BYTES];
    snprintf(title, sizeof title, "Limits of compute capability %d.%d%s", cc->major, cc->minor,
             cc->from_driver ? " (from the driver)" : "");
    json_t *part = new_part(title);
    line(part, "Threads per SM", "%d, in %d warps", 32 * cc->warps_per_sm, cc->warps_per_sm);
    line(part, "Blocks per SM", "%d", cc->blocks_per_sm);
    line(part, "Threads per block", "%d", cc->threads_per_block);
    line(part, "Registers per SM", "%d", cc->registers_per_sm);
    line(part, "Registers per block", "%d", cc->registers_per_block);
    line(part, "Registers per thread", "%d", cc->registers_per_thread);
    line(part, "Register unit", "%d a %s; warps in groups of %d", cc->register_unit,
         cc->major == 1 ? "block" : "warp", cc->warp_unit);
    line(part, "Shared memory per SM", "%d B", cc->shared_per_sm);
    if (cc->shared_per_block_opt_in > cc->shared_per_block)
        line(part, "Shared memory per block", "%d B; %d B with opt-in", cc->shared_per_block,
             cc->shared_per_block_opt_in);
    else
        line(part, "Shared memory per block", "%d B", cc->shared_per_block);
    line(part, "Shared memory unit", "%d B", cc->shared_unit);
    if (cc->barriers_per_sm)
        line(part, "Barriers per SM", "%d", cc->barriers_per_sm);
    return part;
}

static json_t *allocation_part(const wk_occupancy_result *result)
{
    json_t *part = new_part("Allocation per block");
    int reserved = result->capability->shared_reserved;
    line(part, "Warps", "%d", result->warps_per_block);
    line(part, "Registers", "%lld", (long long)result->registers_per_block);
    if (reserved)
        line(part, "Shared memory", "%lld B, with %d B reserved",
             (long long)result->shared_per_block, reserved);
    else
        line(part, "Shared memory", "%lld B", (long long)result->shared_per_block);
    return part;
}

static json_t *allowed_part(const wk_occupancy_result *result)
{
    static const char *const LABELS[] = {"By warps", "By registers", "By shared memory",
                                         "By block slots", "By barriers"};
    json_t *part = new_part("Blocks allowed by each resource");
    for (size_t i = 0; i < sizeof LABELS / sizeof *LABELS; i++) {
        if (result->blocks_allowed[i] != WK_NO_LIMIT)
            line(part, LABELS[i], "%d%s", result->blocks_allowed[i],
                 result->limited_by & 1U << i ? " (the limit)" : "");
        else if (i != WK_RESOURCE_BARRIERS)
            line(part, LABELS[i], "no limit");
    }
    return part;
}

static json_t *occupancy_part(const report *r)
{
    const wk_occupancy_result *result = r->result;
    char limiters[WORDS_BYTES];
    char occupancy[WORDS_BYTES];
    limiter_words(result, limiters);
    occupancy_words(result, occupancy);
    json_t *part = new_part("Occupancy");
    line(part, "Active threads per SM", "%d", result->threads_per_sm);
    line(part, "Active warps per SM", "%d of %d", result->warps_per_sm,
         result->capability->warps_per_sm);
    line(part, "Active blocks per SM", "%d", result->blocks_per_sm);
    line(part, "Occupancy", "%s%s", occupancy, result->blocks_per_sm ? "" : " (cannot launch)");
    line(part, "Limited by", "%s", limiters);
    if (result->waves > 0)
        line(part, "Waves", "%.2f, on %lld SMs", result->waves,
             input(r, WK_OCCUPANCY_MULTIPROCESSORS));
    return part;
}

json_t *gpus_part(const report *r)
{
    json_t *part = new_part("GPUs found");
    const wk_occupancy_gpu *gpu = NULL;
    if (!r->gpus)
        line(part, "Not looked for", "--gpus asks the driver");
    else if (!wk_occupancy_gpus_at(r->gpus, 0))
        line(part, "None", "%s", wk_occupancy_gpus_problem(r->gpus));
    for (size_t i = 0; (gpu = wk_occupancy_gpus_at(r->gpus, i)); i++) {
        char label[32];
        snprintf(label, sizeof label, "gpu:%zu", i);
        line(part, label, "%s, compute capability %d.%d", gpu->name, gpu->capability->major,
             gpu->capability->minor);
        line(part, "Driver version", "%s%sfor CUDA %d.%d", gpu->driver, *gpu->driver ? ", " : "",
             gpu->cuda_version / 1000, gpu->cuda_version % 1000 / 10);
        line(part, "SMs", "%d", gpu->multiprocessors);
        line(part, "CUDA cores", "%d%s", gpu->cores,
             gpu->capability->from_driver ? " (estimated)" : "");
        line(part, "Memory", "%.1f GiB", (double)gpu->memory_bytes / (1 << 30));
    }
    return part;
}

json_t *report_parts(report *r)
{
    return json_pack("[oooooo]", input_part(r), limits_part(r->result->capability),
                     allocation_part(r->result), allowed_part(r->result), occupancy_part(r),
                     gpus_part(r));
}
