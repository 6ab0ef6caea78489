/* From a case's description to each cell's kind and links. */
#include "flow/solver.h"

#include "core/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

bool wki_flow_neighbour(const wk_flow *flow, const int at[3], int q, size_t *cell)
{
    const wki_flow_grid *grid = &flow->geometry;
    int next[3];
    for (int a = 0; a < 3; a++) {
        int c = lattice_c(q, a);
        if (c != 0 && flow->faces[2 * a].kind != PERIODIC &&
            (size_t)(wki_flow_global(flow, a, at[a]) + c) >= flow->info.size[a])
            return false;
        next[a] = wrap_once(at[a] + c, grid->size[a]);
    }
    *cell = cell_number(grid, next[0], next[1], next[2]);
    return true;
}

/* ---- Layers ---- */

/* Gives a cell's new kind. */
typedef uint8_t painter(const wk_flow *flow, uint8_t kind, int argument);

static void paint_layer(wk_flow *flow, int axis, size_t index, painter *paint, int argument)
{
    const wki_flow_grid *grid = &flow->geometry;
    int across = axis == 0 ? 1 : 0;
    int outer = axis == 2 ? 1 : 2;
    int at[3];
    for (int64_t copy = wki_flow_first_copy(flow, axis, (int64_t)index); copy < grid->size[axis];
         copy += (int64_t)flow->info.size[axis]) {
        at[axis] = (int)copy;
        for (at[outer] = 0; at[outer] < grid->size[outer]; at[outer]++)
            for (at[across] = 0; at[across] < grid->size[across]; at[across]++) {
                uint8_t *kind = flow->kinds + cell_number(grid, at[0], at[1], at[2]);
                *kind = paint(flow, *kind, argument);
            }
    }
}

/* A vessel that touches a wall at rest keeps its surface there, and the forces on it. */
static uint8_t paint_solid(const wk_flow *flow, uint8_t kind, int face)
{
    bool vessel = kind & CELL_SOLID && kind >> 1 >= FACES && flow->encloses[(kind >> 1) - FACES];
    return (uint8_t)(vessel && flow->faces[face].kind == WALL ? kind : face << 1 | CELL_SOLID);
}

static uint8_t paint_fluid(const wk_flow *flow, uint8_t kind, int bits)
{
    (void)flow;
    return kind & CELL_SOLID ? kind : (uint8_t)(kind | bits);
}

static uint8_t paint_outlet(const wk_flow *flow, uint8_t kind, int face)
{
    bool in_another = !(kind & CELL_SOLID) && kind & CELL_OUTLET;
    return in_another ? paint_solid(flow, kind, face)
                      : paint_fluid(flow, kind, (1 + face) * CELL_OUTLET_UNIT);
}

/* Where an open face's cells lie along its axis. */
static size_t open_layer(const wk_flow *flow, int face)
{
    size_t depth = wki_flow_has_layer(flow, face);
    return face % 2 ? flow->info.size[face / 2] - 1 - depth : depth;
}

/* In rising order of their claim to a cell that two faces share. A lid that had the corners of its
 * cavity would pump fluid through them, an error of first order. */
static void paint_faces(wk_flow *flow)
{
    static const wki_flow_face_kind claims[] = {OUTLET, OPEN, MOVING_WALL, WALL, INLET, SLIP};
    for (size_t i = 0; i < WKI_COUNT_OF(claims); i++)
        for (int face = 0; face < FACES; face++)
            if (flow->faces[face].kind == claims[i] &&
                (claims[i] != OPEN || wki_flow_has_layer(flow, face)))
                paint_layer(flow, face / 2, face % 2 ? flow->info.size[face / 2] - 1 : 0,
                            claims[i] == OUTLET ? paint_outlet : paint_solid, face);
}

/* ---- Links ---- */

/* Where the link from a fluid cell along q meets the wall. */
static void wall_velocity(const wk_flow *flow, int owner, const int at[3], int q,
                          const double point[3], double v[3])
{
    if (owner < FACES) {
        wki_flow_face_kind kind = flow->faces[owner].kind;
        double share =
            kind == INLET ? wki_flow_inlet_share(flow, owner, at, q, point) : kind == MOVING_WALL;
        for (int a = 0; a < 3; a++)
            v[a] = share * flow->faces[owner].velocity[a];
        return;
    }
    const wki_flow_motion *m = &flow->motions[owner - FACES];
    for (int a = 0; a < 3; a++) {
        int b = (a + 1) % 3;
        int c = (a + 2) % 3;
        v[a] = m->velocity[a] + m->spin[b] * (point[c] - m->centre[c]) -
               m->spin[c] * (point[b] - m->centre[b]);
    }
}

static bool has_fluid_neighbour(const wk_flow *flow, const int at[3], int q)
{
    size_t cell = 0;
    return wki_flow_neighbour(flow, at, q, &cell) && !(flow->kinds[cell] & CELL_SOLID);
}

/* Fills in what the link from a fluid cell along q, into a solid one, changes. */
static void describe_link(const wk_flow *flow, const int at[3], int q, size_t solid,
                          wki_flow_link *links)
{
    int owner = flow->kinds[solid] >> 1;
    int back = opposite(q);
    double distance = owner < FACES ? 0.5 : wki_flow_wall_distance(flow, solid, q);
    int solid_at[3];
    cell_place(&flow->geometry, solid, solid_at);
    for (int face = 0; face < FACES && distance > 0.5 && !flow->first_rules; face++)
        if (flow->faces[face].kind == WALL &&
            (size_t)wki_flow_global(flow, face / 2, solid_at[face / 2]) ==
                (face % 2 ? flow->info.size[face / 2] - 1 : 0))
            distance = 0.5; /* the wall comes before the vessel */
    if (distance < 0.5 && !has_fluid_neighbour(flow, at, back))
        distance = 0.5; /* a gap of one cell has nothing to interpolate from */
    if (distance < 0.5)
        links[back].arriving = (float)(1 - 2 * distance);
    else
        links[q].departing = (float)(1 - 0.5 / distance);

    /* Measured from the solid cell, since the fluid one may be across a periodic face. */
    double point[3];
    double v[3];
    for (int a = 0; a < 3; a++)
        point[a] = (double)(wki_flow_global(flow, a, solid_at[a]) - lattice_c(q, a)) + 0.5 +
                   distance * lattice_c(q, a);
    wall_velocity(flow, owner, at, q, point, v);
    double towards = 0;
    for (int a = 0; a < 3; a++)
        towards += v[a] * lattice_c(back, a);
    double push = 6 * weight_of(flow->info.dimensions, q) * towards / fmax(2 * distance, 1);
    links[back].push[0] = (float)push;
    links[back].push[1] = (float)(push - links[back].push[0]);
}

static wk_status keep_links(wk_flow *flow, size_t cell, const wki_flow_link *links)
{
    size_t directions = (size_t)flow->info.directions;
    size_t row_bytes = directions * sizeof *links;
    wk_status st = WK_OK;
    if (!flow->link_rows) {
        /* Pages that no linked cell is in are never touched. */
        flow->link_rows = wki_allocation_must_fail(flow->ctx)
                              ? NULL
                              : calloc(wki_flow_cell_count(flow), sizeof *flow->link_rows);
        if (!flow->link_rows)
            return wki_fail(flow->ctx, WK_OUT_OF_MEMORY, "not enough memory for the walls' links");
    }
    /* Along a flat wall each cell's are those of the one before. */
    wki_flow_list *all = &flow->links;
    if (!all->count || memcmp((char *)all->items + (all->count - 1) * row_bytes,
                              (const char *)links, row_bytes) != 0) {
        if (all->count == UINT32_MAX)
            return wki_fail(flow->ctx, WK_BAD_ARGUMENT, "over 2^32 cells touch curved walls");
        st = wki_flow_reserve(flow->ctx, all, 1, row_bytes);
        if (st == WK_OK)
            memcpy((char *)all->items + all->count++ * row_bytes, links, row_bytes);
    }
    flow->link_rows[cell] = (uint32_t)(all->count - 1);
    return st;
}

static wk_status append_cell(wk_flow *flow, wki_flow_list *list, size_t cell)
{
    wk_status st = wki_flow_reserve(flow->ctx, list, 1, sizeof cell);
    if (st == WK_OK)
        ((size_t *)list->items)[list->count++] = cell;
    return st;
}

/* For a link along q into a face's layer. */
static void note_face(const wk_flow *flow, int face, int q, wki_flow_cell_faces *faces)
{
    wki_flow_face_kind kind = flow->faces[face].kind;
    if (kind == SLIP) {
        faces->slip |= (unsigned)(shell_of(q) == 1) << face;
    } else if (kind != OPEN && wki_signal_is_set(&flow->signals[face])) {
        faces->varied |= 1U << opposite(q);
        faces->varied_face = (uint16_t)face;
    }
}

static wk_status link_cell(wk_flow *flow, const int at[3], size_t cell)
{
    wki_flow_link links[MAX_DIRECTIONS] = {0};
    wki_flow_cell_faces faces = {0};
    bool by_body = false;
    bool by_face = false;
    for (int q = 1; q < flow->info.directions; q++) {
        size_t next = 0;
        if (wki_flow_neighbour(flow, at, q, &next) && flow->kinds[next] & CELL_SOLID) {
            describe_link(flow, at, q, next, links);
            int owner = flow->kinds[next] >> 1;
            *(owner < FACES ? &by_face : &by_body) = true;
            if (owner < FACES)
                note_face(flow, owner, q, &faces);
        }
    }
    for (int face = 0; face < FACES; face++)
        if (flow->faces[face].kind == OPEN &&
            (size_t)wki_flow_global(flow, face / 2, at[face / 2]) == open_layer(flow, face))
            faces.open |= 1U << face;
    int bits = 0;
    for (int q = 1; q < flow->info.directions; q++)
        bits |= (links[q].arriving != 0 || links[q].push[0] != 0 ? CELL_ARRIVALS : 0) |
                (links[q].departing != 0 ? CELL_DEPARTURES : 0);
    if (faces.slip || faces.open) {
        faces.outlet = flow->kinds[cell] / CELL_OUTLET_UNIT;
        bits |= CELL_AT_FACE;
    }
    memcpy(links, &faces, sizeof faces);
    flow->kinds[cell] = (uint8_t)((flow->kinds[cell] & ~CELL_ARRIVALS) | bits);

    bool owned = owns_cell(&flow->geometry, at);
    wk_status st = bits ? keep_links(flow, cell, links) : WK_OK;
    if (st == WK_OK && owned && by_body)
        st = append_cell(flow, &flow->body_boundary, cell);
    if (st == WK_OK && owned && by_face)
        st = append_cell(flow, &flow->face_boundary, cell);
    return st;
}

/* The first x from there on whose kind has one of the bits, or the row's length. */
static int next_with(const uint8_t *row, int x, int length, unsigned bits)
{
    for (uint64_t word = 0; x + 8 <= length; x += 8) {
        memcpy(&word, row + x, sizeof word);
        if (word & bits * 0x0101010101010101ULL)
            break;
    }
    while (x < length && !(row[x] & bits))
        x++;
    return x;
}

/* Sets CELL_ARRIVALS in the fluid cells beside a row's solid ones, as candidates for link_cell. */
static void mark_boundary(wk_flow *flow, int y, int z)
{
    const wki_flow_grid *grid = &flow->geometry;
    int nx = grid->size[0];
    const uint8_t *row = flow->kinds + cell_number(grid, 0, y, z);
    int first = next_with(row, 0, nx, CELL_SOLID);
    for (int q = 1; q < flow->info.directions && first < nx; q++) {
        int beside_y = wrap_once(y + lattice_c(q, 1), grid->size[1]);
        int beside_z = wrap_once(z + lattice_c(q, 2), grid->size[2]);
        uint8_t *beside = flow->kinds + cell_number(grid, 0, beside_y, beside_z);
        for (int x = first; x < nx; x = next_with(row, x + 1, nx, CELL_SOLID)) {
            uint8_t *kind = beside + wrap_once(x + lattice_c(q, 0), nx);
            *kind = paint_fluid(flow, *kind, CELL_ARRIVALS);
        }
    }
}

static wk_status link_cells(wk_flow *flow)
{
    const wki_flow_grid *grid = &flow->geometry;
    for (int z = 0; z < grid->size[2]; z++)
        for (int y = 0; y < grid->size[1]; y++)
            mark_boundary(flow, y, z);
    for (int face = 0; face < FACES; face++)
        if (flow->faces[face].kind == OPEN)
            paint_layer(flow, face / 2, open_layer(flow, face), paint_fluid, CELL_ARRIVALS);

    wk_status st = WK_OK;
    int nx = grid->size[0];
    for (size_t row = 0; row < wki_flow_rows(flow) && st == WK_OK; row++) {
        size_t first = row * grid->cell_pitch;
        const uint8_t *kinds = flow->kinds + first;
        int at[3];
        cell_place(grid, first, at);
        for (; (at[0] = next_with(kinds, at[0], nx, CELL_ARRIVALS)) < nx && st == WK_OK; at[0]++)
            if (!(kinds[at[0]] & CELL_SOLID))
                st = link_cell(flow, at, first + (size_t)at[0]);
    }
    flow->geometry.link_rows = flow->link_rows;
    flow->geometry.links = flow->links.items;
    return st;
}

/* ---- The whole ---- */

/* Also makes the padding solid, and marks the averaged column, among the owned cells alone. */
static void count_cells(wk_flow *flow)
{
    const wki_flow_grid *grid = &flow->geometry;
    int64_t column = (int64_t)flow->averaged_column - flow->origin[0];
    bool has_column = flow->physics.average == WK_FLOW_MEAN_VELOCITY && owns(grid, 0, (int)column);
    uint64_t fluid = 0;
    uint64_t in_column = 0;
    for (size_t row = 0; row < wki_flow_rows(flow); row++) {
        uint8_t *kinds = flow->kinds + row * grid->cell_pitch;
        memset(kinds + grid->size[0], CELL_SOLID, grid->cell_pitch - (size_t)grid->size[0]);
        int at[3];
        cell_place(grid, row * grid->cell_pitch, at);
        if (!owns(grid, 1, at[1]) || !owns(grid, 2, at[2]))
            continue;
        for (int x = grid->owned_low[0]; x < grid->owned_high[0]; x++)
            fluid += !(kinds[x] & CELL_SOLID);
        if (has_column) {
            kinds[column] = paint_fluid(flow, kinds[column], CELL_AVERAGED);
            in_column += !(kinds[column] & CELL_SOLID);
        }
    }
    flow->info.fluid_cells = fluid;
    flow->info.averaged_cells = flow->physics.average == WK_FLOW_MEAN_SPEED ? fluid : in_column;
}

wk_status wki_flow_build_geometry(wk_flow *flow)
{
    wk_status st = wki_flow_open_layers(flow);
    if (st == WK_OK)
        st = wki_flow_need_kinds(flow);
    if (st != WK_OK)
        return st;
    paint_faces(flow);
    if (flow->driven_axis >= 0)
        paint_layer(flow, flow->driven_axis, flow->driven_index, paint_fluid, CELL_DRIVEN);
    count_cells(flow);
    wki_flow_sort_crossings(flow);
    st = flow->first_rules ? WK_OK : wki_flow_check_spins(flow);
    if (st == WK_OK)
        st = wki_flow_shape_inlets(flow);
    return st == WK_OK ? link_cells(flow) : st;
}

void wki_flow_undo_geometry(wk_flow *flow)
{
    for (size_t cell = 0; flow->kinds && cell < wki_flow_cell_count(flow); cell++)
        if (!(flow->kinds[cell] & CELL_SOLID) || flow->kinds[cell] >> 1 < FACES)
            flow->kinds[cell] = 0;
    flow->links.count = flow->body_boundary.count = flow->face_boundary.count = 0;
}
