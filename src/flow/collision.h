/* The collision, for every back end: two relaxation times (Ginzburg, 2008), of which BGK is the
 * case of equal rates, with Guo's body force and Smagorinsky's eddy viscosity.
 *
 * Whoever includes this defines real, float or double; lanes, one real or a vector of them;
 * LANES_INLINE; and on lanes: splat(real), fused(a, b, c), reciprocal and root, each correctly
 * rounded. Nothing else may be contracted into a multiply-add. Then all get the same bits. */
#ifndef WKI_FLOW_COLLISION_H
#define WKI_FLOW_COLLISION_H

#include "flow/lattice.h"

#include <math.h>

typedef WKI_GLOBAL struct {
    real omega, odd_omega;
    real keep_rest, keep_even, keep_odd;          /* of a population, a pair's sum and difference */
    real even_gain[3], bend_gain[3], odd_gain[3]; /* of the equilibrium's terms, by shell */
    real compressibility;                         /* 1 or 0 */
    real tau, eddy, magic;
    bool forced, turbulent;

    real drive, ramp_per_step;
    real outlet_excess[FACES], outlet_per_density[FACES], outlet_shear;
    real stream[FACES][3], impedance[FACES], forgetting[FACES];
    unsigned free_faces;
    real slip_share;
    real fixed_scale;
} flow_constants;

/* What changes from step to step. */
typedef WKI_GLOBAL struct {
    real strength; /* the share of their speed that walls have */
    real factors[FACES];
    real force[3];
    uint32_t step_hash;
    uint32_t age; /* the step, up to 2: by then, all that comes from a solid cell was sent there */
} flow_instant;

#ifndef WKI_OPENCL_C
/* To a multiple of real's epsilon, among which sums below 1 are exact. */
static inline double on_common_steps(double value)
{
    double steps = sizeof(real) == sizeof(float) ? 0x1p24 : 0x1p53;
    return nearbyint(value * steps) / steps;
}

static inline flow_constants make_constants(int dims, const wki_flow_physics *physics)
{
    double omega = physics->omega;
    double odd_omega = physics->magic > 0 ? 1 / (0.5 + physics->magic / (1 / omega - 0.5)) : omega;
    flow_constants k;
    k.omega = (real)omega;
    k.keep_even = (real)((1 - omega) / 2);
    k.odd_omega = (real)odd_omega;
    k.keep_rest = 2 * k.keep_even;
    for (int shell = 0; shell < 3; shell++) {
        k.even_gain[shell] = (real)(omega * shell_weight(dims, shell));
        k.bend_gain[shell] = (real)(4.5 * omega * shell_weight(dims, shell));
    }

    /* Rounded so that together they conserve momentum exactly. An error of 1e-7 a step would rival
     * the friction of a channel 1000 cells wide. */
    double keep_odd = on_common_steps((1 - odd_omega) / 2);
    double diagonal = on_common_steps(odd_omega / 12);
    k.keep_odd = (real)keep_odd;
    k.odd_gain[0] = 0;
    k.odd_gain[1] = (real)(0.5 - keep_odd - (dims == 2 ? 2 : 4) * diagonal);
    k.odd_gain[2] = (real)diagonal;

    k.compressibility = physics->incompressible ? 0 : 1;
    k.forced = false;
    for (int a = 0; a < 3; a++)
        k.forced = k.forced || (real)physics->acceleration[a] != 0;
    k.tau = (real)(1 / omega);
    k.eddy = (real)(18 * sqrt(2.0) * physics->smagorinsky * physics->smagorinsky);
    k.magic = (real)physics->magic;
    k.turbulent = physics->smagorinsky > 0;
    k.drive = (real)physics->drive;
    k.ramp_per_step = (real)(1 / (double)wki_max(physics->ramp_steps, 1));
    for (int face = 0; face < FACES; face++) {
        k.outlet_excess[face] = (real)physics->outlet_excess[face];
        k.outlet_per_density[face] = 1 / (1 + k.outlet_excess[face] * k.compressibility);
        for (int a = 0; a < 3; a++)
            k.stream[face][a] = (real)physics->stream[face][a];
        k.impedance[face] = (real)(physics->absorption[face] > 0 ? sqrt(3.0) : 0);
        k.forgetting[face] = (real)(2 / fmax(physics->absorption[face], 2));
    }
    k.free_faces = physics->free_faces;
    /* With all of its shear an outlet is unstable below a viscosity of 0.002. So from omega 1.8 to
     * 1.95, where the shear matters ever less, it lets go of a fifth. */
    k.outlet_shear = (real)(1 - 0.2 * fmin(1, fmax(0, (omega - 1.8) / 0.15)));
    /* A diagonal's weight over that of a direction along an axis. That too needs some viscosity,
     * and is let go from omega 1.94 to 1.97. */
    k.slip_share = (real)(shell_weight(dims, 2) / shell_weight(dims, 1) *
                          fmin(1, fmax(0, (1.97 - omega) / 0.03)));
    k.fixed_scale = (real)physics->fixed_scale;
    return k;
}

static inline flow_instant make_instant(const flow_constants *k, const double acceleration[3],
                                        const wki_flow_time *time)
{
    flow_instant now;
    real t = (real)wki_min(time->step, INT32_MAX) * k->ramp_per_step;
    now.strength = t >= 1 ? 1 : t * t * t * (10 + t * (6 * t - 15));
    for (int face = 0; face < FACES; face++)
        now.factors[face] = (real)time->factors[face];
    for (int a = 0; a < 3; a++)
        now.force[a] = (real)(acceleration[a] * time->factors[FACES + a]);
    now.step_hash = (uint32_t)wki_random(time->step);
    now.age = (uint32_t)wki_min(time->step, 2);
    return now;
}
#endif

typedef struct {
    lanes excess;      /* density - 1 */
    lanes momentum[3]; /* with half a step's force */
    lanes momentum_squared;
    lanes per_density; /* velocity over momentum */
} flow_moments;

/* c(q) . v, for an odd q. */
LANES_INLINE lanes along(int q, const lanes v[3])
{
    int first = first_axis(q);
    int last = last_axis(q);
    if (first == last)
        return v[first];
    return lattice_c(q, last) > 0 ? v[first] + v[last] : v[first] - v[last];
}

LANES_INLINE lanes inner_product(int dims, const lanes a[3], const lanes b[3])
{
    lanes sum = fused(a[1], b[1], a[0] * b[0]);
    return dims == 2 ? sum : fused(a[2], b[2], sum);
}

LANES_INLINE flow_moments moments_of(int dims, const flow_constants *k, const flow_instant *now,
                                     bool forced, const lanes *f)
{
    flow_moments m;
    m.excess = f[0];
    m.momentum[0] = m.momentum[1] = m.momentum[2] = splat(0);
    FLOW_UNROLL
    for (int q = 1; q < direction_count(dims); q += 2) {
        m.excess += f[q] + f[q + 1];
        lanes odd = f[q] - f[q + 1];
        FLOW_UNROLL
        for (int a = 0; a < dims; a++) {
            if (lattice_c(q, a) != 0 && shell_of(q) == 1) /* an axis comes before its diagonals */
                m.momentum[a] = odd;
            else if (lattice_c(q, a) != 0)
                m.momentum[a] = lattice_c(q, a) > 0 ? m.momentum[a] + odd : m.momentum[a] - odd;
        }
    }
    FLOW_UNROLL
    for (int a = 0; a < dims; a++)
        if (forced)
            m.momentum[a] += splat(now->force[a] / 2);
    m.momentum_squared = inner_product(dims, m.momentum, m.momentum);
    m.per_density = reciprocal(fused(m.excess, splat(k->compressibility), splat(1)));
    return m;
}

/* Too small to show in a fixed-point sum, it keeps root's argument a normal number. */
#define ROOT_FLOOR ((real)0x1p-100)

LANES_INLINE lanes speed_of(const flow_moments *m)
{
    return root(m->momentum_squared + splat(ROOT_FLOOR)) * m->per_density;
}

/* Component (a, b) of the momentum flux, less that of the equilibrium. */
LANES_INLINE lanes flux_off_equilibrium(int dims, const flow_moments *m, const lanes *f, int a,
                                        int b)
{
    lanes flux = -m->momentum[a] * m->momentum[b] * m->per_density;
    if (a == b)
        flux = fused(m->excess, splat((real)-1 / 3), flux);
    FLOW_UNROLL
    for (int q = 1; q < direction_count(dims); q += 2) {
        int sign = lattice_c(q, a) * lattice_c(q, b);
        if (sign != 0)
            flux = sign > 0 ? flux + (f[q] + f[q + 1]) : flux - (f[q] + f[q + 1]);
    }
    return flux;
}

/* The relaxation time with the eddy viscosity, in closed form (Hou et al., 1994). */
LANES_INLINE lanes turbulent_tau(int dims, const flow_constants *k, const flow_moments *m,
                                 const lanes *f)
{
    lanes squares = splat(ROOT_FLOOR);
    FLOW_UNROLL
    for (int a = 0; a < dims; a++) {
        FLOW_UNROLL
        for (int b = a; b < dims; b++) {
            lanes flux = flux_off_equilibrium(dims, m, f, a, b);
            squares = fused(a == b ? flux : flux + flux, flux, squares);
        }
    }
    lanes strain = root(squares) * m->per_density;
    return (splat(k->tau) + root(fused(strain, splat(k->eddy), splat(k->tau * k->tau)))) / 2;
}

typedef struct {
    lanes omega, odd_omega, keep_rest, keep_even, keep_odd, even_gain[3], bend_gain[3], odd_gain[3];
} flow_rates;

LANES_INLINE flow_rates rates_of(int dims, const flow_constants *k, bool turbulent,
                                 const flow_moments *m, const lanes *f)
{
    flow_rates r;
    r.omega = splat(k->omega);
    r.odd_omega = splat(k->odd_omega);
    if (turbulent) {
        lanes tau = turbulent_tau(dims, k, m, f);
        lanes viscous = tau - splat((real)0.5);
        r.omega = reciprocal(tau);
        r.odd_omega = k->magic > 0 ? viscous * reciprocal(viscous / 2 + splat(k->magic)) : r.omega;
    }
    r.keep_rest = turbulent ? 1 - r.omega : splat(k->keep_rest);
    r.keep_even = turbulent ? r.keep_rest / 2 : splat(k->keep_even);
    r.keep_odd = turbulent ? (1 - r.odd_omega) / 2 : splat(k->keep_odd);
    FLOW_UNROLL
    for (int shell = 0; shell < 3; shell++) {
        double w = shell_weight(dims, shell);
        r.even_gain[shell] = turbulent ? r.omega * (real)w : splat(k->even_gain[shell]);
        r.bend_gain[shell] = turbulent ? r.omega * (real)(4.5 * w) : splat(k->bend_gain[shell]);
        r.odd_gain[shell] = turbulent ? r.odd_omega * (real)(3 * w) : splat(k->odd_gain[shell]);
    }
    return r;
}

LANES_INLINE void add_force(int dims, const flow_instant *now, const flow_moments *m,
                            const flow_rates *r, lanes *g)
{
    lanes force[3] = {splat(now->force[0]), splat(now->force[1]), splat(now->force[2])};
    lanes even_share = (splat(1) - r->omega / 2) * m->per_density;
    lanes odd_share = splat(1) - r->odd_omega / 2;
    lanes work = inner_product(dims, m->momentum, force);
    g[0] = fused(even_share * work, splat((real)(-3 * weight_of(dims, 0))), g[0]);
    FLOW_UNROLL
    for (int q = 1; q < direction_count(dims); q += 2) {
        lanes pull = along(q, force);
        lanes even = even_share * fused(along(q, m->momentum) * 3, pull, -work);
        lanes weight = splat((real)(3 * weight_of(dims, q)));
        g[q] = fused(fused(odd_share, pull, even), weight, g[q]);
        g[q + 1] = fused(fused(-odd_share, pull, even), weight, g[q + 1]);
    }
}

FLOW_INLINE bool has_extras(const flow_constants *k)
{
    return k->forced || k->turbulent;
}

/* Collides f into g, which may be f. extras is has_extras(k), given as a constant so that the
 * plain collision is compiled without them. */
LANES_INLINE flow_moments relax(int dims, const flow_constants *k, const flow_instant *now,
                                bool extras, const lanes *f, lanes *g)
{
    flow_moments m = moments_of(dims, k, now, extras && k->forced, f);
    flow_rates r = rates_of(dims, k, extras && k->turbulent, &m, f);

    /* The even part of the equilibrium is weight * (isotropic + 4.5 per_density (c . j)^2). */
    lanes isotropic = fused(m.momentum_squared * m.per_density, splat((real)-1.5), m.excess);
    g[0] = fused(f[0], r.keep_rest, isotropic * r.even_gain[0]);
    FLOW_UNROLL
    for (int q = 1; q < direction_count(dims); q += 2) {
        int shell = shell_of(q);
        lanes j = along(q, m.momentum);
        lanes bend = r.bend_gain[shell] * m.per_density;
        lanes target = fused(j * bend, j, isotropic * r.even_gain[shell]);
        lanes even = fused(f[q] + f[q + 1], r.keep_even, target);
        lanes odd = fused(f[q] - f[q + 1], r.keep_odd, j * r.odd_gain[shell]);
        g[q] = even + odd;
        g[q + 1] = even - odd;
    }
    if (extras && k->forced)
        add_force(dims, now, &m, &r, g);
    return m;
}

#endif
