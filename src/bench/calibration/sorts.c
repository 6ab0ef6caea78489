#include "bench/calibration/sorts.h"

#include "core/placement/placer.h"
#include "sort/classes.h"

#include <math.h>

enum { RUNS = 5 };

/* What CUB must gain, so that noise does not choose. */
static const double CLEAR_GAIN = 1.04;

/* Keys go from the first array to the second. Positions go to the third, and values from one half
 * of that to the other. */
static wk_status time_sort(wk_context *gpu, const wki_sort_shape *shape,
                           const wki_workload_arrays *arrays, double *least_ms)
{
    char *payload = arrays->data[2];
    wk_sort_args args = {.type = shape->type,
                         .count = shape->count,
                         .keys = arrays->data[0],
                         .sorted_keys = arrays->data[1],
                         .key_bits = shape->key_bits};
    if (shape->value_size) {
        args.values = payload;
        args.sorted_values = payload + shape->count * shape->value_size;
        args.value_size = shape->value_size;
    } else if (shape->order_bytes) {
        args.order = payload;
        args.order_type = WK_I64;
    }
    wk_status st = WK_OK;
    *least_ms = INFINITY;
    for (int run = 0; run < RUNS && st == WK_OK; run++) {
        double began = wki_now_ms();
        st = wk_sort_with(gpu, &args, sizeof args);
        if (st == WK_OK)
            st = wk_synchronize(gpu);
        *least_ms = fmin(*least_ms, wki_now_ms() - began);
    }
    return st;
}

/* Bits above key_bits are 0, as they are in most programs. */
static wk_status load_keys(wk_context *gpu, wk_context *cpu, const wki_sort_shape *shape,
                           void *source, void *d_keys)
{
    size_t key_bytes = wki_type_bytes(shape->type);
    wk_status st = wk_generate(cpu, shape->type, "uniform", 1, source, shape->count);
    if (st != WK_OK)
        return wki_fail(gpu, st, "%s", wk_error(cpu));
    for (size_t i = 0; i < shape->count && shape->key_bits; i++) {
        if (key_bytes == 8)
            ((uint64_t *)source)[i] >>= 64 - shape->key_bits;
        else
            ((uint32_t *)source)[i] >>= 32 - shape->key_bits;
    }
    return wk_copy(gpu, d_keys, source, shape->count * key_bytes);
}

wk_status wki_time_sorts(wk_context *gpu, wk_context *cpu, void *source,
                         const wki_workload_arrays *arrays, size_t array_bytes, uint64_t *cub_sorts)
{
    wki_stored *stored = wki_stored_of(gpu);
    if (!stored)
        return wki_fail(gpu, WK_OUT_OF_MEMORY, "out of host memory");
    *stored = (wki_stored){
        .soundness = WKI_MODEL_SOUND, .gpu_was_compared = true, .model = wki_built_in_model};
    *cub_sorts = 0;
    wk_status st = WK_OK;
    for (unsigned number = 0; number < WKI_SORT_CLASSES && st == WK_OK; number++) {
        wki_sort_shape shape = wki_sort_of_class(number);
        if (shape.count * sizeof(uint64_t) > array_bytes)
            continue;
        double ms[2] = {0, 0};
        st = load_keys(gpu, cpu, &shape, source, arrays->data[0]);
        for (int by_cub = 0; by_cub < 2 && st == WK_OK; by_cub++) {
            stored->model.cub_sorts = by_cub ? UINT64_MAX : 0;
            st = time_sort(gpu, &shape, arrays, &ms[by_cub]);
        }
        if (st == WK_OK && ms[0] > CLEAR_GAIN * ms[1])
            *cub_sorts |= wki_class_of_sort(&shape);
        st = st == WK_OUT_OF_MEMORY ? WK_OK : st;
    }
    stored->model.cub_sorts = *cub_sorts;
    return st;
}
