/* Sorting with CUB, which sees only unsigned codes in ascending order. */
#include "sort/cuda/cub_sort.h"
#include "sort/cuda/methods.h"
#include "sort/cuda/passes.h"

static wki_cub_sort lay_out(const wki_sort_job *job, wki_layout *layout)
{
    size_t key_bytes = wki_type_bytes(job->type);
    bool argsort = job->kind == WKI_SORT_ORDER;
    bool short_positions = argsort && job->count <= UINT32_MAX;
    wki_cub_sort cub = {.count = job->count,
                        .code_bytes = wki_code_bytes(key_bytes),
                        .code_bits = 8 * (int)key_bytes,
                        .value_bytes = short_positions ? sizeof(uint32_t) : job->value_size};
    bool codes_in_place = !argsort && key_bytes == cub.code_bytes;
    cub.d_codes[0] =
        codes_in_place ? job->keys : wki_layout_take(layout, job->count, cub.code_bytes);
    cub.d_codes[1] = wki_layout_take(layout, job->count, cub.code_bytes);
    cub.d_values[0] =
        short_positions ? wki_layout_take(layout, job->count, cub.value_bytes) : job->values;
    cub.d_values[1] = wki_layout_take(layout, job->count, cub.value_bytes);
    return cub;
}

static cudaError_t copy_unless_there(const wki_cuda_device *gpu, void *to, const void *from,
                                     size_t bytes)
{
    if (to == from || bytes == 0)
        return cudaSuccess;
    return cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, gpu->stream);
}

static cudaError_t argsort(const wki_cuda_device *gpu, const wki_sort_job *job, wki_coding coding,
                           wki_cub_sort *cub)
{
    cudaError_t error = wki_encode_ranked(gpu, coding, job->keys, cub->d_codes[0], cub->d_values[0],
                                          cub->value_bytes);
    if (error == cudaSuccess)
        error = wki_cub_run(gpu, cub);
    if (error != cudaSuccess)
        return error;
    if (cub->value_bytes == sizeof(uint32_t))
        return wki_widen_positions(gpu, cub->d_values[0], job->values, job->count);
    return copy_unless_there(gpu, job->values, cub->d_values[0], job->count * sizeof(int64_t));
}

static cudaError_t sort_in_place(wki_cuda_run *run, const wki_sort_job *job, wki_coding coding,
                                 wki_cub_sort *cub)
{
    const wki_cuda_device *gpu = run->gpu;
    bool keys_are_codes = coding.order.flip == 0 && coding.key_bytes == cub->code_bytes;
    /* Codes can be decoded, so they tell -0 from +0 and one NaN from another, which pairs must not.
     */
    volatile int *irregular = NULL;
    if (job->kind == WKI_SORT_PAIRS && wki_type_is_float(job->type)) {
        run->done = !job->no_wait;
        if (!run->done)
            return cudaSuccess;
        irregular = gpu->mailbox;
        *irregular = 0;
    }
    cudaError_t error = cudaSuccess;
    if (!keys_are_codes)
        error = wki_encode(gpu, coding, job->keys, cub->d_codes[0], irregular);
    if (error == cudaSuccess && irregular) {
        error = cudaStreamSynchronize(gpu->stream);
        run->done = *irregular == 0;
    }
    if (error == cudaSuccess && run->done)
        error = wki_cub_run(gpu, cub);
    if (error == cudaSuccess)
        error = keys_are_codes ? copy_unless_there(gpu, job->keys, cub->d_codes[0],
                                                   job->count * coding.key_bytes)
                               : wki_decode(gpu, coding, cub->d_codes[0], job->keys);
    if (error == cudaSuccess)
        error = copy_unless_there(gpu, job->values, cub->d_values[0], job->count * job->value_size);
    return error;
}

cudaError_t wki_sort_through_cub(wki_cuda_run *run, const wki_sort_job *job, wki_layout *layout)
{
    wki_cub_sort cub = lay_out(job, layout);
    cudaError_t error = wki_cub_run(run->gpu, &cub);
    cub.d_temporary = wki_layout_take(layout, cub.temporary_bytes, 1);
    run->done = true;
    run->method = "CUB radix";
    if (run->sizing || error != cudaSuccess)
        return error;
    wki_coding coding = {wki_order_for(job->type, job->descending), wki_type_bytes(job->type),
                         job->count};
    return job->kind == WKI_SORT_ORDER ? argsort(run->gpu, job, coding, &cub)
                                       : sort_in_place(run, job, coding, &cub);
}
