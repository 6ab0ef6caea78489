/* wk_sort_records and wk_lexsort. Neighbouring fields are packed into radix keys of up to 64 bits.
 * The records' numbers are sorted stably by each such group, from the least significant to the
 * most, and the records themselves move once, at the end. */
#include "warpkit/sort_records.h"

#include "core/placement/choice.h"
#include "core/short.h"
#include "sort/classic/packed_keys.h"
#include "sort/estimate.h"
#include "sort/gather.h"
#include "sort/keys.h"
#include "sort/records/records.h"

#include <string.h>

enum { BATCH_RECORDS = 256 };

/* So few records are sorted on the stack, and the fewest by comparing each with every other. */
enum { SHORT_RECORDS = 256, SHORT_BYTES = 16384, RANKED_RECORDS = 16 };

static const char METHOD[] = "records by the order of their fields";

typedef struct {
    size_t count, record_bytes;
    const wk_field *fields;
    const wk_column *columns; /* in place of fields and records */
    size_t field_count;
    unsigned flags;
} records_job;

static wk_type type_of_field(const records_job *job, size_t index)
{
    return job->columns ? job->columns[index].type : job->fields[index].type;
}

/* The group that ends with the field before *end, which then moves to the group's first. Columns
 * and the order must fit one call of the runner. */
static void take_group(const records_job *job, const char *records, size_t *end,
                       wki_field_group *group)
{
    size_t bytes = 0, last = *end, most = job->columns ? WKI_MOST_CALL_ARRAYS - 1 : SIZE_MAX;
    while (*end > 0 && last - *end < most &&
           bytes + wki_type_bytes(type_of_field(job, *end - 1)) <= sizeof(uint64_t))
        bytes += wki_type_bytes(type_of_field(job, --*end));
    group->count = job->count;
    group->radix_bytes = bytes <= 4 ? 4 : 8;
    group->field_count = (int)(last - *end);
    for (size_t f = *end, i = 0; f < last; f++, i++) {
        wk_type type = type_of_field(job, f);
        unsigned flags = job->columns ? job->columns[f].flags : job->fields[f].flags;
        group->fields[i].bytes = wki_type_bytes(type);
        group->fields[i].stride = job->columns ? wki_type_bytes(type) : job->record_bytes;
        group->fields[i].first = job->columns ? job->columns[f].keys
                                 : records    ? records + job->fields[f].offset
                                              : NULL;
        group->fields[i].order = wki_order_for(type, (flags ^ job->flags) & WK_DESCENDING);
    }
}

WKI_INLINE uint64_t load_field(const char *at, size_t bytes)
{
    union {
        uint8_t u8;
        uint16_t u16;
        uint32_t u32;
        uint64_t u64;
    } field;
    memcpy(&field, at, bytes);
    return bytes == 8 ? field.u64 : bytes == 4 ? field.u32 : bytes == 2 ? field.u16 : field.u8;
}

WKI_INLINE void append_field(const wki_field_group *group, int field, size_t bytes,
                             const int64_t *order, size_t first, size_t count, uint64_t *radix_keys)
{
    const char *fields = group->fields[field].first;
    wki_order field_order = group->fields[field].order;
    size_t stride = group->fields[field].stride;
    for (size_t i = 0; i < count; i++) {
        const char *at = fields + (order ? (size_t)order[first + i] : first + i) * stride;
        radix_keys[i] = (field ? radix_keys[i] << 8 * bytes % 64 : 0) |
                        wki_field_radix_key(field_order, bytes, load_field(at, bytes));
    }
}

static void encode_records(const wki_field_group *group, const int64_t *order, size_t first,
                           size_t count, uint64_t *radix_keys)
{
    for (int f = 0; f < group->field_count; f++) {
        if (group->fields[f].bytes == 8)
            append_field(group, f, 8, order, first, count, radix_keys);
        else if (group->fields[f].bytes == 4)
            append_field(group, f, 4, order, first, count, radix_keys);
        else if (group->fields[f].bytes == 2)
            append_field(group, f, 2, order, first, count, radix_keys);
        else
            append_field(group, f, 1, order, first, count, radix_keys);
    }
}

static wk_status encode_on_cpu(wk_context *ctx, const wki_field_group *group, const int64_t *order,
                               void *to)
{
#pragma omp parallel for num_threads(wki_pass_threads(ctx, group->count))
    for (size_t first = 0; first < group->count; first += BATCH_RECORDS) {
        uint64_t radix_keys[BATCH_RECORDS] = {0};
        size_t count = wki_min(BATCH_RECORDS, group->count - first);
        encode_records(group, order, first, count,
                       group->radix_bytes == 8 ? (uint64_t *)to + first : radix_keys);
        for (size_t i = 0; i < count && group->radix_bytes == 4; i++)
            ((uint32_t *)to)[first + i] = (uint32_t)radix_keys[i];
    }
    return WK_OK;
}

/* The first sort makes the order, and each later one rearranges it. */
static wki_sort_job sort_for(const wki_field_group *group, bool is_first, unsigned flags)
{
    wki_sort_job sort = wki_job_of(is_first ? WKI_SORT_ORDER : WKI_SORT_PAIRS,
                                   wki_unsigned_type(group->radix_bytes), NULL, NULL,
                                   sizeof(int64_t), group->count);
    sort.no_wait = flags & WK_NO_WAIT;
    return sort;
}

static wk_status sort_by_group(wk_context *ctx, wki_backend_id backend,
                               const wki_field_group *group, wki_sort_job sort, int64_t *order,
                               wki_layout *layout)
{
    bool is_first = sort.kind == WKI_SORT_ORDER;
    sort.keys = wki_layout_take(layout, group->count, group->radix_bytes);
    sort.values = order;
    wki_sort_shape shape = wki_shape_of_job(&sort);
    wki_sort_arrays arrays = wki_arrays_of_job(&sort);
    void *scratch =
        wki_layout_take(layout, wki_sort_backends[backend].scratch_bytes(ctx, &shape), 1);
    if (wki_planning(layout))
        return WK_OK;
    static wk_status (*const encoders[WKI_BACKENDS])(wk_context *, const wki_field_group *,
                                                     const int64_t *, void *) = {
        WKI_ON_CPU(encode_on_cpu), WKI_ON_OPENCL(wki_opencl_encode_records),
        WKI_ON_CUDA(wki_cuda_encode_records)};
    const char *method = NULL;
    wk_status st = encoders[backend](ctx, group, is_first ? NULL : order, sort.keys);
    return st == WK_OK ? wki_sort_backends[backend].sort(ctx, &shape, &arrays, scratch, &method)
                       : st;
}

static wk_status work(wk_context *ctx, wki_frame *frame, wki_layout *layout)
{
    const records_job *job = frame->job;
    int64_t *order = wki_layout_take(layout, job->count, sizeof *order);
    const wki_layout after_order = *layout;
    void *spare = wki_layout_take(layout, job->count, job->record_bytes);
    wk_status st = WK_OK;
    for (size_t end = job->field_count; end > 0 && st == WK_OK;) {
        bool is_first = end == job->field_count;
        wki_field_group group = {0};
        take_group(job, frame->data[0], &end, &group);
        wki_layout own = after_order;
        st = sort_by_group(ctx, frame->backend, &group, sort_for(&group, is_first, 0), order, &own);
        layout->bytes = wki_max(layout->bytes, own.bytes);
    }
    if (st != WK_OK || wki_planning(layout))
        return st;
    const wki_packing *passes = wki_packing_of[frame->backend];
    return passes->permute(ctx, frame->data[0], job->record_bytes, job->count, order, spare);
}

/* ---- A few records ---- */

/* A record's place is the number that go before it. No step branches on a key. */
static void sort_by_ranks(const uint64_t *radix_keys, int64_t *order, size_t count)
{
    int64_t given[RANKED_RECORDS];
    size_t ranks[RANKED_RECORDS];
    for (size_t i = 0; i < count; i++) {
        size_t rank = i;
        for (size_t earlier = 0; earlier < i; earlier++) {
            ranks[earlier] += radix_keys[i] < radix_keys[earlier];
            rank -= radix_keys[i] < radix_keys[earlier];
        }
        ranks[i] = rank;
        given[i] = order[i];
    }
    for (size_t i = 0; i < count; i++)
        order[ranks[i]] = given[i];
}

/* The runner would take several times as long as such a sort does. */
static void order_few(wk_context *ctx, const records_job *job, const void *records, int64_t *order)
{
    size_t count = job->count;
    uint64_t radix_keys[SHORT_RECORDS];
    for (size_t i = 0; i < count; i++)
        order[i] = (int64_t)i;
    for (size_t end = job->field_count; end > 0;) {
        wki_field_group group;
        bool is_first = end == job->field_count;
        take_group(job, records, &end, &group);
        encode_records(&group, is_first ? NULL : order, 0, count, radix_keys);
        if (count <= RANKED_RECORDS) {
            sort_by_ranks(radix_keys, order, count);
            continue;
        }
        wki_sort_shape shape = {
            .type = WK_U64, .count = count, .writes_keys = true, .value_size = sizeof *order};
        wki_cpu_sort_if_short(ctx, &shape,
                              &(wki_sort_arrays){.keys = radix_keys,
                                                 .values = order,
                                                 .sorted_keys = radix_keys,
                                                 .sorted_values = order});
    }
    wki_keep_short_call(ctx, WKI_WORK_RECORDS, count);
    wki_ran(ctx, WKI_CPU, METHOD);
}

static bool finish_short(wk_context *ctx, const records_job *job, void *records, bool has_driver)
{
    size_t count = job->count;
    if (count > SHORT_RECORDS || job->record_bytes > SHORT_BYTES ||
        count * job->record_bytes > SHORT_BYTES || !wki_may_skip_runner(ctx) ||
        !wki_is_plain_host_array(records, 1, has_driver))
        return false;
    int64_t order[SHORT_RECORDS];
    order_few(ctx, job, records, order);
    _Alignas(64) char spare[SHORT_BYTES];
    wki_cpu_permute(1, &(wki_cpu_permutation){order, sizeof *order, 0, count}, records, records,
                    job->record_bytes, spare);
    return true;
}

/* ---- The public calls ---- */

/* The list of fields or of columns, but for where their keys lie. */
static wk_status check_list(wk_context *ctx, const records_job *job, const char *name,
                            bool has_driver)
{
    const void *list = job->columns ? (const void *)job->columns : job->fields;
    if (job->field_count == 0 || !list)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "%s is empty: give at least one to sort by", name);
    wk_memory kind = WK_HOST;
    wk_status st = has_driver || wki_forked() ? wki_admit(ctx, list, name, &kind) : WK_OK;
    if (st == WK_OK && kind == WK_DEVICE)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "%s is device memory, and the host must read it",
                        name);
    for (size_t i = 0; i < job->field_count && st == WK_OK; i++) {
        unsigned flags = job->columns ? job->columns[i].flags : job->fields[i].flags;
        if (wki_type_bytes(type_of_field(job, i)) == 0)
            return wki_fail(ctx, WK_BAD_ARGUMENT, "%s[%zu].type is %d, which is no wk_type", name,
                            i, (int)type_of_field(job, i));
        if (flags & ~(unsigned)WK_DESCENDING)
            return wki_fail(ctx, WK_BAD_ARGUMENT, "%s[%zu].flags has unknown bits 0x%x", name, i,
                            flags & ~(unsigned)WK_DESCENDING);
    }
    return st;
}

/* Also adds up the fields' sizes. */
static wk_status check_fields(wk_context *ctx, const records_job *job, bool has_driver,
                              size_t *key_bytes)
{
    wk_status st = check_list(ctx, job, "fields", has_driver);
    for (size_t i = 0; i < job->field_count && st == WK_OK; i++) {
        const wk_field *field = &job->fields[i];
        size_t bytes = wki_type_bytes(field->type);
        if (bytes > job->record_bytes || field->offset > job->record_bytes - bytes)
            return wki_fail(ctx, WK_BAD_ARGUMENT,
                            "fields[%zu], of type %s at offset %zu, does not fit a record of %zu "
                            "bytes",
                            i, wk_type_name(field->type), field->offset, job->record_bytes);
        *key_bytes += bytes;
    }
    return st;
}

wk_status wk_sort_records(wk_context *ctx, void *records, size_t count, size_t record_size,
                          const wk_field *fields, size_t field_count, unsigned flags)
{
    records_job job = {count, record_size, fields, NULL, field_count, flags};
    size_t key_bytes = 0;
    bool has_driver = wki_driver_loaded();
    wk_status st = wki_check_flags(ctx, flags, WK_DESCENDING);
    if (st == WK_OK)
        st = check_fields(ctx, &job, has_driver, &key_bytes);
    if (st != WK_OK || count == 0 || finish_short(ctx, &job, records, has_driver))
        return st;
    double sorts = (double)wki_divide_up(key_bytes, sizeof(uint64_t));
    /* The model has one sort, and records of 16 bytes. */
    wki_cost cost = wki_cost_of(WKI_WORK_RECORDS, (double)count);
    cost.weight[WKI_CPU] = cost.weight[WKI_GPU] = (40 * sorts + (double)record_size) / 56;
    const wki_method method = {METHOD, work, work};
    wki_call call = {.phase = "sort",
                     .methods = {WKI_ON_CPU(method), WKI_ON_OPENCL(method), WKI_ON_CUDA(method)},
                     .job = &job};
    wki_call_add(&call, "records", records, count, record_size, 0, WKI_READ | WKI_WRITTEN);
    call.cost = cost;
    return wki_call_run(ctx, &call);
}

typedef struct {
    wki_field_group group;
    wki_sort_job sort;
} column_pass;

static wk_status sort_by_columns(wk_context *ctx, wki_frame *frame, wki_layout *layout)
{
    column_pass *pass = frame->job;
    for (int i = 0; i < pass->group.field_count; i++)
        pass->group.fields[i].first = frame->data[1 + i];
    return sort_by_group(ctx, frame->backend, &pass->group, pass->sort, frame->data[0], layout);
}

/* One call of the runner, for the group of columns before *end. */
static wk_status run_group(wk_context *ctx, const records_job *job, size_t *end, int64_t *order)
{
    bool is_first = *end == job->field_count;
    column_pass pass = {0};
    take_group(job, NULL, end, &pass.group);
    pass.sort = sort_for(&pass.group, is_first, job->flags);
    wki_sort_shape shape = wki_shape_of_job(&pass.sort);
    const wki_method method = {METHOD, sort_by_columns, sort_by_columns};
    wki_call call = {.phase = "sort",
                     .methods = {WKI_ON_CPU(method), WKI_ON_OPENCL(method), WKI_ON_CUDA(method)},
                     .job = &pass,
                     .cost = wki_sort_cost(ctx, &shape, (wki_key_hints){0}),
                     .never_waits = shape.no_wait};
    wki_call_add(&call, "order", order, job->count, sizeof *order, sizeof *order,
                 WKI_WRITTEN | (is_first ? 0 : WKI_READ));
    for (int i = 0; i < pass.group.field_count; i++) {
        size_t bytes = pass.group.fields[i].bytes;
        wki_call_add(&call, "a column", pass.group.fields[i].first, job->count, bytes, bytes,
                     WKI_READ);
    }
    return wki_call_run(ctx, &call);
}

wk_status wk_lexsort(wk_context *ctx, const wk_column *columns, size_t column_count, size_t count,
                     int64_t *order, unsigned flags)
{
    records_job job = {count, 0, NULL, columns, column_count, flags};
    wk_status st = wki_check_flags(ctx, flags, WK_DESCENDING | WK_NO_WAIT);
    if (st == WK_OK)
        st = check_list(ctx, &job, "columns", wki_driver_loaded());
    if (st != WK_OK || count == 0)
        return st;

    /* Every column is checked before the first group writes the order. */
    wki_array positions = {"order", order, count, sizeof *order, sizeof *order, WK_HOST};
    st = wki_admit_arrays(ctx, &positions, 1);
    bool is_short = count <= SHORT_RECORDS && positions.kind == WK_HOST && wki_may_skip_runner(ctx);
    for (size_t i = 0; i < column_count && st == WK_OK; i++) {
        size_t bytes = wki_type_bytes(columns[i].type);
        wki_array keys = {"a column", columns[i].keys, count, bytes, bytes, WK_HOST};
        st = wki_admit_arrays(ctx, &keys, 1);
        if (st == WK_OK && wki_arrays_overlap(&keys, &positions))
            st = wki_fail(ctx, WK_BAD_ARGUMENT, "columns[%zu] and order overlap", i);
        is_short &= keys.kind == WK_HOST;
    }
    if (st == WK_OK && is_short)
        order_few(ctx, &job, NULL, order);
    for (size_t end = column_count; end > 0 && st == WK_OK && !is_short;)
        st = run_group(ctx, &job, &end, order);
    return st;
}
