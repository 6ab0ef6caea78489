#include "core/arrays.h"

#include "core/device.h"
#include "core/process.h"

wk_status wki_check_size(wk_context *ctx, const char *name, size_t count, size_t item_bytes)
{
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, item_bytes, &bytes) || bytes > WKI_MAX_ARRAY_BYTES)
        return wki_fail(ctx, WK_BAD_ARGUMENT,
                        "%s would hold %zu items of %zu bytes, more than any memory does", name,
                        count, item_bytes);
    return WK_OK;
}

static wk_status admit(wk_context *ctx, const void *pointer, size_t bytes, const char *name,
                       wk_memory *kind)
{
    wki_location place = wki_locate(pointer);
    *kind = place.kind;
    if (place.end && bytes > (uintptr_t)place.end - (uintptr_t)pointer)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "%s goes past the end of its allocation", name);
    if (wki_forked() && !wki_host_can_read(pointer))
        return wki_fail(ctx, WK_NO_DEVICE,
                        "%s cannot be read in this forked process: GPU memory does not survive a "
                        "fork",
                        name);
    if (place.kind == WK_HOST || (place.kind != WK_DEVICE && ctx->policy == WKI_CPU_ONLY))
        return WK_OK;
    if (ctx->policy == WKI_CPU_ONLY)
        return wki_fail(ctx, WK_BAD_ARGUMENT,
                        "%s is device memory, but the context was opened on \"cpu\": open it on "
                        "\"gpu\" or \"auto\"",
                        name);
    if (!ctx->backend && !ctx->asked_backend)
        ctx->asked_backend = place.backend;
    wki_backend_id own = ctx->backend ? ctx->backend->id : ctx->asked_backend;
    if (own == place.backend && ctx->gpu_index < 0 && place.gpu_index >= 0)
        ctx->gpu_index = place.gpu_index;
    if (place.kind != WK_DEVICE) {
        /* To one back end, another's host memory is ordinary. */
        *kind = own == place.backend ? place.kind : WK_HOST;
        return WK_OK;
    }
    if (own != place.backend || ctx->gpu_index != place.gpu_index)
        return wki_fail(ctx, WK_BAD_ARGUMENT,
                        "%s is on %s:%d, but the context uses %s:%d: open one for each GPU", name,
                        wki_device_prefix(place.backend), place.gpu_index, wki_device_prefix(own),
                        ctx->gpu_index < 0 ? 0 : ctx->gpu_index);
    return WK_OK;
}

wk_status wki_admit(wk_context *ctx, const void *pointer, const char *name, wk_memory *kind)
{
    return admit(ctx, pointer, 0, name, kind);
}

bool wki_arrays_overlap(const wki_array *a, const wki_array *b)
{
    uintptr_t a_at = (uintptr_t)a->data;
    uintptr_t b_at = (uintptr_t)b->data;
    return a_at < b_at + b->count * b->item_bytes && b_at < a_at + a->count * a->item_bytes;
}

static wk_status admit_array(wk_context *ctx, wki_array *array)
{
    if (!array->data)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "%s is NULL", array->name);
    if (array->alignment && ((uintptr_t)array->data & (array->alignment - 1)) != 0)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "%s (%p) is not aligned to its %zu-byte elements",
                        array->name, array->data, array->alignment);
    wk_status st = wki_check_size(ctx, array->name, array->count, array->item_bytes);
    return st == WK_OK ? admit(ctx, array->data, wki_array_bytes(array), array->name, &array->kind)
                       : st;
}

wk_status wki_admit_arrays(wk_context *ctx, wki_array *arrays, int array_count)
{
    for (int i = 0; i < array_count; i++) {
        wk_status st = admit_array(ctx, &arrays[i]);
        if (st != WK_OK)
            return st;
        for (int j = 0; j < i; j++)
            if (wki_arrays_overlap(&arrays[i], &arrays[j]))
                return wki_fail(ctx, WK_BAD_ARGUMENT, "%s and %s overlap", arrays[j].name,
                                arrays[i].name);
    }
    return WK_OK;
}

wk_status wki_ready_for_cpu(wk_context *ctx, const wki_array *arrays, int array_count)
{
    for (int i = 0; i < array_count; i++) {
        if (arrays[i].kind != WK_HOST && ctx->policy != WKI_CPU_ONLY) {
            wk_status st = ctx->device ? WK_OK : wki_gpu_start(ctx);
            return st == WK_OK ? wk_synchronize(ctx) : st;
        }
    }
    return WK_OK;
}
