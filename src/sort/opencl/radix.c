/* The passes of the OpenCL radix sort, and the arrays between them. */
#include "sort/opencl/radix.h"

#include "backends/opencl/launch.h"
#include "primitives/compact.h"
#include "primitives/keys.h"

#include <string.h>

extern const char wki_radix_cl[];

#define JOB wki_radix_pass
static const wki_opencl_source RADIX = {
    WKI_SOURCE_OF(radix, JOB),
    .pointers = {WKI_POINTER(arrays.keys), WKI_POINTER(arrays.payloads),
                 WKI_POINTER(arrays.sorted_keys), WKI_POINTER(arrays.sorted_payloads),
                 WKI_POINTER(arrays.live_count), WKI_POINTER(tile_counts), WKI_POINTER(counts),
                 WKI_POINTER(totals), WKI_POINTER(differing), WKI_POINTER(disorder)}};

/* From so many keys on, one pass takes longer than the wait that may show it to be needless. */
enum { LEAST_KEYS_TO_WAIT = 1 << 18 };

static bool takes_network(const wk_context *ctx, const wki_radix_sort *sort)
{
    return sort->row_length <= wki_opencl_group_items(ctx) * WKI_NETWORK_ITEM_KEYS;
}

static wk_status launch(wk_context *ctx, const wki_radix_sort *sort, const char *kernel,
                        size_t groups, const wki_radix_pass *pass)
{
    wki_opencl_variant variant = {{{"KEY_BITS", 8 * (int)wki_type_bytes(sort->type)},
                                   {"IS_FLOAT", wki_type_is_float(sort->type)},
                                   {"PAYLOAD_BITS", 8 * (int)sort->payload_bytes},
                                   {"BY_NETWORK", takes_network(ctx, sort)}}};
    return wki_opencl_launch(ctx, &RADIX, &variant, kernel, groups, pass);
}

static wk_status sort_by_network(wk_context *ctx, const wki_radix_sort *sort, wki_radix_pass pass)
{
    for (pass.row_slots = 1; pass.row_slots < pass.row_length;)
        pass.row_slots *= 2;
    size_t slots = sort->rows * pass.row_slots;
    return launch(ctx, sort, "sort_short_rows",
                  wki_opencl_groups_for(ctx, wki_divide_up(slots, WKI_NETWORK_ITEM_KEYS)), &pass);
}

/* Counts the lowest digit, and leaves in *bits those in which keys may differ. */
static wk_status count_first_digit(wk_context *ctx, const wki_radix_sort *sort, wki_radix_pass pass,
                                   uint64_t *bits)
{
    *bits = pass.compared_bits;
    if (sort->may_wait && *bits >= WKI_DIGITS &&
        sort->rows * sort->row_length >= LEAST_KEYS_TO_WAIT)
        pass.differing = wki_opencl_reports(ctx);
    wk_status st = launch(ctx, sort, "count_digits", sort->rows * pass.stripes, &pass);
    if (st != WK_OK || !pass.differing)
        return st;
    st = wki_gpu_wait(ctx);
    memcpy(bits, pass.differing, sizeof *bits);
    return st;
}

static wk_status take_pass(wk_context *ctx, const wki_radix_sort *sort, const wki_radix_pass *pass)
{
    size_t groups = sort->rows * pass->stripes;
    wk_status st = pass->shift ? launch(ctx, sort, "count_digits", groups, pass) : WK_OK;
    if (st == WK_OK && pass->stripes > 1)
        st = launch(ctx, sort, "scan_stripes", sort->rows * WKI_DIGITS, pass);
    size_t tiles = sort->rows * pass->tiles;
    if (st == WK_OK && pass->disorder)
        st = launch(ctx, sort, "scatter_quickly", tiles, pass);
    /* These have mostly nothing to do, and should then end soon. */
    size_t few_groups = wki_min(tiles, wki_opencl_many_groups(ctx) / 4);
    return st == WK_OK ? launch(ctx, sort, "scatter_surely", few_groups, pass) : st;
}

typedef struct {
    void *keys, *payloads;
} buffer;

/* An input that the first pass would write over is moved to the spare buffer. */
static wk_status move_aside(wk_context *ctx, const wki_radix_sort *sort, const void **input,
                            const void *output, void *spare, size_t item_bytes)
{
    if (!*input || *input != output)
        return WK_OK;
    *input = spare;
    return wki_opencl_copy_items(ctx, spare, output, item_bytes, sort->rows * sort->row_length,
                                 sort->arrays.live_count);
}

/* The passes write to the two buffers in turn, and the last to the first of them. */
static wk_status sort_by_digits(wk_context *ctx, const wki_radix_sort *sort, wki_radix_pass pass,
                                const buffer buffers[2])
{
    uint64_t bits = 0;
    wk_status st = count_first_digit(ctx, sort, pass, &bits);
    uint32_t shifts[sizeof bits] = {0};
    int passes = 0;
    for (uint32_t shift = 0; shift < 8 * sizeof bits; shift += 8)
        if ((bits >> shift) % WKI_DIGITS)
            shifts[passes++] = shift;
    passes += passes == 0;
    wki_radix_arrays *a = &pass.arrays;
    if (st == WK_OK && passes % 2)
        st = move_aside(ctx, sort, &a->keys, buffers[0].keys, buffers[1].keys,
                        wki_type_bytes(sort->type));
    if (st == WK_OK && passes % 2)
        st = move_aside(ctx, sort, &a->payloads, buffers[0].payloads, buffers[1].payloads,
                        sort->payload_bytes);
    for (int i = 0; i < passes && st == WK_OK; i++) {
        bool is_last = i == passes - 1;
        buffer to = buffers[(passes - 1 - i) % 2];
        pass.shift = shifts[i];
        pass.widens = sort->widens && is_last;
        a->sorted_keys = is_last && !sort->writes_keys ? NULL : to.keys;
        a->sorted_payloads = to.payloads;
        st = take_pass(ctx, sort, &pass);
        a->keys = to.keys;
        a->payloads = to.payloads;
    }
    return st;
}

wk_status wki_opencl_radix_sort(wk_context *ctx, const wki_radix_sort *sort, wki_layout *scratch,
                                const char **method)
{
    size_t key_bytes = wki_type_bytes(sort->type), count = sort->rows * sort->row_length;
    wki_radix_pass pass = {.arrays = sort->arrays,
                           .order = wki_order_for(sort->type, sort->descending),
                           .compared_bits = sort->key_bits ? UINT64_MAX >> (64 - sort->key_bits)
                                                           : wki_every_bit(key_bytes),
                           .rows = (uint32_t)sort->rows,
                           .row_length = (uint32_t)sort->row_length,
                           .stable = sort->stable,
                           .widens = sort->widens};
    *method = takes_network(ctx, sort) ? "bitonic network" : "LSD radix";
    if (takes_network(ctx, sort))
        return wki_planning(scratch) ? WK_OK : sort_by_network(ctx, sort, pass);

    size_t tile = wki_opencl_group_items(ctx) * WKI_TILE_ITEM_KEYS;
    size_t tiles = wki_divide_up(sort->row_length, tile);
    size_t stripe_tiles = wki_divide_up(tiles, wki_opencl_stripes(ctx, sort->rows, tiles));
    pass.tiles = (uint32_t)tiles;
    pass.stripe_tiles = (uint32_t)wki_min(stripe_tiles, 1 + UINT16_MAX / tile);
    pass.stripes = (uint32_t)wki_divide_up(tiles, pass.stripe_tiles);
    pass.tile_counts = wki_layout_take(scratch, sort->rows * WKI_DIGITS * tiles, sizeof(uint16_t));
    if (wki_opencl_is_gpu(ctx)) /* a CPU runs a team's work-items one after the other */
        pass.disorder = wki_layout_take(scratch, 1, sizeof *pass.disorder);
    pass.totals = wki_layout_take(scratch, sort->rows * WKI_DIGITS, sizeof(uint32_t));
    pass.counts =
        wki_layout_take(scratch, sort->rows * WKI_DIGITS * pass.stripes, sizeof(uint32_t));
    pass.counts = pass.stripes > 1 ? pass.counts : pass.totals;
    buffer buffers[2] = {{sort->arrays.sorted_keys, sort->arrays.sorted_payloads}};
    buffers[1].keys = wki_layout_take(scratch, count, key_bytes);
    buffers[1].payloads =
        sort->payload_bytes ? wki_layout_take(scratch, count, sort->payload_bytes) : NULL;
    if (!sort->writes_keys)
        buffers[0].keys = wki_layout_take(scratch, count, key_bytes);
    return wki_planning(scratch) ? WK_OK : sort_by_digits(ctx, sort, pass, buffers);
}
