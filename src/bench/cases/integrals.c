/* Integrals whose values are known in closed form, the rule's own error included. */
#include "bench/cases/cases.h"

#include "warpkit/integrate.h"

#include <math.h>
#include <stdio.h>

typedef struct {
    wk_integral *integral;
    double value, want, tolerance; /* the last is relative */
} state;

static wk_status open_integral(wk_trial *t, wk_rule rule, const char *variables, double from,
                               double to, const char *formula)
{
    wk_status st = wki_new_state(t, sizeof(state));
    state *s = t->state;
    if (st == WK_OK)
        st = wk_integral_open(t->context, &s->integral);
    for (; st == WK_OK && *variables; variables++)
        st = wk_integral_over(s->integral, (char[]){*variables, '\0'}, from, to);
    if (st == WK_OK)
        st = wk_integral_set_formula(s->integral, formula);
    return st == WK_OK ? wk_integral_set_rule(s->integral, rule) : st;
}

static wk_status expect(wk_trial *t, size_t count, double want, double tolerance)
{
    state *s = t->state;
    s->want = want;
    s->tolerance = tolerance;
    return wk_integral_set_count(s->integral, count);
}

/* For x^2 + 1, the rule is over by a sixth of the range times the square of the step. */
static wk_status set_up_trapezoid(wk_trial *t)
{
    wk_status st = open_integral(t, WK_RULE_TRAPEZOID, "x", -3, 3, "x^2+1");
    if (st != WK_OK)
        return st;
    t->operations = (double)t->size + 1;
    wk_integral *integral = ((state *)t->state)->integral;
    st = wk_integral_set_precision(integral, WK_F32);
    if (st == WK_OK && t->mode == WK_BENCH_KERNEL)
        st = wk_integral_set_variant(integral, wk_integral_variant(t->variant, NULL));
    return st == WK_OK ? expect(t, t->size, 24 + pow(6 / (double)t->size, 2), 2e-6) : st;
}

/* Exact for a cubic. */
static wk_status set_up_simpson(wk_trial *t)
{
    wk_status st = open_integral(t, WK_RULE_SIMPSON, "x", 0, 2, "x^3+x");
    return st == WK_OK ? expect(t, wki_round_up(t->size, 2), 6, 1e-12) : st;
}

/* The integrand deviates by 0.3 of its mean, so this is six standard errors of random points. */
static wk_status set_up_cloud(wk_trial *t)
{
    wk_status st = open_integral(t, WK_RULE_QMC, "abcd", 0, 1, "exp(-(a^2+b^2+c^2+d^2)/2)");
    double want = pow(sqrt(M_PI_2) * erf(M_SQRT1_2), 4);
    return st == WK_OK ? expect(t, t->size, want, 2 / sqrt((double)t->size)) : st;
}

static wk_status set_up_adaptive(wk_trial *t)
{
    double to = (double)t->size;
    wk_status st = open_integral(t, WK_RULE_ADAPTIVE, "x", 0, to, "sin(x)^2");
    return st == WK_OK ? expect(t, 0, to / 2 - sin(2 * to) / 4, 1e-9) : st;
}

static wk_status forget_value(wk_trial *t)
{
    ((state *)t->state)->value = NAN;
    return WK_OK;
}

static wk_status integrate(wk_trial *t)
{
    state *s = t->state;
    return wk_integrate(s->integral, &s->value);
}

static wk_status set_up_samples(wk_trial *t)
{
    wk_status st = wki_new_state(t, sizeof(state));
    return st == WK_OK ? wk_trial_add_array(t, t->size, sizeof(double), WK_READ) : st;
}

static wk_status fill_samples(wk_trial *t)
{
    double *y = t->inputs[0];
    uint64_t total = 0;
#pragma omp parallel for num_threads(wki_helpers(t)) reduction(+ : total)
    for (size_t i = 0; i < t->size; i++) {
        unsigned sample = (unsigned)(wki_drawn(t, i) >> 54) + 1;
        y[i] = sample;
        total += sample;
    }
    *(state *)t->state = (state){NULL, NAN, (double)total - (y[0] + y[t->size - 1]) / 2, 1e-14};
    return WK_OK;
}

static wk_status integrate_samples(wk_trial *t)
{
    return wk_integrate_samples(t->context, WK_RULE_TRAPEZOID, WK_F64, t->arrays[0], t->size, 1,
                                &((state *)t->state)->value);
}

static int check(wk_trial *t)
{
    const state *s = t->state;
    return fabs(s->value - s->want) <= s->tolerance * s->want;
}

static void tear_down(wk_trial *t)
{
    if (t->state)
        wk_integral_close(((state *)t->state)->integral);
    wki_free_state(t);
}

static void offer(wki_suite *suite, const char *group, const char *name, wk_case job)
{
    job.serial = job.parallel = job.gpu = job.fill ? integrate_samples : integrate;
    job.fill = job.fill ? job.fill : forget_value;
    job.max_size = job.max_size ? job.max_size : (size_t)1 << 32;
    job.check = check;
    job.teardown = tear_down;
    wki_offer(suite, group, name, job);
}

void wki_offer_integrals(wki_suite *suite)
{
    static const size_t TEXTBOOK[] = {1 << 20};
    static const size_t RANGES[] = {100, 1000, 10000, 100000};
    const char *idea = NULL;
    for (int i = 0; wk_integral_variant(i, &idea); i++) {
        char about[256];
        snprintf(about, sizeof about, "%s; x^2+1 in f32", idea);
        wki_share_cpu_work(suite, "trapezoid", WKI_ONE_CPU_METHOD);
        offer(suite, "integrate/trapezoid", wk_integral_variant(i, NULL),
              (wk_case){.about = about,
                        .unit = "intervals",
                        .sizes = TEXTBOOK,
                        .size_count = suite->classic,
                        .variant = i,
                        .setup = set_up_trapezoid,
                        .group = "Kernels of the trapezoid rule",
                        .operation = "evaluations"});
    }
    if (suite->classic)
        return;
    offer(suite, "integrate", "simpson",
          (wk_case){.about = "x^3+x in f64", .unit = "intervals", .setup = set_up_simpson});
    offer(suite, "integrate", "qmc",
          (wk_case){.about = "a Gaussian in four dimensions, by quasi-Monte Carlo",
                    .unit = "points",
                    .min_size = 100,
                    .setup = set_up_cloud});
    offer(suite, "integrate", "adaptive",
          (wk_case){.about = "sin(x)^2 from 0 to the size, to a relative 1e-10",
                    .unit = "radians",
                    WKI_SIZES(RANGES),
                    .max_size = 100000,
                    .setup = set_up_adaptive});
    offer(suite, "integrate", "samples",
          (wk_case){.about = "the trapezoid rule over an f64 array",
                    .unit = "samples",
                    .min_size = 2,
                    .setup = set_up_samples,
                    .fill = fill_samples});
}
