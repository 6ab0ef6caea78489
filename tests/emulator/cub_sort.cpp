/* A stable sort in CUB's place. Like CUB's, it may leave the result in either buffer. */
#include "sort/cuda/cub_sort.h"

#include <algorithm>
#include <cstring>
#include <vector>

static void reorder(void *(&buffers)[2], size_t item_bytes,
                    const std::vector<std::pair<uint64_t, size_t>> &sorted)
{
    for (size_t i = 0; i < sorted.size() && item_bytes > 0; i++)
        memcpy(static_cast<char *>(buffers[1]) + i * item_bytes,
               static_cast<char *>(buffers[0]) + sorted[i].second * item_bytes, item_bytes);
    if (sorted.size() % 2)
        std::swap(buffers[0], buffers[1]);
    else if (item_bytes > 0)
        memcpy(buffers[0], buffers[1], sorted.size() * item_bytes);
}

static uint64_t rank_of_float(uint64_t bits)
{
    const uint64_t sign = 1U << 31;
    return bits & sign ? 2 * sign - bits : sign + bits;
}

cudaError_t wki_cub_run(const wki_cuda_device *gpu, wki_cub_sort *sort)
{
    if (!sort->d_temporary) {
        sort->temporary_bytes = 1;
        return cudaSuccess;
    }
    if (sort->d_given_keys) {
        wki_cub_sort copy = *sort;
        size_t bytes[] = {sort->count * sort->radix_bytes, sort->count * sort->value_bytes};
        if (sort->temporary_bytes <= bytes[0] + bytes[1])
            return cudaErrorInvalidValue;
        copy.d_given_keys = nullptr;
        copy.d_keys[1] = sort->d_temporary;
        copy.d_values[1] = static_cast<char *>(sort->d_temporary) + bytes[0];
        memcpy(copy.d_keys[0], sort->d_given_keys, bytes[0]);
        std::copy_n(static_cast<const char *>(sort->d_given_values), bytes[1],
                    static_cast<char *>(copy.d_values[0]));
        wki_cub_run(gpu, &copy);
        memmove(sort->d_keys[0], copy.d_keys[0], bytes[0]);
        if (bytes[1])
            memmove(sort->d_values[0], copy.d_values[0], bytes[1]);
        return cudaSuccess;
    }
    std::vector<std::pair<uint64_t, size_t>> sorted(sort->count);
    for (size_t i = 0; i < sort->count; i++) {
        uint64_t radix_key = 0;
        memcpy(&radix_key, static_cast<char *>(sort->d_keys[0]) + i * sort->radix_bytes,
               sort->radix_bytes);
        if (sort->are_floats)
            radix_key = rank_of_float(radix_key) ^ (sort->descending ? UINT32_MAX : 0);
        sorted[i] = {radix_key << (64 - sort->key_bits), i};
    }
    std::sort(sorted.begin(), sorted.end());
    reorder(sort->d_keys, sort->radix_bytes, sorted);
    reorder(sort->d_values, sort->value_bytes, sorted);
    return cudaSuccess;
}
