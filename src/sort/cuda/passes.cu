#include "sort/cuda/passes.h"

#include "sort/cuda/pass.cuh"
#include "sort/cuda/radix_keys.cuh"
#include "sort/segments.h"

#include <type_traits>

template <typename Key> using radix_for = std::conditional_t<sizeof(Key) == 8, uint64_t, uint32_t>;

/* Calls use with a zero of the unsigned type that has so many bytes. */
template <typename Use> static cudaError_t with_width(size_t bytes, Use use)
{
    if (bytes <= 2)
        return bytes == 1 ? use(uint8_t{}) : use(uint16_t{});
    return bytes == 4 ? use(uint32_t{}) : use(uint64_t{});
}

template <typename Key>
__global__ void encode_keys(wki_coding coding, const void *keys, void *radix_keys)
{
    each_item(
        coding.count, [&](size_t i) { return static_cast<const Key *>(keys)[i]; },
        [&](size_t i, Key key) {
            static_cast<radix_for<Key> *>(radix_keys)[i] = encode(coding.order, key);
        });
}

template <typename Key>
__global__ void decode_keys(wki_coding coding, const void *radix_keys, void *keys)
{
    each_item(
        coding.count,
        [&](size_t i) { return (Key) static_cast<const radix_for<Key> *>(radix_keys)[i]; },
        [&](size_t i, Key radix_key) {
            static_cast<Key *>(keys)[i] = decode(coding.order, radix_key);
        });
}

template <typename Key>
__global__ void rank_keys(wki_coding coding, const void *keys, void *radix_keys, void *positions,
                          size_t position_bytes)
{
    each_item(
        coding.count, [&](size_t i) { return static_cast<const Key *>(keys)[i]; },
        [&](size_t i, Key key) {
            static_cast<radix_for<Key> *>(radix_keys)[i] = stable_radix_key(coding.order, key);
            if (position_bytes == sizeof(uint32_t))
                static_cast<uint32_t *>(positions)[i] = (uint32_t)i;
            else
                static_cast<uint64_t *>(positions)[i] = i;
        });
}

static __global__ void find_nan(const float *keys, size_t count, volatile int *found)
{
    bool has_nan = false;
    each_item(
        count, [&](size_t i) { return keys[i]; },
        [&](size_t, float key) { has_nan |= __builtin_isnan(key); });
    if (__syncthreads_count(has_nan) && threadIdx.x == 0)
        *found = 1;
}

WKI_DEVICE size_t item_at(const void *items, size_t width, size_t i)
{
    return width == 4 ? static_cast<const uint32_t *>(items)[i]
                      : static_cast<const uint64_t *>(items)[i];
}

WKI_DEVICE size_t items_to_move(const wki_permutation &order)
{
    await_earlier_work();
    if (order.d_fault && *order.d_fault)
        return 0;
    return order.d_live_count ? wki_min(*order.d_live_count, order.count) : order.count;
}

/* An item is moved as parts of type Part, by neighbouring threads. */
template <typename Part>
__global__ void gather_parts(void *to, const void *from, size_t parts, wki_permutation order)
{
    const Part *source = static_cast<const Part *>(from);
    auto index_at = [&](size_t i) { return item_at(order.d_indices, order.index_bytes, i); };
    auto store = [&](size_t i, Part part) { static_cast<Part *>(to)[i] = part; };
    size_t count = items_to_move(order);
    if (parts == 1)
        each_item(
            count, [&](size_t i) { return source[index_at(i)]; }, store);
    else
        each_item(
            count * parts,
            [&](size_t i) { return source[index_at(i / parts) * parts + i % parts]; }, store);
}

/* Where the row or segment of that place begins; 0 outside every segment. */
WKI_DEVICE size_t start_of(const wki_sort_shape &shape, const void *offsets, size_t base,
                           size_t place)
{
    if (shape.order_from_zero || !shape.segment_count)
        return shape.row_length && !shape.order_from_zero ? place - place % shape.row_length : 0;
    auto offset_at = [&](size_t i) { return item_at(offsets, shape.offset_bytes, i) - base; };
    size_t low = 0, high = shape.segment_count;
    if (place < offset_at(low) || place >= offset_at(high))
        return 0;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        (offset_at(middle) <= place ? low : high) = middle;
    }
    return offset_at(low);
}

template <typename Position>
__global__ void write_positions(wki_sort_shape shape, const void *offsets, size_t base,
                                wki_permutation order, void *positions)
{
    each_item(
        items_to_move(order),
        [&](size_t i) { return item_at(order.d_indices, order.index_bytes, i); },
        [&](size_t i, size_t index) {
            static_cast<Position *>(positions)[i] =
                (Position)(index - start_of(shape, offsets, base, i));
        });
}

template <typename Position>
__global__ void shift_positions(void *positions, size_t count, size_t shift)
{
    auto *order = static_cast<Position *>(positions);
    each_item(
        count, [&](size_t i) { return order[i]; },
        [&](size_t i, Position position) { order[i] = (Position)(position + shift); });
}

static __global__ void find_bad_segment(wki_sort_shape shape, const void *offsets, size_t base,
                                        unsigned long long *fault)
{
    auto offset_at = [&](size_t i) { return item_at(offsets, shape.offset_bytes, i) - base; };
    each_item(
        shape.segment_count,
        [&](size_t i) { return wki_segment_is_sound(offset_at(i), offset_at(i + 1), shape.count); },
        [&](size_t i, bool is_sound) {
            if (!is_sound)
                atomicMax(fault, ~(unsigned long long)i);
        });
}

cudaError_t wki_encode(const wki_cuda_device *gpu, wki_coding coding, const void *d_keys,
                       void *d_radix_keys)
{
    return with_width(coding.key_bytes, [&](auto key) {
        return launch_chained(gpu, encode_keys<decltype(key)>, pass_over(coding.count), coding,
                              d_keys, d_radix_keys);
    });
}

cudaError_t wki_decode(const wki_cuda_device *gpu, wki_coding coding, const void *d_radix_keys,
                       void *d_keys)
{
    return with_width(coding.key_bytes, [&](auto key) {
        return launch_chained(gpu, decode_keys<decltype(key)>, pass_over(coding.count), coding,
                              d_radix_keys, d_keys);
    });
}

cudaError_t wki_encode_ranked(const wki_cuda_device *gpu, wki_coding coding, const void *d_keys,
                              void *d_radix_keys, void *d_positions, size_t position_bytes)
{
    return with_width(coding.key_bytes, [&](auto key) {
        return launch_chained(gpu, rank_keys<decltype(key)>, pass_over(coding.count), coding,
                              d_keys, d_radix_keys, d_positions, position_bytes);
    });
}

cudaError_t wki_find_nan(const wki_cuda_device *gpu, const float *d_keys, size_t count, bool *found)
{
    auto *slot = static_cast<volatile int *>(gpu->mailbox);
    *slot = 0;
    cudaError_t error = launch_chained(gpu, find_nan, pass_over(count), d_keys, count, slot);
    if (error == cudaSuccess)
        error = cudaStreamSynchronize(gpu->stream);
    *found = *slot;
    return error;
}

static cudaError_t gather(const wki_cuda_device *gpu, void *d_to, const void *d_from,
                          size_t item_bytes, wki_permutation order)
{
    size_t low_bits = (uintptr_t)d_to | (uintptr_t)d_from | item_bytes | sizeof(uint64_t);
    size_t part_bytes = low_bits & -low_bits;
    size_t parts = item_bytes / part_bytes;
    return with_width(part_bytes, [&](auto part) {
        return launch_chained(gpu, gather_parts<decltype(part)>, pass_over(order.count * parts),
                              d_to, d_from, parts, order);
    });
}

cudaError_t wki_permute(const wki_cuda_device *gpu, void *d_to, const void *d_from,
                        size_t item_bytes, wki_permutation order, void *d_spare)
{
    if (d_to != d_from)
        return gather(gpu, d_to, d_from, item_bytes, order);
    cudaError_t error = cudaMemcpyAsync(d_spare, d_from, order.count * item_bytes,
                                        cudaMemcpyDeviceToDevice, gpu->stream);
    return error == cudaSuccess ? gather(gpu, d_to, d_spare, item_bytes, order) : error;
}

cudaError_t wki_write_order(const wki_sort_run *run, wki_permutation order)
{
    return launch_chained(run->gpu,
                          run->shape->order_bytes == 4 ? write_positions<uint32_t>
                                                       : write_positions<uint64_t>,
                          pass_over(order.count), *run->shape, run->arrays->offsets,
                          run->offset_base, order, run->arrays->order);
}

cudaError_t wki_shift_order(const wki_cuda_device *gpu, void *d_order, size_t order_bytes,
                            size_t count, size_t shift)
{
    return launch_chained(gpu,
                          order_bytes == 4 ? shift_positions<uint32_t> : shift_positions<uint64_t>,
                          pass_over(count), d_order, count, shift);
}

cudaError_t wki_check_offsets(const wki_sort_run *run, unsigned long long *d_fault)
{
    cudaError_t error = cudaMemsetAsync(d_fault, 0, sizeof *d_fault, run->gpu->stream);
    if (error != cudaSuccess || run->shape->segment_count == 0)
        return error;
    return launch_chained(run->gpu, find_bad_segment, pass_over(run->shape->segment_count),
                          *run->shape, run->arrays->offsets, run->offset_base, d_fault);
}
