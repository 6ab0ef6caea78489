/* The choice of a GPU sort and its scratch memory, for GPUs that need not be there. */
#include "backends/cuda/device.h"
#include "sort/check.h"
#include "sort/classes.h"
#include "sort/cuda/methods.h"

static wki_cuda_device gpu_with(size_t shared_kib)
{
    return (wki_cuda_device){.multiprocessors = 132,
                             .block_shared_bytes = shared_kib * WKI_KIB,
                             .most_indexed_items = 4000000000};
}

static void known_jobs_get_their_methods(void **state)
{
    (void)state;
    static const struct {
        size_t shared_kib;
        wki_sort_shape shape;
        wki_sort_method method, fallback;
    } jobs[] = {
        {227, {.type = WK_U32, .count = 100000000}, WKI_MSD_SORT, WKI_LSD_SORT},
        {227, {.type = WK_U8, .count = 1000}, WKI_COUNTING_SORT, WKI_NO_SORT},
        {227,
         {.type = WK_U64, .count = 20000000, .value_size = 4, .key_bits = 45},
         WKI_SAMPLE_SORT,
         WKI_NO_SORT},
        {227, {.type = WK_U64, .count = 20000000, .value_size = 4}, WKI_LSD_SORT, WKI_SAMPLE_SORT},
        {227,
         {.type = WK_U64, .count = 20000000, .value_size = 4, .no_wait = true},
         WKI_SAMPLE_SORT,
         WKI_NO_SORT},
        {227, {.type = WK_BF16, .count = 50000000, .order_bytes = 8}, WKI_LSD_SORT, WKI_NO_SORT},
        {64, {.type = WK_U32, .count = 20000000, .value_size = 4}, WKI_CUB_SORT, WKI_NO_SORT},
        {64,
         {.type = WK_F32, .count = 20000000, .value_size = 8},
         WKI_CUB_FLOAT_SORT,
         WKI_SAMPLE_SORT},
        {64,
         {.type = WK_F32, .count = 20000000, .row_length = 1000},
         WKI_SEGMENT_SORT,
         WKI_NO_SORT},
        {64,
         {.type = WK_F32, .count = 20000000, .row_length = 1000, .order_bytes = 8},
         WKI_SAMPLE_SORT,
         WKI_NO_SORT}};
    for (size_t i = 0; i < WKI_COUNT_OF(jobs); i++) {
        wki_cuda_device gpu = gpu_with(jobs[i].shared_kib);
        wki_sort_shape shape = jobs[i].shape;
        shape.writes_keys = true;
        wki_sort_plan plan = wki_choose_sort_plan(&gpu, &shape);
        assert_int_equal(plan.methods[0], jobs[i].method);
        assert_int_equal(plan.methods[1], jobs[i].fallback);
    }
}

static void pairs_need_at_most_twice_their_size_and_64_mib(void **state)
{
    (void)state;
    static const size_t shared_kib[] = {48, 64, 99, 163, 227};
    for (int round = 0; round < 20000; round++) {
        wki_cuda_device gpu = gpu_with(shared_kib[random_below(WKI_COUNT_OF(shared_kib))]);
        wki_sort_shape shape = {.type = (wk_type)random_below(WKI_TYPE_COUNT),
                                .count = 1 + random_count(4000000000),
                                .writes_keys = true,
                                .value_size = 4 << random_below(2),
                                .no_wait = random_below(2)};
        wki_sort_plan plan = wki_choose_sort_plan(&gpu, &shape);
        assert_int_not_equal(plan.methods[0], WKI_NO_SORT);
        if (plan.scratch_bytes >
            2 * shape.count * (wk_type_size(shape.type) + shape.value_size) + 64 * WKI_MIB)
            fail_msg("method %d takes %zu bytes for %zu %s with values of %zu", plan.methods[0],
                     plan.scratch_bytes, shape.count, wk_type_name(shape.type), shape.value_size);
    }
}

static void each_class_is_timed_by_a_sort_of_its_own(void **state)
{
    (void)state;
    for (unsigned number = 0; number < WKI_SORT_CLASSES; number++) {
        wki_sort_shape shape = wki_sort_of_class(number);
        assert_int_equal(wki_class_of_sort(&shape), (uint64_t)1 << number);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(known_jobs_get_their_methods),
        cmocka_unit_test(each_class_is_timed_by_a_sort_of_its_own),
        cmocka_unit_test(pairs_need_at_most_twice_their_size_and_64_mib)};
    return RUN_TESTS(argc, argv, tests);
}
