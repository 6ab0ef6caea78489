/* What special cells do before and after the collision, for every back end. Include it after
 * collision.h; it works on one cell's populations, as reals.
 *
 * A solid cell turns all its populations round, so one that meets a wall is back two steps later.
 * In a steady flow that equals bounce-back at the link's middle; otherwise it differs by the change
 * of one step, which is of second order. Moving and curved walls are corrections that the fluid
 * cell makes as the population leaves and returns (Ladd, 1994; Bouzidi et al., 2001). */
#ifndef WKI_FLOW_BOUNDARY_H
#define WKI_FLOW_BOUNDARY_H

#include "flow/collision.h"

#include <string.h>

FLOW_INLINE void bounce_back(int dims, real *f)
{
    FLOW_UNROLL
    for (int q = 1; q < direction_count(dims); q += 2) {
        real other = f[q + 1];
        f[q + 1] = f[q];
        f[q] = other;
    }
}

FLOW_INLINE WKI_GLOBAL const wki_flow_link *links_of(int dims, const wki_flow_grid *grid,
                                                     size_t cell)
{
    return grid->links + (size_t)grid->link_rows[cell] * (size_t)direction_count(dims);
}

#ifdef WKI_OPENCL_C
#define faces_of(links) (*(global const wki_flow_cell_faces *)(links))
#else
FLOW_INLINE wki_flow_cell_faces faces_of(WKI_GLOBAL const wki_flow_link *links)
{
    wki_flow_cell_faces faces;
    memcpy(&faces, __builtin_assume_aligned(links, sizeof faces), sizeof faces);
    return faces;
}
#endif

FLOW_INLINE real push_of(WKI_GLOBAL const wki_flow_link *link)
{
    return sizeof(real) == sizeof(float) ? link->push[0] : (real)link->push[0] + link->push[1];
}

FLOW_INLINE void correct_arrivals(int dims, bool rich, WKI_GLOBAL const wki_flow_link *links,
                                  const flow_instant *now, real *f)
{
    wki_flow_cell_faces faces = {0, 0, 0, 0, 0};
    if (rich)
        faces = faces_of(links);
    real varied = now->strength * now->factors[faces.varied_face];
    FLOW_UNROLL
    for (int q = 1; q < direction_count(dims); q += 2) {
        real gap = f[q + 1] - f[q];
        f[q] += links[q].arriving * gap +
                push_of(&links[q]) * (faces.varied >> q & 1 ? varied : now->strength);
        f[q + 1] += push_of(&links[q + 1]) * (faces.varied >> q & 2 ? varied : now->strength) -
                    links[q + 1].arriving * gap;
    }
}

/* Makes what a slip face has turned round a specular reflection, by reversing its motion along the
 * face again. The four diagonals of a plane follow each other as ++, --, +-, -+. Where two slip
 * faces meet, those of their common plane stay turned round. */
FLOW_INLINE void reflect(int dims, unsigned slip, real *f)
{
    FLOW_UNROLL
    for (int q = 5; q < direction_count(dims); q += q == 5 ? 6 : 4) {
        unsigned first = slip >> 2 * first_axis(q) & 3, last = slip >> 2 * last_axis(q) & 3;
        unsigned across_first = last ? 0 : first, across_last = first ? 0 : last;
        real up = f[q], down = f[q + 1], up_down = f[q + 2], down_up = f[q + 3];
        f[q] = across_first & 1 ? up_down : across_last & 1 ? down_up : up;
        f[q + 1] = across_first & 2 ? down_up : across_last & 2 ? up_down : down;
        f[q + 2] = across_first & 1 ? up : across_last & 2 ? down : up_down;
        f[q + 3] = across_first & 2 ? down : across_last & 1 ? up : down_up;
    }
}

/* That reflection comes back to the cell that sent it, where a true one reaches the next. So a
 * diagonal leaves less its share of the population that runs along the face the same way, and gets
 * that share back from the one that arrives. This conserves mass and momentum, and makes the face a
 * plane of symmetry to second order. */
FLOW_INLINE void carry_along(int dims, const flow_constants *k, unsigned slip, bool arriving,
                             real *f)
{
    FLOW_UNROLL
    for (int q = 5; q < direction_count(dims); q++) {
        FLOW_UNROLL
        for (int i = 0; i < 2; i++) {
            int across = i ? first_axis(q) : last_axis(q),
                along_face = i ? last_axis(q) : first_axis(q);
            int face = 2 * across + ((lattice_c(q, across) < 0) == arriving);
            real carried =
                f[(along_face == 2 ? 9 : 1 + 2 * along_face) + (lattice_c(q, along_face) < 0)];
            if (shell_of(q) == 2 && slip >> face & 1 && !(slip >> 2 * along_face & 3))
                f[q] += (arriving ? carried : -carried) * k->slip_share;
        }
    }
}

FLOW_INLINE void correct_departures(int dims, WKI_GLOBAL const wki_flow_link *links, real *f)
{
    FLOW_UNROLL
    for (int q = 1; q < direction_count(dims); q += 2) {
        real gap = f[q + 1] - f[q];
        f[q] += (real)links[q].departing * gap;
        f[q + 1] -= (real)links[q + 1].departing * gap;
    }
}

/* The populations that came from beyond the face are unknown. The others and the density give the
 * flow through it, and with that an unknown one is its opposite less the flow's share (Zou and He,
 * 1997). All are then rebuilt from the equilibrium and the stress (Latt et al., 2008). A flow at
 * right angles to the face has no stress there but the shear across it; to take the rest from the
 * populations too would make the face unstable. */
FLOW_INLINE void hold_density(int dims, const flow_constants *k, const flow_instant *now, int face,
                              real *f)
{
    unsigned leaving = directions_through(face);
    real excess = k->outlet_excess[face] * now->factors[face];
    real outflow = f[0] - excess;
    real shear[3] = {0, 0, 0}; /* by the axis that its plane lacks */
    FLOW_UNROLL
    for (int q = 1; q < direction_count(dims); q += 2) {
        real pair =
            (leaving >> (q + 1) & 1 ? f[q + 1] : f[q]) + (leaving >> q & 1 ? f[q] : f[q + 1]);
        outflow += pair;
        if (shell_of(q) == 2)
            shear[3 - first_axis(q) - last_axis(q)] +=
                lattice_c(q, last_axis(q)) > 0 ? pair : -pair;
    }

    real bend = outflow * outflow * k->outlet_per_density[face];
    real in_plane = excess - (real)1.5 * bend;
    real crossing = excess + 3 * bend;
    f[0] = (real)weight_of(dims, 0) * in_plane;
    FLOW_UNROLL
    for (int q = 1; q < direction_count(dims); q += 2) {
        real even = crossing;
        if (shell_of(q) == 2)
            even += (real)(9 * lattice_c(q, last_axis(q))) * k->outlet_shear *
                    shear[3 - first_axis(q) - last_axis(q)];
        /* Testing the bit again would keep a predicate alive, which ptxas 13.0 can lose. */
        int outward = (int)(leaving >> q & 1) - (int)(leaving >> (q + 1) & 1);
        real odd = (real)(3 * outward) * outflow;
        bool crosses = outward != 0;
        f[q] = (real)weight_of(dims, q) * (crosses ? even + odd : in_plane);
        f[q + 1] = (real)weight_of(dims, q) * (crosses ? even - odd : in_plane);
    }
}

FLOW_INLINE real squared_length(int dims, const real j[3])
{
    return j[0] * j[0] + j[1] * j[1] + (dims == 3 ? j[2] * j[2] : 0);
}

/* The equilibrium, and these shear stresses off it, by the axis that their plane lacks. */
FLOW_INLINE void rebuild(int dims, real excess, const real j[3], real per_density,
                         const real shear[3], real *f)
{
    real isotropic = excess - (real)1.5 * squared_length(dims, j) * per_density;
    f[0] = (real)weight_of(dims, 0) * isotropic;
    FLOW_UNROLL
    for (int q = 1; q < direction_count(dims); q += 2) {
        int first = first_axis(q), last = last_axis(q);
        real along_q = first == last ? j[first] : j[first] + (real)lattice_c(q, last) * j[last];
        real even = isotropic + (real)4.5 * per_density * along_q * along_q;
        if (first != last)
            even += (real)(9 * lattice_c(q, last)) * shear[3 - first - last];
        f[q] = (real)weight_of(dims, q) * (even + 3 * along_q);
        f[q + 1] = (real)weight_of(dims, q) * (even - 3 * along_q);
    }
}

/* An open face is that outlet with two additions.
 *
 * Sound leaves if the density exceeds the outlet's by the flow's excess over its running mean, over
 * the speed of sound: the relaxed characteristic condition of Rudy and Strikwerda (1980). The
 * running mean, which this gives back, travels in place of the population that leaves straight
 * through the face, and the solid layer beyond returns it. So the populations remain the whole
 * state.
 *
 * The momentum along the face is the stream's, or that of a mirror image, which has no shear. */
FLOW_INLINE real hold_open(int dims, const flow_constants *k, const flow_instant *now, int face,
                           real *f)
{
    unsigned leaving = directions_through(face);
    real outward = face % 2 ? 1 : -1, known = f[0], mean = 0;
    real mirrored[3] = {0, 0, 0},
         carried[3] = {0, 0, 0}; /* momentum along each axis, and its outflow */
    FLOW_UNROLL
    for (int q = 1; q < direction_count(dims); q += 2) {
        bool leaves = leaving >> q & 1, crosses = leaving >> q & 3;
        real twice_leaving = 2 * (leaves ? f[q] : f[q + 1]);
        known += crosses ? twice_leaving : f[q] + f[q + 1];
        if (shell_of(q) == 1 && crosses)
            mean = leaves ? f[q + 1] : f[q];
        real flux = !crosses ? 0 : leaves ? twice_leaving : -twice_leaving;
        FLOW_UNROLL
        for (int a = 0; a < dims; a++)
            if (lattice_c(q, a) != 0) {
                mirrored[a] += (real)lattice_c(q, a) * (crosses ? flux : f[q] - f[q + 1]);
                carried[a] += (real)lattice_c(q, a) * flux;
            }
    }
    known -= k->outlet_excess[face] * now->factors[face];
    mean = now->age < 2 || k->impedance[face] == 0 ? known : mean;
    /* That is 1 / (1 + sqrt(3)), which a device without doubles would work out to other bits. */
    real surplus = (known - mean) * k->impedance[face] * (real)0.36602540378443865;
    real outflow = known - surplus, per_density = k->outlet_per_density[face];
    real speed = outflow * per_density;
    real j[3] = {0, 0, 0}, stress[3] = {0, 0, 0};
    bool is_free = k->free_faces >> face & 1;
    FLOW_UNROLL
    for (int a = 0; a < dims; a++) {
        /* The mirror image also holds the momentum that an outflow carries. An inflow brings none.
         */
        j[a] = is_free ? mirrored[a] * (speed > 0 ? 1 - speed + speed * speed : 1 + 2 * speed)
                       : k->stream[face][a] * (k->ramp_per_step < 1 ? now->strength : 1);
        stress[a] =
            is_free ? 0 : (carried[a] - j[a] * ((real)1 / 3 + speed)) * outward * k->outlet_shear;
        if (a == face / 2)
            j[a] = outward * outflow, stress[a] = 0;
    }
    real shear[3] = {face < 2 ? 0 : stress[1] + stress[2],
                     face / 2 == 1 ? 0 : stress[0] + stress[2],
                     face >= 4 ? 0 : stress[0] + stress[1]};
    rebuild(dims, k->outlet_excess[face] * now->factors[face] + surplus, j, per_density, shear, f);
    return mean + (outflow - mean) * k->forgetting[face];
}

/* Where open faces meet, too little is known. The cell takes the equilibrium whose populations
 * along the axes match those that have come from the fluid. */
FLOW_INLINE void hold_open_edge(int dims, const flow_constants *k, const flow_instant *now,
                                int face, unsigned open, real *f)
{
    real excess = k->outlet_excess[face] * now->factors[face];
    real per_density = k->outlet_per_density[face], per_weight = (real)(1 / weight_of(dims, 1));
    real j[3] = {0, 0, 0};
    const real no_shear[3] = {0, 0, 0};
    for (int round = 0; round < 6; round++) {
        real isotropic = excess - (real)1.5 * squared_length(dims, j) * per_density;
        FLOW_UNROLL
        for (int a = 0; a < dims; a++) {
            int q = a == 2 ? 9 : 1 + 2 * a;
            real even = isotropic + (real)4.5 * per_density * j[a] * j[a];
            real up = f[q] * per_weight - even, down = even - f[q + 1] * per_weight;
            j[a] = (open >> 2 * a & 2   ? up
                    : open >> 2 * a & 1 ? down
                                        : (up + down) / 2) *
                   ((real)1 / 3);
        }
    }
    rebuild(dims, excess, j, per_density, no_shear, f);
}

/* What a cell at a face keeps through the collision; all 0 for the others. */
typedef struct {
    unsigned faces; /* a bit for each slip face, and MEMORY_UNIT times 1 + an absorbing one */
    real mean;      /* of the flow through that */
} flow_memory;
enum { MEMORY_UNIT = 1 << FACES };

/* For a fluid cell. Without rich, a constant, no face may be a slip or an open one or have a
 * velocity that varies; their code would take registers from a GPU's other cells. */
FLOW_INLINE flow_memory before_collision(int dims, bool rich, const flow_constants *k,
                                         const flow_instant *now, const wki_flow_grid *grid,
                                         unsigned kind, size_t cell, real *f)
{
    flow_memory memory = {0, 0};
    unsigned outlet = kind / CELL_OUTLET_UNIT, open = 0;
    if (kind & CELL_ARRIVALS || (rich && kind >= CELL_AT_FACE)) {
        WKI_GLOBAL const wki_flow_link *links = links_of(dims, grid, cell);
        if (rich && kind >= CELL_AT_FACE) {
            wki_flow_cell_faces faces = faces_of(links);
            if (faces.slip && now->age > 0)
                reflect(dims, faces.slip, f);
            outlet = faces.outlet;
            open = faces.open;
            memory.faces = faces.slip;
        }
        if (kind & CELL_ARRIVALS)
            correct_arrivals(dims, rich, links, now, f);
        if (memory.faces && now->age > 1)
            carry_along(dims, k, memory.faces, true, f);
    }
    if (outlet) {
        hold_density(dims, k, now, (int)outlet - 1, f);
    } else if (open) {
        int face = open & 3 ? !(open & 1) : open & 12 ? 2 + !(open & 4) : 4 + !(open & 16);
        if (open & (open - 1)) {
            hold_open_edge(dims, k, now, face, open, f);
        } else {
            memory.mean = hold_open(dims, k, now, face, f);
            memory.faces |= k->impedance[face] > 0 ? (unsigned)(1 + face) * MEMORY_UNIT : 0;
        }
    }
    return memory;
}

/* After the collision and the departures' corrections. */
FLOW_INLINE void leave_faces(int dims, const flow_constants *k, flow_memory memory, real *f)
{
    if (memory.faces % MEMORY_UNIT)
        carry_along(dims, k, memory.faces, false, f);
    FLOW_UNROLL
    for (int face = 0; face < 2 * dims; face++) {
        int q = (face < 4 ? 2 + face / 2 * 2 : 10) - face % 2;
        f[q] = memory.faces / MEMORY_UNIT == 1U + (unsigned)face ? memory.mean : f[q];
    }
}

/* The classic drive. Give it populations rounded as they are stored, as a kernel of its own would
 * find them. */
FLOW_INLINE void redistribute(const flow_constants *k, real *f)
{
    enum { EAST = 1, WEST, NORTH_EAST = 5, SOUTH_WEST, SOUTH_EAST, NORTH_WEST };
    real straight = k->drive * ((real)1 / 9);
    real diagonal = straight / 4;
    real least_diagonal = diagonal - (real)1 / 36;
    if (f[WEST] > straight - (real)1 / 9 && f[NORTH_WEST] > least_diagonal &&
        f[SOUTH_WEST] > least_diagonal) {
        f[EAST] += straight;
        f[WEST] -= straight;
        f[NORTH_EAST] += diagonal;
        f[SOUTH_EAST] += diagonal;
        f[NORTH_WEST] -= diagonal;
        f[SOUTH_WEST] -= diagonal;
    }
}

#endif
