/* Sixteen bytes of elements, the most that a thread moves with one instruction. */
#ifndef WKI_VECTOR_PACK_CUH
#define WKI_VECTOR_PACK_CUH

#include "backends/cuda/launch.cuh"
#include "primitives/keys.h"
#include "primitives/vectors.h"

#include <tuple>
#include <type_traits>

template <wk_type TYPE>
using element =
    std::tuple_element_t<TYPE, std::tuple<uint8_t, uint16_t, uint32_t, uint64_t, int8_t, int16_t,
                                          int32_t, int64_t, float, double, uint16_t, uint16_t>>;

template <wk_type TYPE> constexpr bool IS_FLOAT = wki_type_is_float(TYPE);

constexpr int PACK_BYTES = 16;

template <wk_type TYPE> struct alignas(PACK_BYTES) pack {
    static constexpr int COUNT = PACK_BYTES / sizeof(element<TYPE>);
    element<TYPE> item[COUNT];
};

/* The pack that starts at element first, which must be aligned. */
template <wk_type TYPE> __device__ pack<TYPE> load_pack(const void *array, size_t first)
{
    uint4 bits =
        *reinterpret_cast<const uint4 *>(static_cast<const element<TYPE> *>(array) + first);
    pack<TYPE> loaded;
    memcpy(&loaded, &bits, sizeof loaded);
    return loaded;
}

template <wk_type TYPE> __device__ void store_pack(void *array, size_t first, pack<TYPE> value)
{
    uint4 bits;
    memcpy(&bits, &value, sizeof bits);
    *reinterpret_cast<uint4 *>(static_cast<element<TYPE> *>(array) + first) = bits;
}

/* Callers promise only the alignment of an element, so every kernel has a slower way too. */
inline __host__ __device__ bool packs_are_aligned(const wki_vectors &chunk)
{
    auto address = [](const void *array) { return reinterpret_cast<uintptr_t>(array); };
    return (address(chunk.x) | address(chunk.y) | address(chunk.out)) % PACK_BYTES == 0;
}

/* ---- Comparison keys, for kernels that know only the width of their elements ---- */

template <wk_type WIDTH>
using key_of = std::conditional_t<sizeof(element<WIDTH>) == 8, uint64_t, uint32_t>;

template <wk_type WIDTH>
WKI_DEVICE key_of<WIDTH> key_from(const wki_key_order &order, element<WIDTH> bits)
{
    if constexpr (WIDTH == WK_U64)
        return wki_key64(true, &order, bits);
    else
        return wki_key32(WIDTH != WK_U8, &order, bits);
}

/* The instance of a function template for the unsigned type of so many bytes. */
// NOLINTBEGIN(bugprone-macro-parentheses): name is a template
#define FOR_WIDTH(bytes, name)                                                                     \
    ((bytes) == 1   ? name<WK_U8>                                                                  \
     : (bytes) == 2 ? name<WK_U16>                                                                 \
     : (bytes) == 4 ? name<WK_U32>                                                                 \
                    : name<WK_U64>)
// NOLINTEND(bugprone-macro-parentheses)

#endif
