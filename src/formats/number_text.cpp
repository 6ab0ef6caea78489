#include "formats/number_text.h"

#include "warpkit/files.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <fast_float/fast_float.h>
#include <type_traits>

template <typename T> static bool parse(const char *text, size_t count, double *value)
{
    T real = 0;
    auto result = fast_float::from_chars(text, text + count, real);
    *value = real;
    /* Newer releases report a value out of range, and store the same infinity or zero. */
    return result.ec != std::errc::invalid_argument && result.ptr == text + count;
}

bool wki_real_from_text(const char *text, size_t count, bool single, double *value)
{
    return single ? parse<float>(text, count, value) : parse<double>(text, count, value);
}

size_t wki_real_to_digits(double value, bool scientific, int decimals, char *to)
{
    auto format = scientific ? std::chars_format::scientific : std::chars_format::fixed;
    char *end = std::to_chars(to, to + WKI_DIGITS_BYTES, value, format, decimals).ptr;
    std::replace(to, end, 'e', 'E');
    return static_cast<size_t>(end - to);
}

template <typename T> static char *print(T value, char *to, char *end)
{
    if constexpr (std::is_floating_point_v<T>) {
        if (std::isnan(value))
            return std::to_chars(to, end, std::fabs(value)).ptr;
        /* 1000000 reads better than 1e+06, though it is longer. */
        if (value != 0 && std::fabs(value) < (sizeof(T) == 4 ? T(1e9) : T(1e16)) &&
            value == static_cast<T>(static_cast<int64_t>(value)))
            return std::to_chars(to, end, static_cast<int64_t>(value)).ptr;
    }
    return std::to_chars(to, end, value).ptr;
}

template <typename T> static size_t lines(wk_type type, const void *values, size_t count, char *to)
{
    const size_t most = wki_line_bytes(type) - 1;
    char *at = to;
    for (size_t i = 0; i < count; i++) {
        T value;
        if (sizeof value == wki_type_bytes(type))
            std::memcpy(&value, static_cast<const char *>(values) + i * sizeof value, sizeof value);
        else /* a float holds either half type exactly */
            value = static_cast<T>(wk_number_at(type, values, i, nullptr).f64);
        at = print(value, at, at + most);
        *at++ = '\n';
    }
    return static_cast<size_t>(at - to);
}

size_t wki_numbers_to_lines(wk_type type, const void *values, size_t count, char *to)
{
    static constexpr size_t (*by_type[])(wk_type, const void *, size_t, char *) = {
        lines<uint8_t>, lines<uint16_t>, lines<uint32_t>, lines<uint64_t>,
        lines<int8_t>,  lines<int16_t>,  lines<int32_t>,  lines<int64_t>,
        lines<float>,   lines<double>,   lines<float>,    lines<float>};
    static_assert(sizeof by_type / sizeof *by_type == WKI_TYPE_COUNT);
    return by_type[type](type, values, count, to);
}
