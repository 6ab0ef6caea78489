#include "sort/gpu_check.h"

#include <stdlib.h>
#include <string.h>

const wk_type wide_types[] = {WK_U32, WK_I32, WK_F32, WK_U64, WK_I64, WK_F64};

/* Past this the serial reference is too slow, and the CPU's sort, which it tests, stands in. */
enum { MOST_FOR_REFERENCE = 200000 };

size_t by_size(size_t small, size_t usual, size_t large)
{
    return (const size_t[]){small, usual, large}[size_of_tests()];
}

static wk_status call(wk_context *context, const sort_case *c, void *keys, void *values)
{
    if (c->kind == SORT_KEYS)
        return wk_sort(context, c->type, keys, c->count, c->flags);
    if (c->kind == SORT_ORDER)
        return wk_argsort(context, c->type, keys, c->count, values, c->flags);
    return wk_sort_pairs(context, c->type, keys, values, c->value_size, c->count, c->flags);
}

static void *on_device(const void *data, size_t bytes)
{
    void *d_data = NULL;
    assert_ok(wk_alloc(ctx, WK_DEVICE, bytes, &d_data));
    assert_ok(wk_copy(ctx, d_data, data, bytes));
    return d_data;
}

/* Frees both. */
static bool same_on_device(void *want, void *d_got, size_t bytes)
{
    void *got = must_alloc(bytes);
    assert_ok(wk_copy(ctx, got, d_got, bytes));
    bool same = memcmp(got, want, bytes) == 0;
    assert_ok(wk_free(ctx, d_got));
    free(got);
    free(want);
    return same;
}

static void check_against_cpu(sort_case c)
{
    size_t key_bytes = c.count * wk_type_size(c.type);
    size_t value_bytes = c.count * (const size_t[]){0, sizeof(int64_t), c.value_size}[c.kind];
    void *keys = c.keys ? memcpy(must_alloc(key_bytes), c.keys, key_bytes) : generate_keys(c);
    void *values = must_alloc(value_bytes);
    assert_ok(wk_generate(ctx, WK_U32, "uniform", 1, values, value_bytes / 4));
    void *d_keys = on_device(keys, key_bytes);
    void *d_values = on_device(values, value_bytes);
    assert_ok(call(ctx, &c, d_keys, d_values));

    wk_context *cpu = NULL;
    assert_int_equal(wk_open(&cpu, "cpu"), WK_OK);
    assert_int_equal(call(cpu, &c, keys, values), WK_OK);
    wk_close(cpu);
    bool keys_agree = same_on_device(keys, d_keys, key_bytes);
    if (!same_on_device(values, d_values, value_bytes) || !keys_agree)
        fail_msg("kind %d, %zu %s (%s, seed %llu), flags %u, by \"%s\"", c.kind, c.count,
                 wk_type_name(c.type), c.keys ? "given keys" : c.shape, (unsigned long long)c.seed,
                 c.flags, wk_last_method(ctx));
}

void check(sort_case c)
{
    c.keys_memory = c.values_memory = WK_DEVICE;
    if (c.count <= MOST_FOR_REFERENCE)
        check_sort(c);
    else
        check_against_cpu(c);
}

void check_by(sort_case c, const char *method)
{
    check(c);
    assert_string_equal(wk_last_method(ctx), method);
}

sort_case case_of(sort_kind kind, wk_type type, const char *shape, size_t count)
{
    return (sort_case){.kind = kind,
                       .type = type,
                       .flags = (unsigned)random_below(2),
                       .value_size = 4,
                       .count = count,
                       .shape = shape,
                       .seed = next_random(),
                       .keys_offset = random_below(4) * wk_type_size(type)};
}

wk_type random_wide_type(void)
{
    return wide_types[random_below(WKI_COUNT_OF(wide_types))];
}

static wki_cuda_device real;
static wki_sort_method forced;
static wki_sort_plan forced_plan;

void claim_shared_kib(size_t kib)
{
    if (kib * WKI_KIB > real.block_shared_bytes)
        skip();
    wki_cuda_of(ctx)->block_shared_bytes = kib * WKI_KIB;
}

void force_method(wki_sort_method method)
{
    forced = method;
}

void force_plan(const wki_sort_plan *plan)
{
    forced_plan = *plan;
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names
wki_sort_plan __real_wki_choose_sort_plan(const wki_cuda_device *gpu, const wki_sort_shape *shape);
wki_sort_plan __wrap_wki_choose_sort_plan(const wki_cuda_device *gpu, const wki_sort_shape *shape);

wki_sort_plan __wrap_wki_choose_sort_plan(const wki_cuda_device *gpu, const wki_sort_shape *shape)
{
    wki_sort_plan plan = forced_plan;
    if (plan.method_count)
        return plan;
    if (!wki_add_sort_method(gpu, shape, forced, &plan))
        return __real_wki_choose_sort_plan(gpu, shape);
    if (forced == WKI_MSD_SORT || forced == WKI_PREFIX_SORT || forced == WKI_CUB_FLOAT_SORT)
        assert_true(wki_add_sort_method(gpu, shape, WKI_LSD_SORT, &plan) ||
                    wki_add_sort_method(gpu, shape, WKI_CUB_SORT, &plan));
    return plan;
}
// NOLINTEND(bugprone-reserved-identifier)

int set_up(void **state)
{
    (void)state;
    wki_cuda_device *gpu = wki_cuda_of(ctx);
    real = real.block_shared_bytes ? real : *gpu;
    gpu->block_shared_bytes = real.block_shared_bytes;
    gpu->multiprocessors = real.multiprocessors;
    gpu->most_indexed_items = real.most_indexed_items;
    forced = WKI_NO_SORT;
    forced_plan = (wki_sort_plan){0};
    return 0;
}
