/* The public sorts: each checks its options and makes a request of them. */
#include "warpkit/sort.h"
#include "warpkit/sort_segments.h"

#include "core/arrays.h"
#include "sort/request.h"

#include <string.h>

/* No wk_sort_args will ever be larger. */
enum { MOST_ARGS_BYTES = 4096 };

#define REFUSE(...) wki_fail(ctx, WK_BAD_ARGUMENT, __VA_ARGS__)

/* In parts, since GCC would clear the whole by a string instruction that is slow to start. */
static void clear(wki_sort_request *request)
{
    request->shape = (wki_sort_shape){0};
    request->arrays = (wki_sort_arrays){0};
    request->limit = 0;
}

static inline wk_status begin(wk_context *ctx, wk_type type, unsigned flags, wki_sort_shape *shape)
{
    shape->type = type;
    shape->descending = flags & WK_DESCENDING;
    shape->no_wait = flags & WK_NO_WAIT;
    /* A short sort would feel the two calls. */
    if (!(flags & ~(unsigned)WK_DESCENDING) && (unsigned)type < WKI_TYPE_COUNT)
        return wki_usable(ctx);
    wk_status st = wki_check_flags(ctx, flags, WK_DESCENDING | WK_NO_WAIT);
    return st == WK_OK ? wki_check_type(ctx, type, WKI_ALL_TYPES) : st;
}

/* ---- wk_sort_with ---- */

/* A program linked to 0.1.0 passes a name or NULL as args, and a type as args_size. */
static wk_status check_args_size(wk_context *ctx, const wk_sort_args *given, size_t size)
{
    if ((uint32_t)size < offsetof(wk_sort_args, values) || size > MOST_ARGS_BYTES ||
        size % sizeof(void *) != 0)
        return REFUSE("args_size is %zu: give sizeof(wk_sort_args), which is %zu. If this program "
                      "was built for warpkit 0.1.0 and names an algorithm here, recompile it",
                      size, sizeof *given);
    if (!given)
        return REFUSE("args is NULL");
    for (size_t at = sizeof *given; at < size; at++)
        if (((const char *)given)[at])
            return REFUSE("args_size is %zu, and a field past the %zu bytes that warpkit %s knows "
                          "is set: the program needs a later warpkit",
                          size, sizeof *given, wk_version());
    return WK_OK;
}

static const char *name_of(wk_type type)
{
    return wk_type_name(type) ? wk_type_name(type) : "no wk_type";
}

static wk_status take_key_bits(wk_context *ctx, const wk_sort_args *args, wki_sort_shape *shape)
{
    unsigned type_bits = 8 * (unsigned)wki_type_bytes(args->type);
    if (!wki_type_is_unsigned(args->type))
        return REFUSE("key_bits is for unsigned keys, and type is %s", name_of(args->type));
    if (args->key_bits > type_bits)
        return REFUSE("key_bits is %u, and %s has only %u", args->key_bits, name_of(args->type),
                      type_bits);
    shape->key_bits = args->key_bits < type_bits ? args->key_bits : 0;
    return WK_OK;
}

static wk_status take_extent(wk_context *ctx, const wk_sort_args *args, wki_sort_shape *shape)
{
    bool has_segments = args->offsets || args->segment_count;
    if (args->row_length && has_segments)
        return REFUSE("row_length and offsets are both set: give rows or segments");
    if (args->live_count && (args->row_length || has_segments))
        return REFUSE("live_count cannot be combined with %s",
                      has_segments ? "offsets" : "row_length");
    if (args->limit && has_segments)
        return REFUSE("limit cannot be combined with offsets");
    if (args->row_length && args->count % args->row_length != 0)
        return REFUSE("row_length is %zu, which does not divide the count of %zu", args->row_length,
                      args->count);
    shape->row_length = args->row_length < args->count ? args->row_length : 0;
    shape->has_live_count = args->live_count != NULL;
    if (!has_segments)
        return WK_OK;
    if (wki_type_bytes(args->offset_type) < 4 || wki_type_is_float(args->offset_type))
        return REFUSE("offset_type is %s: use WK_I32, WK_U32, WK_I64 or WK_U64",
                      name_of(args->offset_type));
    if (args->offset_type == WK_I32 && args->count > INT32_MAX)
        return REFUSE("offset_type i32 is too narrow for %zu keys", args->count);
    shape->offset_bytes = wki_type_bytes(args->offset_type);
    shape->segment_count = args->segment_count;
    return wki_check_size(ctx, "offsets", args->segment_count, shape->offset_bytes);
}

static wk_status take_outputs(wk_context *ctx, const wk_sort_args *args, wki_sort_shape *shape)
{
    if ((args->values || args->sorted_values) && args->value_size == 0)
        return REFUSE("value_size is 0, and %s is set", args->values ? "values" : "sorted_values");
    if (!args->sorted_keys && !args->value_size && !args->order && args->count)
        return REFUSE(
            "sorted_keys, sorted_values and order are all NULL: nothing would be written");
    shape->writes_keys = args->sorted_keys != NULL;
    shape->value_size = args->value_size;
    if (!args->order)
        return WK_OK;
    wk_type type = args->order_type;
    if (type != WK_I32 && type != WK_U32 && type != WK_I64)
        return REFUSE("order_type is %s: use WK_I32, WK_U32 or WK_I64", name_of(type));
    size_t longest = wki_longest_sort(shape);
    if (type != WK_I64 && longest > (size_t)1 << (type == WK_I32 ? 31 : 32))
        return REFUSE("order_type %s is too narrow for the positions of %zu keys: use WK_I64",
                      name_of(type), longest);
    shape->order_bytes = wki_type_bytes(type);
    return WK_OK;
}

static wk_status request_of_args(wk_context *ctx, const wk_sort_args *args, size_t args_size,
                                 wki_sort_request *request)
{
    wk_status st = wki_usable(ctx);
    if (st == WK_OK)
        st = check_args_size(ctx, args, args_size);
    if (st != WK_OK)
        return st;
    wk_sort_args whole;
    if (args_size < sizeof whole)
        args = memcpy(memset(&whole, 0, sizeof whole), args, args_size);
    clear(request);
    request->shape.count = args->count;
    request->arrays =
        (wki_sort_arrays){args->keys,          args->values, args->offsets,   args->sorted_keys,
                          args->sorted_values, args->order,  args->live_count};
    st = begin(ctx, args->type, args->flags, &request->shape);
    if (st == WK_OK && args->key_bits)
        st = take_key_bits(ctx, args, &request->shape);
    if (st == WK_OK)
        st = take_extent(ctx, args, &request->shape);
    if (st == WK_OK)
        st = take_outputs(ctx, args, &request->shape);
    request->limit = args->limit < wki_longest_sort(&request->shape) ? args->limit : 0;
    return st;
}

wk_status wk_sort_with(wk_context *ctx, const wk_sort_args *args, size_t args_size)
{
    wki_sort_request request;
    wk_status st = request_of_args(ctx, args, args_size, &request);
    return st == WK_OK ? wki_run_sort(ctx, &request) : st;
}

wk_status wk_sort_with_scratch_bytes(wk_context *ctx, const wk_sort_args *args, size_t args_size,
                                     wk_memory kind, size_t *bytes)
{
    wki_sort_request request;
    wk_status st = request_of_args(ctx, args, args_size, &request);
    return st == WK_OK ? wki_sort_scratch_bytes(ctx, &request, kind, bytes) : st;
}

/* ---- The calls for the common cases ---- */

/* Requests are filled in where they lie: the copies of one would double the time of a short sort.
 */
static wki_sort_request *of_keys(wki_sort_request *r, void *keys, size_t count)
{
    clear(r);
    r->shape.count = count;
    r->shape.writes_keys = true;
    r->arrays.keys = r->arrays.sorted_keys = keys;
    return r;
}

static wki_sort_request *of_order(wki_sort_request *r, const void *keys, size_t count,
                                  int64_t *order)
{
    clear(r);
    r->shape.count = count;
    r->shape.order_bytes = sizeof *order;
    r->arrays.keys = keys;
    r->arrays.order = order;
    return r;
}

static wki_sort_request *of_pairs(wki_sort_request *r, void *keys, void *values, size_t value_size,
                                  size_t count)
{
    of_keys(r, keys, count);
    r->shape.value_size = value_size;
    r->arrays.values = r->arrays.sorted_values = values;
    return r;
}

static wk_status check_value_size(wk_context *ctx, size_t value_size)
{
    if (wki_usable(ctx) != WK_OK || value_size)
        return wki_usable(ctx);
    return REFUSE("value_size is 0: use wk_sort for keys alone");
}

static wk_status sort(wk_context *ctx, wk_type type, wki_sort_request *request, unsigned flags)
{
    wk_status st = begin(ctx, type, flags, &request->shape);
    if (st == WK_OK && request->shape.segment_count)
        st = wki_check_size(ctx, "offsets", request->shape.segment_count, sizeof(size_t));
    return st == WK_OK ? wki_run_sort(ctx, request) : st;
}

static wk_status sort_segments(wk_context *ctx, wk_type type, wki_sort_request *request,
                               const size_t *offsets, size_t segment_count, unsigned flags)
{
    request->arrays.offsets = offsets;
    request->shape.offset_bytes = sizeof *offsets;
    request->shape.segment_count = segment_count;
    request->shape.order_from_zero = true;
    return sort(ctx, type, request, flags);
}

static wk_status scratch_bytes(wk_context *ctx, wk_type type, wki_sort_request *request,
                               wk_memory kind, size_t *bytes)
{
    wk_status st = begin(ctx, type, 0, &request->shape);
    return st == WK_OK ? wki_sort_scratch_bytes(ctx, request, kind, bytes) : st;
}

wk_status wk_sort(wk_context *ctx, wk_type type, void *keys, size_t count, unsigned flags)
{
    wki_sort_request request;
    return sort(ctx, type, of_keys(&request, keys, count), flags);
}

wk_status wk_argsort(wk_context *ctx, wk_type type, const void *keys, size_t count, int64_t *order,
                     unsigned flags)
{
    wki_sort_request request;
    return sort(ctx, type, of_order(&request, keys, count, order), flags);
}

wk_status wk_sort_pairs(wk_context *ctx, wk_type type, void *keys, void *values, size_t value_size,
                        size_t count, unsigned flags)
{
    wki_sort_request request;
    wk_status st = check_value_size(ctx, value_size);
    return st == WK_OK ? sort(ctx, type, of_pairs(&request, keys, values, value_size, count), flags)
                       : st;
}

wk_status wk_sort_segments(wk_context *ctx, wk_type type, void *keys, size_t count,
                           const size_t *offsets, size_t segment_count, unsigned flags)
{
    wki_sort_request request;
    return sort_segments(ctx, type, of_keys(&request, keys, count), offsets, segment_count, flags);
}

wk_status wk_argsort_segments(wk_context *ctx, wk_type type, const void *keys, size_t count,
                              const size_t *offsets, size_t segment_count, int64_t *order,
                              unsigned flags)
{
    wki_sort_request request;
    return sort_segments(ctx, type, of_order(&request, keys, count, order), offsets, segment_count,
                         flags);
}

wk_status wk_sort_pairs_segments(wk_context *ctx, wk_type type, void *keys, void *values,
                                 size_t value_size, size_t count, const size_t *offsets,
                                 size_t segment_count, unsigned flags)
{
    wki_sort_request request;
    wk_status st = check_value_size(ctx, value_size);
    return st == WK_OK
               ? sort_segments(ctx, type, of_pairs(&request, keys, values, value_size, count),
                               offsets, segment_count, flags)
               : st;
}

wk_status wk_sort_scratch_bytes(wk_context *ctx, wk_type type, size_t count, wk_memory kind,
                                size_t *bytes)
{
    wki_sort_request request;
    return scratch_bytes(ctx, type, of_keys(&request, NULL, count), kind, bytes);
}

wk_status wk_argsort_scratch_bytes(wk_context *ctx, wk_type type, size_t count, wk_memory kind,
                                   size_t *bytes)
{
    wki_sort_request request;
    return scratch_bytes(ctx, type, of_order(&request, NULL, count, NULL), kind, bytes);
}

wk_status wk_sort_pairs_scratch_bytes(wk_context *ctx, wk_type type, size_t value_size,
                                      size_t count, wk_memory kind, size_t *bytes)
{
    wki_sort_request request;
    wk_status st = check_value_size(ctx, value_size);
    return st == WK_OK ? scratch_bytes(ctx, type, of_pairs(&request, NULL, NULL, value_size, count),
                                       kind, bytes)
                       : st;
}
