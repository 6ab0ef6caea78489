/* Sorting with CUB, which sees unsigned radix keys in ascending order, or floats without NaNs. */
#include "sort/cuda/cub_sort.h"
#include "sort/cuda/methods.h"
#include "sort/cuda/passes.h"

/* Whether the keys can go through CUB themselves. A stable sort's floats cannot, since it ties
 * zeros and NaNs that differ; they are fetched by their order afterwards. */
static bool carries_keys(const wki_sort_shape *shape)
{
    return !shape->order_bytes && !(shape->value_size && wki_type_is_float(shape->type));
}

typedef struct {
    wki_cub_sort cub;
    void *d_copy; /* of what is fetched in place */
} arrangement;

static arrangement lay_out(const wki_cuda_device *gpu, const wki_sort_shape *shape,
                           const wki_sort_arrays *arrays, bool as_floats, wki_layout *layout)
{
    size_t key_bytes = wki_type_bytes(shape->type), count = shape->count;
    bool carries = as_floats || carries_keys(shape);
    wki_cub_sort cub = {.count = count,
                        .radix_bytes = wki_radix_bytes(key_bytes),
                        .key_bits = (int)wki_radix_bits(shape),
                        .value_bytes = carries               ? shape->value_size
                                       : count <= UINT32_MAX ? 4
                                                             : 8,
                        .are_floats = as_floats,
                        .descending = as_floats && shape->descending};
    cub.d_keys[0] = carries && shape->writes_keys && key_bytes == cub.radix_bytes
                        ? arrays->sorted_keys
                        : wki_layout_take(layout, count, cub.radix_bytes);
    cub.d_keys[1] = wki_layout_take(layout, count, cub.radix_bytes);
    cub.d_values[0] =
        carries ? arrays->sorted_values : wki_layout_take(layout, count, cub.value_bytes);
    cub.d_values[1] = wki_layout_take(layout, count, cub.value_bytes);
    wki_cub_run(gpu, &cub);
    cub.temporary_bytes +=
        2 * (size_t)WKI_SCRATCH_ALIGNMENT; /* for it to align second buffers of its own */
    cub.d_temporary = wki_layout_take(layout, cub.temporary_bytes, 1);
    /* The radix keys' two buffers have served by then, and are room enough. */
    return (arrangement){cub, cub.d_keys[0]};
}

size_t wki_cub_scratch_bytes(const wki_cuda_device *gpu, const wki_sort_shape *shape,
                             bool as_floats)
{
    wki_layout layout = {NULL, 0};
    lay_out(gpu, shape, &(wki_sort_arrays){0}, as_floats, &layout);
    return layout.bytes;
}

static cudaError_t copy_unless_there(const wki_cuda_device *gpu, void *to, const void *from,
                                     size_t bytes)
{
    if (to == from || bytes == 0)
        return cudaSuccess;
    return cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, gpu->stream);
}

static cudaError_t sort_by_order(const wki_sort_run *run, wki_coding coding, arrangement *a)
{
    const wki_sort_shape *shape = run->shape;
    const wki_sort_arrays *arrays = run->arrays;
    wki_cub_sort *cub = &a->cub;
    cudaError_t error = wki_encode_ranked(run->gpu, coding, arrays->keys, cub->d_keys[0],
                                          cub->d_values[0], cub->value_bytes);
    if (error == cudaSuccess)
        error = wki_cub_run(run->gpu, cub);
    wki_permutation order = {cub->d_values[0], cub->value_bytes, shape->count, NULL, NULL};
    if (error == cudaSuccess && shape->writes_keys)
        error = wki_permute(run->gpu, arrays->sorted_keys, arrays->keys, coding.key_bytes, order,
                            a->d_copy);
    if (error != cudaSuccess)
        return error;
    return shape->value_size ? wki_permute(run->gpu, arrays->sorted_values, arrays->values,
                                           shape->value_size, order, a->d_copy)
                             : wki_write_order(run, order);
}

static cudaError_t sort_directly(const wki_sort_run *run, wki_coding coding, wki_cub_sort *cub)
{
    const wki_cuda_device *gpu = run->gpu;
    const wki_sort_arrays *arrays = run->arrays;
    size_t value_bytes = coding.count * run->shape->value_size;
    bool as_they_are =
        cub->are_floats || (coding.order.flip == 0 && coding.key_bytes == cub->radix_bytes);
    if (as_they_are && cub->d_keys[0] == arrays->sorted_keys &&
        arrays->sorted_keys != arrays->keys &&
        (value_bytes == 0 || arrays->sorted_values != arrays->values)) {
        cub->d_given_keys = arrays->keys;
        cub->d_given_values = arrays->values;
        cub->temporary_bytes += (size_t)((char *)cub->d_temporary - (char *)cub->d_keys[1]);
        cub->d_temporary = cub->d_keys[1];
        return wki_cub_run(gpu, cub);
    }
    cudaError_t error = as_they_are ? copy_unless_there(gpu, cub->d_keys[0], arrays->keys,
                                                        coding.count * coding.key_bytes)
                                    : wki_encode(gpu, coding, arrays->keys, cub->d_keys[0]);
    if (error == cudaSuccess)
        error = copy_unless_there(gpu, cub->d_values[0], arrays->values, value_bytes);
    if (error == cudaSuccess)
        error = wki_cub_run(gpu, cub);
    if (error == cudaSuccess && run->shape->writes_keys)
        error = as_they_are ? copy_unless_there(gpu, arrays->sorted_keys, cub->d_keys[0],
                                                coding.count * coding.key_bytes)
                            : wki_decode(gpu, coding, cub->d_keys[0], arrays->sorted_keys);
    return error == cudaSuccess
               ? copy_unless_there(gpu, arrays->sorted_values, cub->d_values[0], value_bytes)
               : error;
}

cudaError_t wki_sort_through_cub(const wki_sort_run *run)
{
    const wki_sort_shape *shape = run->shape;
    arrangement a = lay_out(run->gpu, shape, run->arrays, false, &(wki_layout){run->d_scratch, 0});
    wki_coding coding = {wki_order_for(shape->type, shape->descending), wki_type_bytes(shape->type),
                         shape->count};
    return carries_keys(shape) ? sort_directly(run, coding, &a.cub)
                               : sort_by_order(run, coding, &a);
}

cudaError_t wki_sort_floats_through_cub(const wki_sort_run *run, wki_sort_verdict *verdict)
{
    wki_coding coding = {.key_bytes = sizeof(float), .count = run->shape->count};
    bool has_nan = false;
    cudaError_t error = wki_find_nan(run->gpu, run->arrays->keys, coding.count, &has_nan);
    *verdict = has_nan ? WKI_DECLINED : WKI_MOVING;
    if (error != cudaSuccess || has_nan)
        return error;
    arrangement a =
        lay_out(run->gpu, run->shape, run->arrays, true, &(wki_layout){run->d_scratch, 0});
    return sort_directly(run, coding, &a.cub);
}
