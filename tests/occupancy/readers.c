/* The readers of binaries against what ptxas said of the same kernels, and under damage. */
#include "support/harness.h"

#include "core/context.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const BINARIES[] = {"zstd.fatbin", "rdc_lz4.o", "lines.cubin", "cuda12.cubin"};

static unsigned char bytes[1 << 16];

static size_t load(const char *name)
{
    char path[128];
    snprintf(path, sizeof path, "tests/occupancy/samples/%s", name);
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    size_t count = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    return count;
}

static wk_kernels *sample(const char *name)
{
    wk_kernels *kernels = NULL;
    assert_ok(wk_kernels_read_bytes(ctx, name, bytes, load(name), &kernels));
    return kernels;
}

static const wk_kernel *find(const wk_kernels *kernels, const char *name, const char *arch)
{
    const wk_kernel *kernel = NULL;
    for (size_t i = 0; (kernel = wk_kernels_at(kernels, i)); i++)
        if (strstr(kernel->name, name) && strcmp(kernel->arch, arch) == 0)
            break;
    assert_non_null(kernel);
    return kernel;
}

static void binaries_agree_with_the_log(void **state)
{
    (void)state;
    wk_kernels *log = sample("ptxas.log");
    for (size_t b = 0; b < WKI_COUNT_OF(BINARIES); b++) {
        wk_kernels *binary = sample(BINARIES[b]);
        assert_int_equal(wk_kernels_count(binary), b == 0 ? 6 : 3);
        for (size_t i = 0; i < wk_kernels_count(binary); i++) {
            const wk_kernel *got = wk_kernels_at(binary, i);
            const wk_kernel *want = find(log, got->name, got->arch);
            assert_int_equal(got->registers, want->registers);
            assert_int_equal(got->shared_bytes, want->shared_bytes);
            assert_int_equal(got->barriers, want->barriers);
            assert_int_equal(got->stack_bytes > 0, want->stack_bytes > 0);
            if (!strstr(BINARIES[b], "cuda12"))
                assert_int_equal(got->spill_instructions > 0, want->spill_store_bytes > 0);
        }
        assert_int_equal(find(binary, "bounded", "sm_90a")->shared_bytes, 4000);
        assert_int_equal(find(binary, "bounded", "sm_90a")->max_threads, 128);
        assert_int_equal(find(binary, "barriers", "sm_90a")->max_threads, 0);
        assert_int_equal(find(binary, "spills", "sm_90a")->parameter_count, 2);
        assert_int_equal(wk_kernels_note(binary, 0) != NULL, strstr(BINARIES[b], "rdc") != NULL);
        wk_kernels_close(binary);
    }
    wk_kernels_close(log);
}

static void line_tables_place_each_kernel(void **state)
{
    (void)state;
    wk_kernels *kernels = sample("lines.cubin");
    assert_string_equal(find(kernels, "bounded", "sm_90a")->source, "/project/sample.cu");
    assert_int_equal(find(kernels, "bounded", "sm_90a")->source_line, 3);
    assert_int_equal(find(kernels, "spills", "sm_90a")->source_line, 13);
    assert_int_equal(find(kernels, "barriers", "sm_90a")->source_line, 31);
    wk_kernels_close(kernels);
}

static void selecting_keeps_what_the_gpu_would_run(void **state)
{
    (void)state;
    const struct {
        int capability;
        char arch[8];
        bool runs;
    } CASES[] = {{80, "sm_80", true},  {89, "sm_80", true},    {90, "sm_90a", true},
                 {75, "sm_80", false}, {120, "sm_90a", false}, {91, "sm_90a", false}};
    for (size_t i = 0; i < WKI_COUNT_OF(CASES); i++) {
        wk_kernels *kernels = sample("zstd.fatbin");
        assert_ok(wk_kernels_select(kernels, CASES[i].capability));
        assert_int_equal(wk_kernels_count(kernels), 3);
        assert_string_equal(wk_kernels_at(kernels, 2)->arch, CASES[i].arch);
        assert_int_equal(wk_kernels_note(kernels, 0) == NULL, CASES[i].runs);
        wk_kernels_close(kernels);
    }
}

/* On a copy of exactly that size, so that a sanitizer sees any read past it. */
static wk_status parse_copy(size_t count)
{
    void *copy = memcpy(must_alloc(count), bytes, count);
    wk_kernels *kernels = NULL;
    wk_status st = wk_kernels_read_bytes(ctx, "damaged", copy, count, &kernels);
    assert_int_equal(st == WK_OK, wk_kernels_count(kernels) > 0);
    wk_kernels_close(kernels);
    free(copy);
    return st;
}

static void damage_is_an_error_or_harmless(void **state)
{
    (void)state;
    for (size_t b = 0; b < WKI_COUNT_OF(BINARIES); b++) {
        size_t count = load(BINARIES[b]);
        /* A cubin ends with program headers, which the reader has no use for. */
        for (size_t cut = 8; cut < count - 400; cut += 7)
            assert_refused(parse_copy(cut), WK_BAD_INPUT, "cut short");
        for (int round = 0; round < 2000; round++) {
            size_t at = 4 + random_below(count - 4);
            unsigned char was = bytes[at];
            bytes[at] = (unsigned char)next_random();
            wk_status st = parse_copy(count);
            assert_true(st == WK_OK || st == WK_BAD_INPUT);
            bytes[at] = was;
        }
    }
}

static void any_allocation_may_fail(void **state)
{
    (void)state;
    const char *const NAMES[] = {"zstd.fatbin", "lines.cubin", "ptxas.log"};
    for (size_t i = 0; i < WKI_COUNT_OF(NAMES); i++) {
        size_t count = load(NAMES[i]);
        unsigned which = 1;
        for (bool failed = true; failed; which++) {
            ctx->allocations_until_failure = which;
            wk_status st = parse_copy(count);
            failed = ctx->allocations_until_failure == 0;
            assert_int_equal(st, failed ? WK_OUT_OF_MEMORY : WK_OK);
        }
        ctx->allocations_until_failure = 0;
        assert_true(which > 8);
    }
}

static void names_become_readable(void **state)
{
    (void)state;
    const char *const PAIRS[][2] = {
        {"_Z5gammaILi8EEvPf", "gamma<8>(float*)"},
        {"Z5alphaPf", "alpha(float*)"},
        {"f", "f"},
        {"Zebra", "Zebra"},
        {"_Z99x", "_Z99x"},
        {"alpha(tree, int*)", "alpha(tree, int*)"},
        {"__nv_static_6__ab_cu__Z4betaPfi", "beta(float*, int)"},
        {"__nv_static_999__x", "__nv_static_999__x"},
    };
    char readable[64];
    for (size_t i = 0; i < WKI_COUNT_OF(PAIRS); i++) {
        wk_kernel_readable_name(PAIRS[i][0], readable, sizeof readable);
        assert_string_equal(readable, PAIRS[i][1]);
    }

    /* Each parameter is a pair of the one before: in full, terabytes. */
    char doubling[1024] = "_Z1f1PIiiE";
    for (int i = 0; i < 36; i++) {
        char digit = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[i];
        snprintf(doubling + strlen(doubling), 16, "S_IS%c_S%c_E", digit, digit);
    }
    wk_kernel_readable_name(doubling, readable, 24);
    assert_string_equal(readable, "f(P<int, int>, P<P<i...");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(binaries_agree_with_the_log),
        cmocka_unit_test(line_tables_place_each_kernel),
        cmocka_unit_test(selecting_keeps_what_the_gpu_would_run),
        cmocka_unit_test(damage_is_an_error_or_harmless),
        cmocka_unit_test(any_allocation_may_fail),
        cmocka_unit_test(names_become_readable),
    };
    return RUN_TESTS(argc, argv, tests);
}
