#include "flow/reference.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Direction d is (d % 3 - 1, d / 3 % 3 - 1, d / 9 - 1). Those off the lattice have no weight. */
enum { CUBE = 27, FLUID = -1, SPECK = FACES, BALL };
typedef double cell[CUBE];

typedef struct {
    const flow_case *c;
    int e[CUBE][3];
    double w[CUBE];
    int *owner, *outlet; /* by cell; each FLUID for none */
    int step;
} model;

static double dot(const int e[3], const double v[3])
{
    return e[0] * v[0] + e[1] * v[1] + e[2] * v[2];
}

static double square(const double v[3])
{
    return v[0] * v[0] + v[1] * v[1] + v[2] * v[2];
}

static void place(const flow_case *c, size_t i, int64_t at[3])
{
    for (int a = 0; a < 3; a++) {
        at[a] = (int64_t)(i % (size_t)c->size[a]);
        i /= (size_t)c->size[a];
    }
}

/* The cell along d, round the grid; *leaves says whether that crosses a face that is not periodic.
 */
static size_t beside(const model *m, size_t i, int d, bool *leaves)
{
    int64_t at[3];
    place(m->c, i, at);
    size_t next = 0;
    *leaves = false;
    for (int a = 2; a >= 0; a--) {
        int64_t n = m->c->size[a];
        int64_t to = at[a] + m->e[d][a];
        *leaves = *leaves || ((to < 0 || to >= n) && m->c->faces[2 * a].kind != PERIODIC);
        next = next * (size_t)n + (size_t)((to + n) % n);
    }
    return next;
}

static void classify(model *m, size_t i)
{
    const flow_case *c = m->c;
    int64_t at[3];
    place(c, i, at);
    m->owner[i] = m->outlet[i] = FLUID;
    for (int s = 0; s < c->speck_count; s++)
        if (memcmp(c->specks[s], at, sizeof at) == 0)
            m->owner[i] = SPECK;
    if (in_ball(c, (double[3]){(double)at[0] + 0.5, (double)at[1] + 0.5, (double)at[2] + 0.5}))
        m->owner[i] = BALL;
    wki_flow_face_kind strongest = MOVING_WALL;
    for (int face = 0; face < FACES; face++) {
        if (at[face / 2] != (face % 2 ? c->size[face / 2] - 1 : 0))
            continue;
        if (c->faces[face].kind >= strongest) {
            strongest = c->faces[face].kind;
            m->owner[i] = face;
        }
        if (c->faces[face].kind == OUTLET && m->outlet[i] != FLUID && m->owner[i] == FLUID)
            m->owner[i] = face;
        if (c->faces[face].kind == OUTLET)
            m->outlet[i] = face;
    }
}

static double inertia_of(const flow_case *c, double rho)
{
    return c->incompressible ? c->density : rho;
}

static double feq(const model *m, int d, double rho, const double u[3])
{
    double eu = dot(m->e[d], u);
    return m->w[d] * (rho + inertia_of(m->c, rho) * (3 * eu + 4.5 * eu * eu - 1.5 * square(u)));
}

static double moments(const model *m, const cell f, double u[3])
{
    double rho = 0;
    for (int d = 0; d < CUBE; d++)
        rho += f[d];
    for (int a = 0; a < 3; a++) {
        u[a] = m->c->density * m->c->acceleration[a] / 2;
        for (int d = 0; d < CUBE; d++)
            u[a] += m->e[d][a] * f[d];
        u[a] /= inertia_of(m->c, rho);
    }
    return rho;
}

/* Where the ball's surface cuts the link that reaches a cell along d, if it does. */
static double ball_distance(const model *m, size_t solid, int d)
{
    int64_t at[3];
    place(m->c, solid, at);
    double from[3];
    double point[3];
    for (int a = 0; a < 3; a++) {
        point[a] = (double)at[a] + 0.5 - m->e[d][a];
        from[a] = point[a] - m->c->centre[a];
    }
    if (m->owner[solid] != BALL || in_ball(m->c, point))
        return 0.5;
    double length = abs(m->e[d][0]) + abs(m->e[d][1]) + abs(m->e[d][2]);
    double b = dot(m->e[d], from);
    return (-b - sqrt(b * b - length * (square(from) - m->c->radius * m->c->radius))) / length;
}

static void velocity_of(const flow_case *c, int owner, const double point[3], double v[3])
{
    v[0] = owner == BALL ? -c->spin * (point[1] - c->centre[1]) : 0;
    v[1] = owner == BALL ? c->spin * (point[0] - c->centre[0]) : 0;
    v[2] = 0;
    if (owner >= FACES)
        return;
    memcpy(v, c->faces[owner].velocity, 3 * sizeof *v);
    for (int a = 0; a < 3; a++) {
        double half = (c->size[a] - 2) / 2.0;
        double off = (point[a] - 1 - half) / half;
        if (c->faces[owner].profile == WK_FLOW_PARABOLIC && a != owner / 2 &&
            c->faces[2 * a].kind > OUTLET && c->faces[2 * a + 1].kind > OUTLET)
            for (int b = 0; b < 3; b++)
                v[b] *= 1 - off * off;
    }
}

/* The wall's distance along d, or 0 for none; *push is what it adds to the returning population. */
static double wall_along(const model *m, size_t i, int d, double *push)
{
    bool leaves = false;
    size_t solid = beside(m, i, d, &leaves);
    if (m->w[d] == 0 || leaves || m->owner[solid] == FLUID)
        return 0;
    double q = ball_distance(m, solid, d);
    size_t behind = beside(m, i, CUBE - 1 - d, &leaves);
    if (q < 0.5 && (leaves || m->owner[behind] != FLUID))
        q = 0.5;
    int64_t at[3];
    place(m->c, solid, at);
    double point[3];
    double v[3];
    for (int a = 0; a < 3; a++)
        point[a] = (double)at[a] + 0.5 - (1 - q) * m->e[d][a];
    velocity_of(m->c, m->owner[solid], point, v);
    double t = fmin(1, m->step / fmax(m->c->ramp, 1));
    *push = -6 * m->w[d] * m->c->density * dot(m->e[d], v) * pow(t, 3) * (10 - 15 * t + 6 * t * t);
    return q;
}

static void stress_of(const model *m, const cell off, double pi[3][3])
{
    for (int a = 0; a < 3; a++)
        for (int b = 0; b < 3; b++) {
            pi[a][b] = 0;
            for (int d = 0; d < CUBE; d++)
                pi[a][b] += m->e[d][a] * m->e[d][b] * off[d];
        }
}

static void regularise_outlet(const model *m, int face, cell f)
{
    int axis = face / 2;
    int out = face % 2 ? 1 : -1;
    double rho = m->c->faces[face].density;
    double u[3] = {0, 0, 0};
    u[axis] = -out * rho;
    for (int d = 0; d < CUBE; d++)
        u[axis] += out * (1 + m->e[d][axis] * out) * f[d];
    u[axis] /= inertia_of(m->c, rho);
    cell off;
    for (int d = 0; d < CUBE; d++) {
        int known = m->e[d][axis] == -out ? CUBE - 1 - d : d;
        off[d] = f[known] - feq(m, known, rho, u);
    }
    double pi[3][3];
    stress_of(m, off, pi);
    double share = 1 - 0.2 * fmin(1, fmax(0, (m->c->omega - 1.8) / 0.15));
    for (int d = 0; d < CUBE; d++) {
        f[d] = feq(m, d, rho, u);
        for (int a = 0; a < 3; a++)
            f[d] += a == axis ? 0 : 9 * m->w[d] * m->e[d][a] * m->e[d][axis] * share * pi[a][axis];
    }
}

static void arrive(const model *m, size_t i, cell f)
{
    for (int d = 0; d < CUBE; d++) {
        double push = 0;
        double q = wall_along(m, i, d, &push);
        double *back = &f[CUBE - 1 - d];
        if (q >= 0.5)
            *back += push / (2 * q);
        else if (q > 0)
            *back = 2 * q * *back + (1 - 2 * q) * f[d] + push;
    }
    if (m->outlet[i] != FLUID)
        regularise_outlet(m, m->outlet[i], f);
}

static void collide(const model *m, cell f)
{
    const flow_case *c = m->c;
    double u[3];
    double rho = moments(m, f, u);
    cell off;
    cell source;
    for (int d = 0; d < CUBE; d++) {
        off[d] = f[d] - feq(m, d, rho, u);
        source[d] = 0;
        for (int a = 0; a < 3; a++)
            source[d] += m->w[d] * (3 * (m->e[d][a] - u[a]) + 9 * dot(m->e[d], u) * m->e[d][a]) *
                         c->density * c->acceleration[a];
    }
    double pi[3][3];
    stress_of(m, off, pi);
    double norm = sqrt(2 * (square(pi[0]) + square(pi[1]) + square(pi[2])));
    double tau = 1 / c->omega;
    tau = (tau + sqrt(tau * tau + 18 * pow(c->smagorinsky, 2) * norm / inertia_of(c, rho))) / 2;
    double odd_tau = c->magic > 0 ? 0.5 + c->magic / (tau - 0.5) : tau;
    for (int d = 0; d < CUBE; d++) {
        int b = CUBE - 1 - d;
        f[d] += (-(off[d] + off[b]) / tau + (1 - 0.5 / tau) * (source[d] + source[b])) / 2;
        f[d] += (-(off[d] - off[b]) / odd_tau + (1 - 0.5 / odd_tau) * (source[d] - source[b])) / 2;
    }
}

static void update(const model *m, size_t i, cell f)
{
    const flow_case *c = m->c;
    if (m->owner[i] == FLUID)
        collide(m, f);
    cell before;
    memcpy(before, f, sizeof before);
    for (int d = 0; d < CUBE; d++) {
        double push = 0;
        double q = m->owner[i] == FLUID ? wall_along(m, i, d, &push) : 0;
        if (m->owner[i] != FLUID)
            f[d] = before[CUBE - 1 - d];
        else if (q > 0.5)
            f[d] = (before[d] + (2 * q - 1) * before[CUBE - 1 - d]) / (2 * q);
    }
    int64_t at[3];
    place(c, i, at);
    double a = c->density * c->accel / 9;
    if (m->owner[i] == FLUID && c->driven_axis >= 0 && at[c->driven_axis] == c->driven_index &&
        f[12] > a && f[9] > a / 4 && f[15] > a / 4)
        for (int d = 9; d < 18; d++)
            f[d] += m->e[d][0] * (m->e[d][1] ? a / 4 : a);
}

/* Brings the boundaries to bear on what has streamed in, and gives the average. */
static double observe(const model *m, cell *f, double *state)
{
    const flow_case *c = m->c;
    double sum = 0;
    double count = 0;
    for (size_t i = 0; i < cells_of(c); i++) {
        double *own = state + 5 * i;
        memcpy(own, (double[5]){c->density, 0, 0, 0, m->owner[i] != FLUID}, 5 * sizeof *own);
        if (m->owner[i] != FLUID)
            continue;
        arrive(m, i, f[i]);
        own[0] = moments(m, f[i], own + 1);
        if (c->average == WK_FLOW_MEAN_SPEED || i % (size_t)c->size[0] == (size_t)c->column) {
            sum += c->average == WK_FLOW_MEAN_SPEED ? sqrt(square(own + 1)) : own[1];
            count++;
        }
    }
    return count > 0 ? sum / count : 0;
}

static void begin(model *m, cell *f)
{
    const flow_case *c = m->c;
    const double by_length[2][4] = {{4.0 / 9, 1.0 / 9, 1.0 / 36}, {1.0 / 3, 1.0 / 18, 1.0 / 36}};
    for (int d = 0; d < CUBE; d++) {
        int *e = m->e[d];
        memcpy(e, (int[3]){d % 3 - 1, d / 3 % 3 - 1, d / 9 - 1}, sizeof m->e[d]);
        m->w[d] =
            c->dims == 2 && e[2] ? 0 : by_length[c->dims - 2][abs(e[0]) + abs(e[1]) + abs(e[2])];
    }
    for (size_t i = 0; i < cells_of(c); i++) {
        classify(m, i);
        int64_t at[3];
        double state[4];
        place(c, i, at);
        first_state(c, at, state);
        for (int a = 0; a < 3; a++)
            state[1 + a] -= c->density * c->acceleration[a] / 2 / inertia_of(c, state[0]);
        for (int d = 0; d < CUBE; d++)
            f[i][d] = feq(m, d, state[0], state + 1);
    }
}

double *reference_flow(const flow_case *c, int steps, double *averages)
{
    size_t count = cells_of(c);
    model m = {.c = c, .owner = must_alloc(2 * count * sizeof(int))};
    m.outlet = m.owner + count;
    cell *f = must_alloc(count * sizeof *f);
    cell *streamed = must_alloc(count * sizeof *f);
    double *state = must_alloc(5 * count * sizeof *state);
    begin(&m, f);
    observe(&m, f, state);
    while (m.step < steps) {
        for (size_t i = 0; i < count; i++) {
            update(&m, i, f[i]);
            bool leaves = false;
            for (int d = 0; d < CUBE; d++)
                streamed[beside(&m, i, d, &leaves)][d] = f[i][d];
        }
        memcpy(f, streamed, count * sizeof *f);
        m.step++;
        averages[m.step - 1] = observe(&m, f, state);
    }
    free(f);
    free(streamed);
    free(m.owner);
    return state;
}
