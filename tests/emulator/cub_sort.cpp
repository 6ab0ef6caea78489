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

cudaError_t wki_cub_run(const wki_cuda_device *, wki_cub_sort *sort)
{
    if (!sort->d_temporary) {
        sort->temporary_bytes = 1;
        return cudaSuccess;
    }
    std::vector<std::pair<uint64_t, size_t>> sorted(sort->count);
    for (size_t i = 0; i < sort->count; i++) {
        uint64_t code = 0;
        memcpy(&code, static_cast<char *>(sort->d_codes[0]) + i * sort->code_bytes,
               sort->code_bytes);
        sorted[i] = {code << (64 - sort->code_bits), i};
    }
    std::sort(sorted.begin(), sorted.end());
    reorder(sort->d_codes, sort->code_bytes, sorted);
    reorder(sort->d_values, sort->value_bytes, sorted);
    return cudaSuccess;
}
