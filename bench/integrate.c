/* The trapezoid variants beside one another, and quasi-Monte Carlo on the GPU beside the CPU. Times
 * are of whole calls, by the host's clock, with the formula already compiled.
 * Usage: bench_integrate [DEVICE] */
#include "core/context.h"
#include "support.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_RUNS = 201 };
static const double BUDGET_MS = 300;

/* Compiles on a small count, then runs until the budget is spent, at least once. */
static void measure(wk_context *ctx, wk_integral *integral, const char *name, uint64_t count,
                    double want, double tolerance, double *median_ms)
{
    double value = 0;
    must(ctx, wk_integral_set_count(integral, 1 << 16));
    must(ctx, wk_integrate(integral, &value));
    must(ctx, wk_integral_set_count(integral, count));
    double times[MOST_RUNS];
    size_t runs = 0;
    for (double spent = 0; runs < MOST_RUNS && spent < BUDGET_MS; spent += times[runs++]) {
        double began = wki_now_ms();
        must(ctx, wk_integrate(integral, &value));
        times[runs] = wki_now_ms() - began;
        if (!(fabs(value - want) <= tolerance * want)) {
            fprintf(stderr, "wrong answer: %s gives %.17g\n", name, value);
            exit(EXIT_FAILURE);
        }
    }
    timing middle = summarise(times, runs);
    *median_ms = middle.median_ms;
    printf("  %-14s %10.4f ms +-%4.1f%% (%3zu runs)  off by %7.1e  %s, %s\n", name, *median_ms,
           50 * middle.spread, runs, fabs(value / want - 1), wk_last_device(ctx),
           wk_last_method(ctx));
}

static void bench_trapezoid(wk_context *ctx, int power)
{
    printf("trapezoid, x^2+1 from -3 to 3 in f32, n = 2^%d\n", power);
    wk_integral *integral = NULL;
    must(ctx, wk_integral_open(ctx, &integral));
    must(ctx, wk_integral_over(integral, "x", -3, 3));
    must(ctx, wk_integral_set_formula(integral, "x^2+1"));
    must(ctx, wk_integral_set_rule(integral, WK_RULE_TRAPEZOID));
    must(ctx, wk_integral_set_precision(integral, WK_F32));
    double best_other_ms = INFINITY;
    double ms = INFINITY;
    for (int i = 0; wk_integral_variant(i, NULL); i++) {
        best_other_ms = fmin(best_other_ms, ms);
        const char *name = wk_integral_variant(i, NULL);
        must(ctx, wk_integral_set_variant(integral, name));
        measure(ctx, integral, name, (uint64_t)1 << power, 24, 1e-6, &ms);
    }
    printf("  the default is %.2f x the best of the others\n", best_other_ms / ms);
    wk_integral_close(integral);
}

static double cube_ms(wk_context *ctx, const char *name, const char *formula, double want)
{
    wk_integral *integral = NULL;
    must(ctx, wk_integral_open(ctx, &integral));
    for (char variable[] = "a"; variable[0] <= 'h'; variable[0]++)
        must(ctx, wk_integral_over(integral, variable, 0, 1));
    must(ctx, wk_integral_set_formula(integral, formula));
    double ms = 0;
    measure(ctx, integral, name, 1000000000, want, 1e-6, &ms);
    wk_integral_close(integral);
    return ms;
}

static void bench_qmc(wk_context *ctx, wk_context *cpu, const char *formula, double want)
{
    printf("quasi-Monte Carlo, %s on the unit cube, 1e9 points; %d CPU threads\n", formula,
           wki_threads(cpu));
    double ms = cube_ms(ctx, "device", formula, want);
    printf("  the device is %.1f x the CPU\n", cube_ms(cpu, "cpu", formula, want) / ms);
}

int main(int argc, char **argv)
{
    wk_context *ctx = NULL;
    wk_context *cpu = NULL;
    wk_status st = wk_open(&ctx, argc > 1 ? argv[1] : "gpu");
    must(ctx, st);
    st = wk_open(&cpu, "cpu");
    must(cpu, st);
    wk_devices *devices = NULL;
    must(ctx, wk_devices_open(ctx, &devices));
    const wk_gpu_info *gpu = wk_devices_gpu(devices, 0);
    printf("%s; %s\n", gpu ? gpu->name : "no GPU", wk_devices_cpu(devices)->name);
    wk_devices_close(devices);

    bench_trapezoid(ctx, 20);
    bench_trapezoid(ctx, 30);
    bench_qmc(ctx, cpu, "exp(-(a^2+b^2+c^2+d^2+e^2+f^2+g^2+h^2))", pow(sqrt(M_PI) * erf(1) / 2, 8));
    bench_qmc(ctx, cpu, "a*b*c*d+e*f*g*h", 0.125);
    wk_close(cpu);
    wk_close(ctx);
    return 0;
}
