/* The keys of the sorts that real programs make, drawn on the GPU. */
#ifndef BENCH_SORT_JOBS_CUH
#define BENCH_SORT_JOBS_CUH

#include "core/portable.h"
#include "warpkit.h"

enum job_kind {
    SPLATS,
    PARTICLES,
    MORTON,
    SPARSE,
    TOKENS,
    USERS,
    SCORES,
    UNIFORM,
    EDGES,
    EVENTS,
    HASH_GRID,
    DEPTHS,
    FINE_MORTON,
    INCOMES,
    KMERS,
    SALES,
    RAYS,
    PRICES,
    MATERIALS
};

struct sort_job {
    const char *name;
    job_kind kind;
    wk_type type;
    uint32_t value_bytes, bits;
    double count;
};

static const sort_job usual_jobs[] = {
    {"Gaussian splats", SPLATS, WK_U64, 4, 45, 3e6},
    {"Gaussian splats", SPLATS, WK_U64, 4, 45, 2e7},
    {"particle cells", PARTICLES, WK_U32, 4, 21, 1e6},
    {"particle cells", PARTICLES, WK_U32, 4, 21, 1.6e7},
    {"Morton codes", MORTON, WK_U32, 4, 30, 3e5},
    {"Morton codes", MORTON, WK_U32, 4, 30, 1e7},
    {"sparse matrix", SPARSE, WK_U64, 8, 44, 5e6},
    {"sparse matrix", SPARSE, WK_U64, 8, 44, 6e7},
    {"tokens by expert", TOKENS, WK_U32, 4, 8, 3e4},
    {"tokens by expert", TOKENS, WK_U32, 4, 8, 1e6},
    {"hashed user ids", USERS, WK_U64, 8, 64, 5e7},
    {"normal scores", SCORES, WK_F32, 8, 32, 1e6},
    {"normal scores", SCORES, WK_F32, 8, 32, 5e7},
    {"uniform", UNIFORM, WK_U32, 4, 32, 1e8},
};

static const sort_job further_jobs[] = {
    {"graph edges", EDGES, WK_U64, 4, 52, 3e7},
    {"late events", EVENTS, WK_U64, 8, 64, 1e7},
    {"hash grid", HASH_GRID, WK_U32, 4, 24, 4e6},
    {"quantised depths", DEPTHS, WK_U32, 4, 16, 1e7},
    {"fine Morton codes", FINE_MORTON, WK_U64, 4, 63, 2e7},
    {"incomes", INCOMES, WK_F64, 4, 64, 1e7},
    {"k-mers", KMERS, WK_U64, 4, 42, 5e7},
    {"sales by day and shop", SALES, WK_U32, 8, 26, 2e7},
    {"rays", RAYS, WK_U32, 4, 27, 2e6},
    {"prices, half of them 0", PRICES, WK_F32, 4, 32, 1e7},
    {"materials", MATERIALS, WK_U32, 4, 12, 2e5},
    {"materials", MATERIALS, WK_U32, 4, 6, 3e7},
};

/* A stream of random numbers of one item's own. */
struct dice {
    uint64_t state;

    __device__ uint64_t bits()
    {
        return state = wki_random(state);
    }

    __device__ double unit()
    {
        return ((double)(bits() >> 11) + 0.5) * 0x1p-53;
    }

    __device__ double normal()
    {
        return normcdfinv(unit());
    }

    /* Zipf's law with exponent 1, from 0. */
    __device__ uint64_t zipf(double values)
    {
        return (uint64_t)pow(values + 1, unit()) - 1;
    }

    /* A normal deviate that is drawn again until it lies between 0 and 1. */
    __device__ double around(double centre, double deviation)
    {
        double x = -1;
        while (x < 0 || x >= 1)
            x = centre + deviation * normal();
        return x;
    }
};

/* A point of one of 64 normal clusters of different widths. */
static __device__ uint64_t morton_code(dice &d, int axis_bits)
{
    dice cluster = {d.bits() % 64};
    double deviation = 0.002 * pow(25, cluster.unit());
    uint64_t code = 0;
    for (int axis = 0; axis < 3; axis++) {
        auto cell = (uint64_t)ldexp(d.around(cluster.unit(), deviation), axis_bits);
        for (int bit = 0; bit < axis_bits; bit++)
            code |= (cell >> bit & 1) << (3 * bit + axis);
    }
    return code;
}

/* Particles were in the order of a grid of 128^3 cells, and a tenth have moved to a neighbour. */
static __device__ uint64_t particle_cell(dice &d, size_t index, size_t count)
{
    uint64_t cell = ((uint64_t)index << 21) / count;
    uint64_t step = d.bits() % 10 ? 0 : 1ULL << 7 * (d.bits() % 3);
    return (d.bits() % 2 ? cell + step : cell - step) % (1 << 21);
}

static __device__ uint64_t job_key(const sort_job &job, size_t index)
{
    dice d = {wki_random(index) + job.kind};
    switch (job.kind) {
    case SPLATS: { /* 120 by 68 tiles */
        auto tile =
            (uint64_t)(68 * d.around(0.5, 0.18)) * 120 + (uint64_t)(120 * d.around(0.5, 0.18));
        return tile << 32 | __float_as_uint((float)exp(1 + d.normal()));
    }
    case PARTICLES:
        return particle_cell(d, index, (size_t)job.count);
    case MORTON:
    case FINE_MORTON:
        return morton_code(d, (int)job.bits / 3);
    case SPARSE:
        return (uint64_t)ldexp(pow(d.unit(), 3), 22) << 22 | d.bits() >> 42;
    case TOKENS:
        return d.zipf(256) * 77 % 256;
    case USERS:
        return wki_random(d.zipf(1e7));
    case SCORES:
        return __float_as_uint((float)d.normal());
    case EDGES:
        return wki_random(d.zipf(1 << 20)) >> 44 << 32 | wki_random(d.zipf(1 << 20)) >> 44;
    case EVENTS:
        return 1700000000000000000 + 1000 * index - (uint64_t)(1e5 * exp(2 * d.normal()));
    case DEPTHS:
        return (uint64_t)(65536 * d.around(0.3, 0.2));
    case INCOMES:
        return (uint64_t)__double_as_longlong(exp(10 + d.normal()));
    case KMERS: /* each read about thirty times, and one read in five wrongly */
        return wki_random(d.bits() % 5 ? d.bits() % (uint64_t)(job.count / 30) : d.bits()) >> 22;
    case SALES:
        return d.bits() % 730 << 16 | d.zipf(300);
    case RAYS:
        return d.bits() >> 61 << 24 | morton_code(d, 8);
    case PRICES:
        return d.bits() % 2 ? 0 : __float_as_uint((float)(ceil(exp(3 + d.normal())) - 0.01));
    case MATERIALS:
        return d.zipf(1 << job.bits);
    default:
        return d.bits() >> (64 - job.bits);
    }
}

#endif
