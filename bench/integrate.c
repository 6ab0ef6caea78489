/* The trapezoid variants beside one another, and quasi-Monte Carlo and sweeps on the GPU beside the
 * CPU, as Markdown tables. Times are of whole calls, by the host's clock, with the formula already
 * compiled: the median of the runs that fit in 0.3 s.
 * Usage: bench_integrate [DEVICE [trapezoid|qmc|sweeps]] */
#include "core/context.h"
#include "support.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_RUNS = 201 };
static const double BUDGET_MS = 300;

typedef struct {
    wk_integral *integral;
    const wk_parameter_values *swept; /* NULL for one integral */
    size_t rows;
    double *values, *errors;
} work;

static void run(wk_context *ctx, const work *w)
{
    must(ctx, w->swept ? wk_integrate_sweep(w->integral, w->swept, 1, w->rows, w->values, w->errors,
                                            NULL)
                       : wk_integrate(w->integral, w->values));
}

static double median_ms(wk_context *ctx, const work *w)
{
    double times[MOST_RUNS];
    size_t runs = 0;
    for (double spent = 0; runs < MOST_RUNS && spent < BUDGET_MS; spent += times[runs++]) {
        double began = wki_now_ms();
        run(ctx, w);
        times[runs] = wki_now_ms() - began;
    }
    return summarise(times, runs).median_ms;
}

static void check(double value, double want, double tolerance)
{
    if (fabs(value - want) <= tolerance * fabs(want))
        return;
    fprintf(stderr, "wrong answer: %.17g for %.17g\n", value, want);
    exit(EXIT_FAILURE);
}

/* Compiles on a small count. */
static double counted_ms(wk_context *ctx, wk_integral *integral, uint64_t count, double want)
{
    double value = 0;
    work w = {.integral = integral, .values = &value};
    must(ctx, wk_integral_set_count(integral, 1 << 16));
    run(ctx, &w);
    must(ctx, wk_integral_set_count(integral, count));
    double ms = median_ms(ctx, &w);
    check(value, want, 1e-6);
    return ms;
}

static void bench_trapezoid(wk_context *ctx)
{
    printf("\n| `--variant` | Idea | n = 2^20 | n = 2^30 |\n|---|---|--:|--:|\n");
    wk_integral *integral = NULL;
    must(ctx, wk_integral_open(ctx, &integral));
    must(ctx, wk_integral_over(integral, "x", -3, 3));
    must(ctx, wk_integral_set_formula(integral, "x^2+1"));
    must(ctx, wk_integral_set_rule(integral, WK_RULE_TRAPEZOID));
    must(ctx, wk_integral_set_precision(integral, WK_F32));
    const char *name = NULL;
    const char *idea = NULL;
    for (int i = 0; (name = wk_integral_variant(i, &idea)); i++) {
        must(ctx, wk_integral_set_variant(integral, name));
        printf("| `%s` | %s | %.3g ms |", name, idea, counted_ms(ctx, integral, 1 << 20, 24));
        printf(" %.4g ms |\n", counted_ms(ctx, integral, 1 << 30, 24));
    }
    wk_integral_close(integral);
}

static double cube_ms(wk_context *ctx, const char *formula, double want)
{
    wk_integral *integral = NULL;
    must(ctx, wk_integral_open(ctx, &integral));
    for (char variable[] = "a"; variable[0] <= 'h'; variable[0]++)
        must(ctx, wk_integral_over(integral, variable, 0, 1));
    must(ctx, wk_integral_set_formula(integral, formula));
    double ms = counted_ms(ctx, integral, 1000000000, want);
    wk_integral_close(integral);
    return ms;
}

static void bench_qmc(wk_context *ctx, wk_context *cpu, const char *formula, double want)
{
    double ms = cube_ms(ctx, formula, want);
    double cpu_ms = cube_ms(cpu, formula, want);
    printf("| `%s` | %.3g ms | %.4g ms | %.0f |\n", formula, ms, cpu_ms, cpu_ms / ms);
}

/* The formula is in x from 0 to infinity and in a, which runs from 0.5 to 5. */
static double sweep_ms(wk_context *ctx, wk_memory kind, const char *formula,
                       double (*exact)(double))
{
    enum { ROWS = 1000000 };
    static double a[ROWS];
    static double got[ROWS];
    for (size_t i = 0; i < ROWS; i++)
        a[i] = 0.5 + 4.5 * (double)i / ROWS;
    double *memory = NULL;
    must(ctx, wk_alloc(ctx, kind, 3 * sizeof a, (void **)&memory));
    must(ctx, wk_copy(ctx, memory, a, sizeof a));
    work w = {NULL, &(wk_parameter_values){"a", memory}, ROWS, memory + ROWS,
              memory + 2 * (size_t)ROWS};
    must(ctx, wk_integral_open(ctx, &w.integral));
    must(ctx, wk_integral_over(w.integral, "x", 0, INFINITY));
    must(ctx, wk_integral_set_parameter(w.integral, "a", 0));
    must(ctx, wk_integral_set_formula(w.integral, formula));
    run(ctx, &w);
    must(ctx, wk_copy(ctx, got, w.values, sizeof got));
    for (size_t i = 0; i < ROWS; i++)
        check(got[i], exact(a[i]), 1e-10);
    double ms = median_ms(ctx, &w);
    wk_integral_close(w.integral);
    must(ctx, wk_free(ctx, memory));
    return ms;
}

static void bench_sweep(wk_context *ctx, wk_context *cpu, const char *formula,
                        double (*exact)(double))
{
    double cpu_ms = sweep_ms(cpu, WK_HOST, formula, exact);
    printf("| `%s` | %.3g ms |", formula, cpu_ms);
    for (int on_device = 0; on_device <= (ctx->policy == WKI_GPU_ONLY); on_device++) {
        double ms = sweep_ms(ctx, on_device ? WK_DEVICE : WK_HOST, formula, exact);
        printf(" %.3g ms | %.1f |", ms, cpu_ms / ms);
    }
    printf("\n");
}

static double half_gaussian(double a)
{
    return sqrt(M_PI / a) / 2;
}

static double damped_wave(double a)
{
    return 1 / (1 + a * a);
}

static double lorentzian(double a)
{
    return M_PI_2 / sqrt(a);
}

static double gamma_after(double a)
{
    return tgamma(a + 1);
}

static bool wanted(int argc, char **argv, const char *table)
{
    return argc < 3 || strcmp(argv[2], table) == 0;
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
    printf("%s; %d threads of %s\n", gpu ? gpu->name : "no GPU", wki_threads(cpu),
           wk_devices_cpu(devices)->name);
    wk_devices_close(devices);

    if (wanted(argc, argv, "trapezoid"))
        bench_trapezoid(ctx);
    if (wanted(argc, argv, "qmc")) {
        printf("\n| 1e9 points in 8 dimensions | GPU | CPU | Ratio |\n|---|--:|--:|--:|\n");
        bench_qmc(ctx, cpu, "exp(-(a^2+b^2+c^2+d^2+e^2+f^2+g^2+h^2))",
                  pow(sqrt(M_PI) * erf(1) / 2, 8));
        bench_qmc(ctx, cpu, "a*b*c*d+e*f*g*h", 0.125);
    }
    if (wanted(argc, argv, "sweeps")) {
        printf("\n| 1e6 values of `a` | CPU | GPU, host arrays | Ratio | GPU, device arrays | "
               "Ratio |\n"
               "|---|--:|--:|--:|--:|--:|\n");
        bench_sweep(ctx, cpu, "exp(-a*x^2)", half_gaussian);
        bench_sweep(ctx, cpu, "exp(-x)*cos(a*x)", damped_wave);
        bench_sweep(ctx, cpu, "x^a*exp(-x)", gamma_after);
        bench_sweep(ctx, cpu, "1/(a+x^2)", lorentzian);
    }
    wk_close(cpu);
    wk_close(ctx);
    return 0;
}
