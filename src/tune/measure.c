/* The child that runs trials. Each is launched once on fresh arrays and checked, and only then
 * timed. The arrays that it writes are restored on the GPU before every timed launch, so that each
 * sees the same input. What this process holds is released by its end. */
#include "tune/plan.h"

#include "core/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* An overrun of a few elements stays inside the driver's allocation and faults nowhere, so every
 * array lies between two guards. */
enum { GUARD_BYTES = 4096, GUARD = 0xA5 };
enum { WARM_UP_LAUNCHES = 2, LEAST_LAUNCHES = 3, ENOUGH_MS = 1000, LONGEST_STEP_S = 300 };

typedef struct {
    size_t bytes;
    unsigned char *image;      /* as it starts, with its guards */
    wki_device_address d_work; /* of the first guard */
    wki_device_address d_spare;
    uint64_t parameter; /* the data's address, or the number */
} buffer;

typedef struct {
    wk_context *ctx;
    wki_plan *plan;
    wki_driver driver;
    buffer buffers[WKI_MOST_ARGUMENTS];
    void *parameters[WKI_MOST_ARGUMENTS];
    unsigned char *received;
    float *times_ms;
    void *started, *ended; /* events */
    void *module, *function;
    const wki_tune_variant *loaded;
} bench;

static wk_status check(bench *b, int result)
{
    return wki_driver_check(b->ctx, &b->driver, result);
}

static wk_status prepare_array(bench *b, size_t index)
{
    const wki_argument *argument = &b->plan->arguments[index];
    buffer *array = &b->buffers[index];
    array->bytes = wki_argument_bytes(argument);
    int result = b->driver.alloc(&array->d_work, array->bytes + 2 * GUARD_BYTES);
    if (!result && argument->written)
        result = b->driver.alloc(&array->d_spare, array->bytes);
    wk_status st = check(b, result);
    if (st != WK_OK)
        return wki_fail(b->ctx, st, "cannot allocate argument %zu, %.1f MiB, on the GPU: %s",
                        index + 1, (double)array->bytes / (double)WKI_MIB, wk_error(b->ctx));
    st = wki_alloc_array(b->ctx, array->bytes + 2 * GUARD_BYTES, 1, (void **)&array->image);
    if (st != WK_OK)
        return st;
    memset(array->image, GUARD, GUARD_BYTES);
    wki_fill_argument(argument, index, array->image + GUARD_BYTES);
    memset(array->image + GUARD_BYTES + array->bytes, GUARD, GUARD_BYTES);
    array->parameter = array->d_work + GUARD_BYTES;
    return WK_OK;
}

static wk_status set_up(bench *b)
{
    wki_driver *d = &b->driver;
    int count = 0;
    int device = 0;
    void *context = NULL;
    wk_status st = wki_driver_start(b->ctx, d, &count);
    if (st != WK_OK)
        return st;
    int result = d->device(&device, b->plan->gpu_index);
    result = result ? result : d->retain_context(&context, device);
    result = result ? result : d->set_context(context);
    result = result ? result : d->create_event(&b->started, 0);
    result = result ? result : d->create_event(&b->ended, 0);
    if (check(b, result) != WK_OK)
        return wki_fail(b->ctx, WK_NO_DEVICE, "gpu:%d cannot be used: %s", b->plan->gpu_index,
                        wk_error(b->ctx));
    size_t largest = GUARD_BYTES;
    for (size_t i = 0; st == WK_OK && i < b->plan->argument_count; i++) {
        b->parameters[i] = &b->buffers[i].parameter;
        if (b->plan->arguments[i].count)
            st = prepare_array(b, i);
        else
            wki_fill_argument(&b->plan->arguments[i], i, &b->buffers[i].parameter);
        largest = wki_max(largest, b->buffers[i].bytes);
    }
    if (st == WK_OK)
        st = wki_alloc_array(b->ctx, largest, 1, (void **)&b->received);
    if (st == WK_OK)
        st =
            wki_alloc_array(b->ctx, (size_t)b->plan->repeats, sizeof(float), (void **)&b->times_ms);
    return st;
}

static wk_status check_parameters(bench *b)
{
    size_t count = b->plan->argument_count;
    if ((size_t)b->loaded->kernel.parameter_count != count)
        return wki_fail(b->ctx, WK_BAD_ARGUMENT,
                        "the kernel has %d parameters, but %zu are described",
                        b->loaded->kernel.parameter_count, count);

    /* Drivers before CUDA 12.4 cannot tell their sizes. */
    for (size_t i = 0; b->driver.parameter && i < count; i++) {
        const wki_argument *argument = &b->plan->arguments[i];
        size_t given = argument->count ? sizeof(wki_device_address) : wk_type_size(argument->type);
        size_t offset = 0;
        size_t bytes = 0;
        if (b->driver.parameter(b->function, i, &offset, &bytes) == 0 && given != bytes)
            return wki_fail(b->ctx, WK_BAD_ARGUMENT,
                            "argument %zu is described as %s of %zu bytes, but the kernel's "
                            "parameter has %zu",
                            i + 1, argument->count ? "a pointer" : "a number", given, bytes);
    }
    return WK_OK;
}

static wk_status load(bench *b, const wki_tune_variant *variant)
{
    if (b->loaded == variant)
        return WK_OK;
    if (b->loaded)
        b->driver.unload_module(b->module);
    b->loaded = variant;
    void *cubin = NULL;
    wk_status st = wki_alloc_array(b->ctx, variant->cubin_bytes, 1, &cubin);
    if (st == WK_OK && pread(b->plan->cubins, cubin, variant->cubin_bytes,
                             (off_t)variant->cubin_offset) != (ssize_t)variant->cubin_bytes)
        st = wki_fail(b->ctx, WK_IO_ERROR, "cannot read a compiled kernel back");
    if (st == WK_OK) {
        int result = b->driver.load_module(&b->module, cubin);
        st = check(b,
                   result ? result : b->driver.function(&b->function, b->module, variant->symbol));
        if (st != WK_OK)
            st = wki_fail(b->ctx, st, "the driver cannot load the kernel: %s", wk_error(b->ctx));
    }
    free(cubin);
    return st == WK_OK ? check_parameters(b) : st;
}

static int upload_arrays(bench *b)
{
    int result = 0;
    for (buffer *a = b->buffers; !result && a < b->buffers + b->plan->argument_count; a++) {
        if (a->image)
            result = b->driver.upload(a->d_work, a->image, a->bytes + 2 * GUARD_BYTES);
        if (!result && a->d_spare)
            result = b->driver.copy(a->d_spare, a->parameter, a->bytes);
    }
    return result ? result : b->driver.synchronize();
}

static int launch(bench *b, const wk_tune_result *t)
{
    return b->driver.launch(b->function, t->grid[0], t->grid[1], t->grid[2], t->block[0],
                            t->block[1], t->block[2], (unsigned)t->dynamic_shared_bytes, NULL,
                            b->parameters, NULL);
}

static int check_guards(bench *b, size_t index, wk_tune_result *trial)
{
    const buffer *array = &b->buffers[index];
    int result = 0;
    for (int end = 0; array->image && !result && end < 2 && trial->outcome == WK_TUNE_MEASURED;
         end++) {
        result = b->driver.download(
            b->received, end ? array->parameter + array->bytes : array->d_work, GUARD_BYTES);
        if (!result && memcmp(b->received, array->image, GUARD_BYTES) != 0) {
            trial->outcome = WK_TUNE_WRONG;
            snprintf(trial->problem, sizeof trial->problem, "it writes %s of argument %zu",
                     end ? "past the end" : "before the start", index + 1);
        }
    }
    return result;
}

/* Compares with the reference, or takes this output as the reference if there is none yet. */
static int check_outputs(bench *b, wk_tune_result *trial)
{
    wki_plan *plan = b->plan;
    unsigned char *want = plan->reference;
    int result = 0;
    for (size_t i = 0; !result && i < plan->argument_count; i++)
        result = check_guards(b, i, trial);
    for (size_t i = 0; !result && i < plan->argument_count && trial->outcome == WK_TUNE_MEASURED;
         i++) {
        const buffer *array = &b->buffers[i];
        if (!array->image || !plan->arguments[i].checked)
            continue;
        bool compares = plan->board->has_reference;
        char difference[160];
        result = b->driver.download(compares ? b->received : want, array->parameter, array->bytes);
        if (!compares) {
            plan->board->reference_changed_data |=
                memcmp(want, array->image + GUARD_BYTES, array->bytes) != 0;
        } else if (!result && !wki_arrays_match(&plan->arguments[i], plan->tolerance, b->received,
                                                want, difference, sizeof difference)) {
            trial->outcome = WK_TUNE_WRONG;
            snprintf(trial->problem, sizeof trial->problem, "in argument %zu, %s", i + 1,
                     difference);
        }
        want += array->bytes;
    }
    return result;
}

static int time_one_launch(bench *b, const wk_tune_result *trial, float *ms)
{
    const wki_driver *d = &b->driver;
    int result = 0;
    wki_allow(b->plan->board, b->plan->timeout_s);
    for (buffer *a = b->buffers; !result && a < b->buffers + b->plan->argument_count; a++)
        result = a->d_spare ? d->copy(a->parameter, a->d_spare, a->bytes) : 0;
    result = result ? result : d->record_event(b->started, NULL);
    result = result ? result : launch(b, trial);
    result = result ? result : d->record_event(b->ended, NULL);
    result = result ? result : d->synchronize();
    return result ? result : d->elapsed_ms(ms, b->started, b->ended);
}

static int ascending(const void *left, const void *right)
{
    return (*(const float *)left > *(const float *)right) -
           (*(const float *)left < *(const float *)right);
}

static int time_launches(bench *b, wk_tune_result *trial)
{
    double total_ms = 0;
    int count = -WARM_UP_LAUNCHES;
    for (; count < b->plan->repeats && (count < LEAST_LAUNCHES || total_ms < ENOUGH_MS); count++) {
        float *ms = &b->times_ms[count < 0 ? 0 : count];
        int result = time_one_launch(b, trial, ms);
        if (result)
            return result;
        total_ms += *ms;
    }
    qsort(b->times_ms, (size_t)count, sizeof(float), ascending);
    trial->launches = count;
    trial->min_ms = b->times_ms[0];
    trial->median_ms = ((double)b->times_ms[(count - 1) / 2] + b->times_ms[count / 2]) / 2;
    trial->max_ms = b->times_ms[count - 1];
    return 0;
}

static void record_failure(bench *b, wk_tune_result *trial, wk_tune_outcome outcome, int result)
{
    check(b, result);
    trial->outcome = outcome;
    snprintf(trial->problem, sizeof trial->problem, "%.255s", wk_error(b->ctx));
}

static void run_trial(bench *b, wk_tune_result *trial)
{
    wki_board *board = b->plan->board;
    wki_allow(board, b->plan->timeout_s);
    int result = b->driver.set_function_attribute(b->function, WKI_FUNCTION_MAX_DYNAMIC_SHARED,
                                                  trial->dynamic_shared_bytes);
    result = result ? result : launch(b, trial);
    if (result) {
        record_failure(b, trial, b->driver.synchronize() ? WK_TUNE_CRASHED : WK_TUNE_NOT_LAUNCHED,
                       result);
        return;
    }
    trial->outcome = WK_TUNE_MEASURED;
    result = b->driver.synchronize();
    wki_allow(board, LONGEST_STEP_S);
    result = result ? result : check_outputs(b, trial);
    if (!result && trial->outcome == WK_TUNE_MEASURED)
        result = time_launches(b, trial);
    if (result)
        record_failure(b, trial, WK_TUNE_CRASHED, result);
    if (trial->outcome == WK_TUNE_MEASURED && !board->has_reference)
        trial->is_reference = board->has_reference = true;
}

wk_status wki_measure_trials(wk_context *ctx, wki_plan *plan)
{
    wki_board *board = plan->board;
    bench b = {.ctx = ctx, .plan = plan};
    wki_allow(board, LONGEST_STEP_S);
    wk_status st = set_up(&b);
    for (bool sound = true; st == WK_OK && sound && board->done < plan->trial_count;
         board->done++) {
        wk_tune_result *trial = &plan->trials[board->done];
        if (trial->outcome != WK_TUNE_PREDICTED)
            continue;
        wki_allow(board, LONGEST_STEP_S);
        st = load(&b, &plan->variants[board->done / plan->shape_count]);
        if (st == WK_OK)
            st = check(&b, upload_arrays(&b));
        board->in_trial = true;
        if (st == WK_OK)
            run_trial(&b, trial);
        board->in_trial = false;
        sound = trial->outcome != WK_TUNE_CRASHED;
    }
    wki_allow(board, LONGEST_STEP_S);
    free(b.received);
    free(b.times_ms);
    return st;
}
