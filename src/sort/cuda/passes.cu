#include "sort/cuda/passes.h"

#include "sort/cuda/codes.cuh"
#include "sort/cuda/pass.cuh"

#include <type_traits>

template <typename Key> using code_for = std::conditional_t<sizeof(Key) == 8, uint64_t, uint32_t>;

/* Calls use with a zero of the unsigned type that has so many bytes. */
template <typename Use> static cudaError_t with_width(size_t bytes, Use use)
{
    if (bytes <= 2)
        return bytes == 1 ? use(uint8_t{}) : use(uint16_t{});
    return bytes == 4 ? use(uint32_t{}) : use(uint64_t{});
}

template <typename Key>
__global__ void encode_keys(wki_coding coding, const void *keys, void *codes,
                            volatile int *irregular)
{
    auto quiet_nan = (Key)(coding.order.infinity | coding.order.infinity >> 1);
    bool found = false;
    each_item(
        coding.count, [&](size_t i) { return static_cast<const Key *>(keys)[i]; },
        [&](size_t i, Key key) {
            found |= shares_tie_code(coding.order, key) && key != 0 && key != quiet_nan;
            static_cast<code_for<Key> *>(codes)[i] = encode(coding.order, key);
        });
    /* Each write crosses to the host, so a block makes one at most. */
    if (irregular && __syncthreads_or(found) && threadIdx.x == 0)
        *irregular = 1;
}

template <typename Key>
__global__ void decode_keys(wki_coding coding, const void *codes, void *keys)
{
    each_item(
        coding.count, [&](size_t i) { return (Key) static_cast<const code_for<Key> *>(codes)[i]; },
        [&](size_t i, Key code) { static_cast<Key *>(keys)[i] = decode(coding.order, code); });
}

template <typename Key>
__global__ void rank_keys(wki_coding coding, const void *keys, void *codes, void *positions,
                          size_t position_bytes)
{
    each_item(
        coding.count, [&](size_t i) { return static_cast<const Key *>(keys)[i]; },
        [&](size_t i, Key key) {
            static_cast<code_for<Key> *>(codes)[i] = tie_code(coding.order, key);
            if (position_bytes == sizeof(uint32_t))
                static_cast<uint32_t *>(positions)[i] = (uint32_t)i;
            else
                static_cast<uint64_t *>(positions)[i] = i;
        });
}

static __global__ void widen_positions(const uint32_t *positions, int64_t *order, size_t count)
{
    each_item(
        count, [&](size_t i) { return positions[i]; },
        [&](size_t i, uint32_t position) { order[i] = position; });
}

/* An item is moved as parts of type Part, by neighbouring threads. */
template <typename Part>
__global__ void gather_parts(void *to, const void *from, size_t parts, const int64_t *order,
                             size_t count)
{
    const Part *source = static_cast<const Part *>(from);
    auto store = [&](size_t i, Part part) { static_cast<Part *>(to)[i] = part; };
    if (parts == 1)
        each_item(
            count, [&](size_t i) { return source[order[i]]; }, store);
    else
        each_item(
            count * parts,
            [&](size_t i) { return source[(size_t)order[i / parts] * parts + i % parts]; }, store);
}

cudaError_t wki_encode(const wki_cuda_device *gpu, wki_coding coding, const void *d_keys,
                       void *d_codes, volatile int *irregular)
{
    return with_width(coding.key_bytes, [&](auto key) {
        return launch_chained(gpu, encode_keys<decltype(key)>, pass_over(coding.count), coding,
                              d_keys, d_codes, irregular);
    });
}

cudaError_t wki_decode(const wki_cuda_device *gpu, wki_coding coding, const void *d_codes,
                       void *d_keys)
{
    return with_width(coding.key_bytes, [&](auto key) {
        return launch_chained(gpu, decode_keys<decltype(key)>, pass_over(coding.count), coding,
                              d_codes, d_keys);
    });
}

cudaError_t wki_encode_ranked(const wki_cuda_device *gpu, wki_coding coding, const void *d_keys,
                              void *d_codes, void *d_positions, size_t position_bytes)
{
    return with_width(coding.key_bytes, [&](auto key) {
        return launch_chained(gpu, rank_keys<decltype(key)>, pass_over(coding.count), coding,
                              d_keys, d_codes, d_positions, position_bytes);
    });
}

cudaError_t wki_widen_positions(const wki_cuda_device *gpu, const uint32_t *d_positions,
                                int64_t *d_order, size_t count)
{
    return launch_chained(gpu, widen_positions, pass_over(count), d_positions, d_order, count);
}

cudaError_t wki_gather(const wki_cuda_device *gpu, void *d_to, const void *d_from,
                       size_t item_bytes, const int64_t *d_order, size_t count)
{
    size_t low_bits = (uintptr_t)d_to | (uintptr_t)d_from | item_bytes | sizeof(uint64_t);
    size_t part_bytes = low_bits & -low_bits;
    size_t parts = item_bytes / part_bytes;
    return with_width(part_bytes, [&](auto part) {
        return launch_chained(gpu, gather_parts<decltype(part)>, pass_over(count * parts), d_to,
                              d_from, parts, d_order, count);
    });
}
