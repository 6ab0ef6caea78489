/* The meters, on a mock NVML and a made-up /sys. On the emulated GPU, also a whole benchmark. */
#include "bench/power.h"
#include "support/harness.h"

#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static wki_meter gpu_meter(const char *fault)
{
    wki_meter meter;
    setenv("MOCK_NVML", fault, 1);
    wki_meter_open_gpu(&meter, &(wki_gpu_facts){0});
    return meter;
}

/* The bounds allow for a busy machine, on which the watching thread wakes late. */
static void expect_200_watts(double watts)
{
    if (!(watts > 150 && watts < 260))
        fail_msg("the power is %g W", watts);
}

static void power_comes_from_the_counters_steps(void **state)
{
    (void)state;
    wki_power_trace trace = {0};
    wki_meter meter = gpu_meter("uuid");
    assert_string_equal(meter.source, "NVML");
    assert_ok(wki_meter_trace(&meter, 900, NULL, NULL, &trace));
    expect_200_watts(trace.watts);
    assert_in_range(trace.count, 3, 10);
    double joules = 0;
    for (size_t i = 1; i < trace.count; i++)
        joules +=
            trace.samples[i].watts * (trace.samples[i].seconds - trace.samples[i - 1].seconds);
    expect_200_watts(joules / (trace.samples[trace.count - 1].seconds - trace.samples[0].seconds));
    setenv("MOCK_NVML", "stuck", 1);
    assert_ok(wki_meter_trace(&meter, 200, NULL, NULL, &trace));
    assert_true(isnan(trace.watts));
    wki_meter_close(&meter);
}

static void a_gpu_without_a_reading_says_why(void **state)
{
    (void)state;
    assert_string_equal(gpu_meter("driver").source, "unavailable: NVML does not start");
    assert_string_equal(gpu_meter("lost").source, "unavailable: NVML does not find this GPU");
    wki_meter meter = gpu_meter("counter");
    assert_string_equal(meter.source, "unavailable: this GPU has no energy counter");
    wki_power_trace trace = {0};
    assert_ok(wki_meter_trace(&meter, 1e9, NULL, NULL, &trace));
    assert_true(isnan(trace.watts));
}

static char root[] = "/tmp/warpkit-rapl-XXXXXX";

static void put(int zone, const char *file, const char *text)
{
    char path[256];
    snprintf(path, sizeof path, "%s/sys/class/powercap/intel-rapl:%d/%s", root, zone, file);
    for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *out = fopen(path, "w");
    assert_true(out && fprintf(out, "%s\n", text) > 0 && fclose(out) == 0);
}

static void rapl_adds_packages_and_survives_a_wrap(void **state)
{
    (void)state;
    assert_non_null(mkdtemp(root));
    wki_meter meter;
    wki_meter_open_cpu(&meter, root);
    assert_non_null(strstr(meter.source, "unavailable: there is no RAPL counter"));
    const char *const names[] = {"package-0", "psys", "package-1"};
    for (int zone = 0; zone < 3; zone++) {
        put(zone, "name", names[zone]);
        put(zone, "max_energy_range_uj", "10000000");
        put(zone, "energy_uj", "8000000");
    }
    wki_meter_open_cpu(&meter, root);
    assert_string_equal(meter.source, "RAPL");
    double before = wki_meter_read(&meter);
    put(0, "energy_uj", "9000000");
    put(1, "energy_uj", "9500000");
    put(2, "energy_uj", "500000");
    assert_true(fabs(wki_meter_read(&meter) - before - 3.5) < 1e-9);
    put(2, "energy_uj", "");
    assert_true(isnan(wki_meter_read(&meter)));
    wki_meter_close(&meter);
    wki_meter_open_cpu(&meter, root);
    assert_false(meter.works);
    assert_true(remove_tree(root));
}

static wk_status set_up(wk_trial *t)
{
    t->operations = 5000;
    return wk_trial_add_array(t, 1, 1, WK_READ | WK_WRITTEN);
}

static wk_status fill(wk_trial *t)
{
    *(char *)t->inputs[0] = 1;
    return WK_OK;
}

/* Fails unless its array has been restored since the last call. */
static wk_status use_up(wk_trial *t)
{
    char value = 0;
    usleep(1000);
    assert_ok(wk_copy(t->context, &value, t->arrays[0], 1));
    assert_ok(wk_copy(t->context, t->arrays[0], &(char){2}, 1));
    return value == 1 ? WK_OK : WK_BAD_INPUT;
}

static int check(wk_trial *t)
{
    return *(const char *)t->outputs[0] == 2;
}

static void a_benchmark_has_energy_for_each_phase(void **state)
{
    (void)state;
    setenv("MOCK_NVML", "", 1);
    wk_case job = {"test",          .sizes = (size_t[]){1000},
                   .size_count = 1, .setup = set_up,
                   .fill = fill,    .gpu = use_up,
                   .check = check};
    wk_bench *bench = NULL;
    assert_ok(wk_bench_open(ctx, &bench));
    assert_ok(wk_bench_add(bench, &job, sizeof job));
    assert_ok(wk_bench_set_energy(bench, 0.9));
    assert_ok(wk_bench_run(bench));
    const wk_bench_machine *machine = wk_bench_describe(bench);
    assert_string_equal(machine->gpu_energy, on_gpu() ? "NVML" : "unavailable: there is no GPU");
    for (wk_bench_mode mode = WK_BENCH_KERNEL; on_gpu() && mode <= WK_BENCH_TRANSFERS; mode++) {
        const wk_measurement *m = wk_bench_measurement(bench, 0, 0, mode);
        expect_200_watts(machine->gpu_idle_watts);
        expect_200_watts(mode == WK_BENCH_KERNEL ? m->watts : m->transfer_watts);
        expect_200_watts(1000 / m->items_per_joule / (1e-3 * m->median_ms));
        expect_200_watts(5000 / m->operations_per_joule / (1e-3 * m->median_ms));
        assert_true(m->sample_count > 0);
        if (mode == WK_BENCH_TRANSFERS)
            assert_true(m->samples[m->sample_count - 1].seconds <
                        wk_bench_measurement(bench, 0, 0, WK_BENCH_KERNEL)->samples[0].seconds);
    }
    wk_bench_close(bench);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(power_comes_from_the_counters_steps),
        cmocka_unit_test(a_gpu_without_a_reading_says_why),
        cmocka_unit_test(rapl_adds_packages_and_survives_a_wrap),
        cmocka_unit_test(a_benchmark_has_energy_for_each_phase),
    };
    const char *mock = getenv("MOCK_NVML_PATH");
    if (!mock || !dlopen(mock, RTLD_NOW)) {
        fputs("MOCK_NVML_PATH must name libmock_nvml.so; CTest sets it\n", stderr);
        return EXIT_FAILURE;
    }
    return RUN_TESTS(argc, argv, tests);
}
