#include "backends/opencl/launch.h"
#include "primitives/compact.h"
#include "sort/classic/packed_keys.h"
#include "sort/records/opencl/job.h"

extern const char wki_records_cl[];

#define JOB wki_encode_launch
static const wki_opencl_source RECORDS = {
    WKI_SOURCE_OF(records, JOB),
    .pointers = {WKI_POINTER(group.fields[0].first), WKI_POINTER(group.fields[1].first),
                 WKI_POINTER(group.fields[2].first), WKI_POINTER(group.fields[3].first),
                 WKI_POINTER(group.fields[4].first), WKI_POINTER(group.fields[5].first),
                 WKI_POINTER(group.fields[6].first), WKI_POINTER(group.fields[7].first),
                 WKI_POINTER(order), WKI_POINTER(radix_keys)}};

wk_status wki_opencl_encode_records(wk_context *ctx, const wki_field_group *group,
                                    const int64_t *d_order, void *d_radix_keys)
{
    return wki_opencl_launch(ctx, &RECORDS, NULL, "encode_records",
                             wki_opencl_groups_for(ctx, group->count),
                             &(wki_encode_launch){*group, d_order, d_radix_keys});
}

static wk_status permute(wk_context *ctx, void *items, size_t item_bytes, size_t count,
                         const int64_t *order, void *spare)
{
    wki_gathering job = {count, item_bytes, items, WK_I64, count, count, order, NULL, items, NULL};
    return wki_opencl_rearrange(ctx, job, spare);
}

const wki_packing wki_opencl_packing = {.permute = permute};
