/* wk_input_read: the whole input as one piece, and then as one array. */
#include "core/float_mode.h"
#include "core/types.h"
#include "formats/reader.h"
#include "formats/write_array.h"

enum { BATCH_ROWS = 4096 };

static wk_status take_elements(wk_input *in, wki_reader *r)
{
    const wki_npy *npy = &r->body.array;
    in->array.type = npy->type;
    if (npy->dimensions > 1) {
        in->array.dimensions = npy->dimensions;
        memcpy(in->shape, npy->shape, sizeof in->shape);
    }
    if (npy->dimensions <= 1 || !npy->fortran_order) {
        in->values = r->piece.data;
        r->piece.data = (wki_buffer){0};
        return WK_OK;
    }
    wk_status st = wki_buffer_fit(in->ctx, &in->values, r->piece.data.used);
    if (st == WK_OK)
        wki_npy_to_c_order(npy, r->piece.data.data, in->values.data);
    return st;
}

wk_status wki_rows_to_array(wk_input *in, const wki_reader *r)
{
    wk_context *ctx = in->ctx;
    double began = wki_phase_begin(ctx);
    wk_type type = wki_values_type(&r->keys, r->evidence);
    size_t count = r->piece.count;
    size_t item_bytes = wki_type_bytes(type);
    wk_status st = wki_buffer_fit(ctx, &in->values, count * item_bytes);
    if (st == WK_OK && (r->evidence->seen & WKI_ABSENT))
        st = wki_buffer_fit(ctx, &in->missing_mask, count);
    if (st != WK_OK)
        return st;
    uint8_t *mask = in->missing_mask.data;
    size_t missing = 0;
#pragma omp parallel for reduction(+ : missing) num_threads(wki_team(ctx, 32 * count))
    for (size_t first = 0; first < count; first += BATCH_ROWS)
        missing += wki_key_values(&r->keys, &r->piece, first, wki_min(BATCH_ROWS, count - first),
                                  type, (char *)in->values.data + first * item_bytes,
                                  mask ? mask + first : NULL);
    in->array.type = type;
    in->array.values = in->values.data;
    in->array.missing = missing ? mask : NULL;
    in->array.missing_count = missing;
    wki_phase_end(ctx, began, "convert", WKI_CPU, wk_type_name(type));
    return WK_OK;
}

wk_status wki_reader_open_array(wk_input *in, const char *temporary_folder, wki_reader **reader)
{
    *reader = NULL;
    if (in->column_count > 1)
        return wki_fail(in->ctx, WK_BAD_ARGUMENT, "an array is one column, not %d",
                        in->column_count);
    wki_buffer_free(&in->values);
    wki_buffer_free(&in->missing_mask);
    wk_status st = wki_reader_open(in, WKI_FOR_VALUES, temporary_folder, reader);
    if (st == WK_OK && (*reader)->body.table.keys[0].declared.kind > WKI_NUMBERS)
        return wki_fail(in->ctx, WK_BAD_ARGUMENT, "an array holds numbers, not dates or text");
    if (st == WK_OK && *(*reader)->body.array.time_code)
        return wki_fail(in->ctx, WK_BAD_INPUT,
                        "%s holds dates or durations, not numbers: save it as integers, as with "
                        "array.astype(\"int64\")",
                        wki_origin_at(in, 0)->name);
    return st;
}

wk_status wk_input_read(wk_input *in, const wk_array **array)
{
    WKI_KEEP_SUBNORMALS;
    if (array)
        *array = NULL;
    if (!in)
        return WK_BAD_ARGUMENT;
    if (!array)
        return wki_fail(in->ctx, WK_BAD_ARGUMENT, "array is NULL");
    wki_reader *r = NULL;
    wk_status st = wki_reader_open_array(in, NULL, &r);
    if (st == WK_OK)
        st = wki_reader_next(r);
    if (st == WK_OK && !wki_is_binary(r->body.format) && !r->last)
        st = wki_fail(in->ctx, WK_BAD_INPUT,
                      "%s passes the limit of 64 GiB on text that is read whole",
                      wki_origin_at(in, 0)->name);
    if (st == WK_OK) {
        in->shape[0] = r->piece.count;
        in->array = (wk_array){
            .count = r->piece.count, .format = r->body.format, .dimensions = 1, .shape = in->shape};
        st = wki_is_binary(r->body.format) ? take_elements(in, r) : wki_rows_to_array(in, r);
    }
    wki_reader_close(r);
    in->array.values = in->values.data;
    *array = st == WK_OK ? &in->array : NULL;
    return st;
}
