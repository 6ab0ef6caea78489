/* Arithmetic on f32 arrays. The elements are small whole numbers, so that every order of addition
 * gives the same exact sum and a plain loop is the reference. */
#include "bench/cases/cases.h"

#include "warpkit/vector.h"

#include <math.h>
#include <string.h>

typedef enum { ADD, AXPY, DOT, SUM, MEAN, NORM, MIN, MAX, ARGMIN, ARGMAX, SCAN, HISTOGRAM } task;

/* The roles of x and of the arrays after it. */
static const struct {
    const char *group, *name, *about;
    unsigned roles[3];
    int flop; /* for each element, in the plain serial algorithm; 0 if not counted */
} TASKS[] = {
    [ADD] = {"vector", "add", "x + y, in f32", {WK_READ, WK_READ, WK_WRITTEN}, 1},
    [AXPY] = {"vector", "axpy", "y += 3 x, in f32", {WK_READ, WK_READ | WK_WRITTEN}, 2},
    [DOT] = {"vector", "dot", "the dot product of two f32 arrays", {WK_READ, WK_READ}, 2},
    [SUM] = {"vector/reduce", "sum", "the sum of an f32 array", {WK_READ}, 1},
    [MEAN] = {"vector/reduce", "mean", "the mean of an f32 array", {WK_READ}, 1},
    [NORM] = {"vector/reduce", "norm", "the two-norm of an f32 array", {WK_READ}, 2},
    [MIN] = {"vector/reduce", "min", "the least of an f32 array", {WK_READ}},
    [MAX] = {"vector/reduce", "max", "the greatest of an f32 array", {WK_READ}},
    [ARGMIN] = {"vector/reduce", "argmin", "the place of an f32 array's least", {WK_READ}},
    [ARGMAX] = {"vector/reduce", "argmax", "the place of an f32 array's greatest", {WK_READ}},
    [SCAN] = {"vector", "scan", "the prefix sums of an f32 array", {WK_READ, WK_WRITTEN}, 1},
    [HISTOGRAM] = {"vector", "histogram", "an f32 array in 256 bins", {WK_READ, WK_WRITTEN}},
};

/* Elements lie within +-REACH, but for two extremes one past it. */
enum { ALPHA = 3, BINS = 256, REACH = 1022, BIN_WIDTH = 2 * (REACH + 2) / BINS };

typedef struct {
    wk_number result;
    size_t least_at, greatest_at;
} state;

static wk_status set_up(wk_trial *t)
{
    const unsigned *roles = TASKS[t->variant].roles;
    t->operations = TASKS[t->variant].flop * (double)t->size;
    wk_status st = wki_new_state(t, sizeof(state));
    for (int i = 0; i < 3 && roles[i] && st == WK_OK; i++)
        st = i && t->variant == HISTOGRAM ? wk_trial_add_array(t, BINS, sizeof(uint64_t), roles[i])
                                          : wk_trial_add_array(t, t->size, sizeof(float), roles[i]);
    return st;
}

static wk_status fill(wk_trial *t)
{
    state *s = t->state;
    for (size_t array = 0; array < (t->inputs[1] ? 2U : 1U); array++) {
        float *x = t->inputs[array];
#pragma omp parallel for num_threads(wki_helpers(t))
        for (size_t i = 0; i < t->size; i++)
            x[i] =
                (float)((int)((wki_drawn(t, 2 * i + array) >> 32) * (2 * REACH + 1) >> 32) - REACH);
    }
    s->least_at = wki_drawn(t, 0) % t->size;
    s->greatest_at = (s->least_at + 1 + wki_drawn(t, 1) % wki_max(t->size - 1, 1)) % t->size;
    ((float *)t->inputs[0])[s->least_at] = -REACH - 1;
    ((float *)t->inputs[0])[s->greatest_at] = REACH + 1;
    s->result.f64 = NAN;
    return WK_OK;
}

static wk_status work(wk_trial *t)
{
    wk_context *ctx = t->context;
    wk_number *result = &((state *)t->state)->result;
    void *x = t->arrays[0];
    void *y = t->arrays[1];
    switch ((task)t->variant) {
    case ADD:
        return wk_add(ctx, WK_F32, x, y, t->arrays[2], t->size);
    case AXPY:
        return wk_axpy(ctx, WK_F32, ALPHA, x, y, t->size);
    case DOT:
        return wk_dot(ctx, WK_F32, x, y, t->size, result, 0);
    case SUM:
        return wk_sum(ctx, WK_F32, x, t->size, result, 0);
    case MEAN:
        return wk_mean(ctx, WK_F32, x, t->size, &result->f64, 0);
    case NORM:
        return wk_norm(ctx, WK_F32, x, t->size, &result->f64, 0);
    case MIN:
        return wk_min(ctx, WK_F32, x, t->size, result, 0);
    case MAX:
        return wk_max(ctx, WK_F32, x, t->size, result, 0);
    case ARGMIN:
        return wk_argmin(ctx, WK_F32, x, t->size, &result->i64, 0);
    case ARGMAX:
        return wk_argmax(ctx, WK_F32, x, t->size, &result->i64, 0);
    case SCAN:
        return wk_scan(ctx, WK_F32, x, y, t->size, 0);
    default:
        return wk_histogram(ctx, WK_F32, x, t->size, -REACH - 2, REACH + 2, BINS, y);
    }
}

static bool is_axpy(const wk_trial *t, float alpha, const float *got)
{
    const float *x = t->inputs[0];
    const float *y = t->inputs[1];
    size_t faults = 0;
#pragma omp parallel for num_threads(wki_helpers(t)) reduction(+ : faults)
    for (size_t i = 0; i < t->size; i++)
        faults += got[i] != alpha * x[i] + y[i];
    return faults == 0;
}

/* Of x[i] times the same element of that input, or with other -1 of x[i] alone. */
static double total_of(const wk_trial *t, int other)
{
    const float *x = t->inputs[0];
    int64_t total = 0;
#pragma omp parallel for num_threads(wki_helpers(t)) reduction(+ : total)
    for (size_t i = 0; i < t->size; i++)
        total += (int32_t)(other < 0 ? x[i] : x[i] * ((const float *)t->inputs[other])[i]);
    return (double)total;
}

static bool is_scan(const wk_trial *t)
{
    const float *x = t->inputs[0];
    const float *got = t->outputs[1];
    enum { PARTS = 64 };
    size_t part_size = wki_divide_up(t->size, PARTS);
    int64_t before[PARTS + 1] = {0};
#pragma omp parallel for num_threads(wki_helpers(t))
    for (size_t part = 0; part < PARTS; part++) {
        int64_t total = 0;
        for (size_t i = part * part_size; i < wki_min((part + 1) * part_size, t->size); i++)
            total += (int32_t)x[i];
        before[part + 1] = total;
    }
    for (size_t part = 1; part < PARTS; part++)
        before[part] += before[part - 1];
    size_t faults = 0;
#pragma omp parallel for num_threads(wki_helpers(t)) reduction(+ : faults)
    for (size_t part = 0; part < PARTS; part++) {
        int64_t total = before[part];
        for (size_t i = part * part_size; i < wki_min((part + 1) * part_size, t->size); i++) {
            total += (int32_t)x[i];
            faults += got[i] != (float)total;
        }
    }
    return faults == 0;
}

static bool is_histogram(const wk_trial *t)
{
    const float *x = t->inputs[0];
    uint64_t counts[BINS] = {0};
#pragma omp parallel for num_threads(wki_helpers(t)) reduction(+ : counts[:BINS])
    for (size_t i = 0; i < t->size; i++)
        counts[((int)x[i] + REACH + 2) / BIN_WIDTH]++;
    return memcmp(counts, t->outputs[1], sizeof counts) == 0;
}

static bool near(double got, double want)
{
    return fabs(got - want) <= 1e-14 * fabs(want);
}

static int check(wk_trial *t)
{
    const state *s = t->state;
    const float *x = t->inputs[0];
    switch ((task)t->variant) {
    case ADD:
        return is_axpy(t, 1, t->outputs[2]);
    case AXPY:
        return is_axpy(t, ALPHA, t->outputs[1]);
    case DOT:
    case SUM:
        return s->result.f64 == total_of(t, t->variant == DOT ? 1 : -1);
    case MEAN:
        return near(s->result.f64, total_of(t, -1) / (double)t->size);
    case NORM:
        return near(s->result.f64, sqrt(total_of(t, 0)));
    case MIN:
        return s->result.f64 == x[s->least_at];
    case MAX:
        return s->result.f64 == x[s->greatest_at];
    case ARGMIN:
        return s->result.u64 == s->least_at;
    case ARGMAX:
        return s->result.u64 == s->greatest_at;
    case SCAN:
        return is_scan(t);
    default:
        return is_histogram(t);
    }
}

void wki_offer_vectors(wki_suite *suite)
{
    for (int i = 0; i < (int)WKI_COUNT_OF(TASKS); i++)
        wki_offer(suite, TASKS[i].group, TASKS[i].name,
                  (wk_case){.about = TASKS[i].about,
                            .unit = "elements",
                            .variant = i,
                            .setup = set_up,
                            .fill = fill,
                            .serial = work,
                            .parallel = work,
                            .gpu = work,
                            .check = check,
                            .teardown = wki_free_state,
                            .operation = TASKS[i].flop ? "flop" : NULL});
}
