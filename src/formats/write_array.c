#include "formats/write_array.h"

#include "core/arrays.h"
#include "core/float_mode.h"
#include "core/types.h"
#include "formats/number_text.h"
#include "formats/output.h"
#include "primitives/elements.h"

#include <string.h>

typedef struct {
    wk_type type;
    const char *values;
    bool shifted, swapped;
} elements;

static size_t fill_lines(const void *source, size_t *next, size_t end, char *to, size_t room)
{
    const elements *e = source;
    size_t count = wki_min(end - *next, room / wki_line_bytes(e->type));
    const char *from = e->values + *next * wki_type_bytes(e->type);
    *next += count;
    return wki_numbers_to_lines(e->type, from, count, to);
}

static size_t fill_restored(const void *source, size_t *next, size_t end, char *to, size_t room)
{
    const elements *e = source;
    size_t item_bytes = wki_type_bytes(e->type);
    size_t count = wki_min(end - *next, room / item_bytes);
    memcpy(to, e->values + *next * item_bytes, count * item_bytes);
    for (size_t i = 0; i < count && e->shifted; i++)
        ((uint64_t *)to)[i]++;
    if (e->swapped)
        wki_swap_bytes(to, to, count, item_bytes);
    *next += count;
    return count * item_bytes;
}

wk_status wki_write_array_header(const wki_sink *sink, wk_format format, const wki_npy *array)
{
    if (format == WK_FORMAT_NPY && array->type == WK_BF16)
        return wki_fail(sink->ctx, WK_BAD_ARGUMENT, "NumPy has no bf16: write a raw file, or text");
    if (!wki_is_binary(format) && *array->time_code)
        return wki_fail(sink->ctx, WK_BAD_ARGUMENT,
                        "an array of dates or durations is not written as text: give -o a .npy "
                        "file, or write the positions with --index");
    char header[WKI_NPY_HEADER_ROOM];
    return format == WK_FORMAT_NPY ? wki_sink_write(sink, header, wki_npy_header(array, header))
                                   : WK_OK;
}

wk_status wki_write_elements(const wki_sink *sink, wk_format format, const wki_npy *array,
                             const void *values, size_t count)
{
    elements e = {array->type, values, array->shifted, format == WK_FORMAT_NPY && array->swapped};
    size_t item_bytes = wki_type_bytes(e.type);
    size_t line_bytes = wki_line_bytes(e.type);
    if (!wki_is_binary(format))
        return wki_stream(sink, &(wki_stream_items){count, line_bytes, line_bytes, fill_lines, &e});
    if (e.shifted || e.swapped)
        return wki_stream(sink,
                          &(wki_stream_items){count, item_bytes, item_bytes, fill_restored, &e});
    wk_status st = WK_OK;
    size_t total = count * item_bytes;
    for (size_t done = 0; done < total && st == WK_OK;) {
        size_t step = wki_min(total - done, 32 * WKI_MIB);
        st = wki_sink_write(sink, e.values + done, step);
        done += step;
        if (st == WK_OK && sink->phase)
            st = wki_progress(sink->ctx, sink->phase, done, total);
    }
    return st;
}

wk_status wk_output_write_array(wk_output *output, wk_format format, wk_type type,
                                const void *values, size_t count)
{
    WKI_KEEP_SUBNORMALS;
    wk_status st = wki_output_usable(output);
    if (st == WK_OK)
        st = wki_check_type(output->ctx, type, WKI_ALL_TYPES);
    if (st != WK_OK)
        return st;
    wk_context *ctx = output->ctx;
    if (!wk_format_name(format))
        return wki_fail(ctx, WK_BAD_ARGUMENT, "format %d is no wk_format", (int)format);
    size_t item_bytes = wki_type_bytes(type);
    wki_array array = {"values", values, count, item_bytes, item_bytes, WK_HOST};
    st = count ? wki_admit_arrays(ctx, &array, 1) : WK_OK;
    if (st == WK_OK && array.kind == WK_DEVICE)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "values is device memory: wk_copy it to the host");
    if (st == WK_OK)
        st = wki_ready_for_cpu(ctx, &array, 1);
    if (format == WK_FORMAT_AUTO)
        format = wk_format_of_path(output->name);

    double began = wki_phase_begin(ctx);
    wki_sink sink = wki_output_sink(output);
    sink.phase = "write";
    wki_npy shape = {.type = type, .dimensions = 1, .shape = {count}};
    if (st == WK_OK)
        st = wki_write_array_header(&sink, format, &shape);
    if (st == WK_OK)
        st = wki_write_elements(&sink, format, &shape, values, count);
    if (st == WK_OK)
        wki_phase_end(ctx, began, "write", WKI_CPU,
                      wki_is_binary(format) ? wk_format_name(format) : "text");
    return st;
}

wk_number wk_number_at(wk_type type, const void *values, size_t index, wk_type *widened)
{
    WKI_KEEP_SUBNORMALS;
    if (widened)
        *widened = wki_type_is_float(type) ? WK_F64 : wki_type_is_unsigned(type) ? WK_U64 : WK_I64;
    if (!values || !wki_type_bytes(type))
        return (wk_number){0};
    return wki_type_is_float(type) ? (wk_number){.f64 = wki_real_at(type, values, index)}
                                   : (wk_number){.u64 = wki_integer_at(type, values, index)};
}

size_t wk_number_text(wk_type type, const void *value, char text[WK_NUMBER_TEXT_BYTES])
{
    WKI_KEEP_SUBNORMALS;
    if (!text)
        return 0;
    size_t length =
        value && wk_type_name(type) ? wki_numbers_to_lines(type, value, 1, text) - 1 : 0;
    text[length] = '\0';
    return length;
}
