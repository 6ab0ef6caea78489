/* A ray along +z from the point counts the triangles that it crosses.
 *
 * Corners and points are snapped to an integer lattice, on which the side of an edge is exact. A
 * point on an edge or a corner counts as moved a little towards +x and far less towards +y, so of
 * two triangles that share an edge the ray crosses exactly one. A square grid over x and y lists
 * the triangles that reach into each of its bins.
 *
 * A surface with cracks or holes has no whole winding number, and a ray through one is wrong. There
 * six rays vote, both ways along each axis (Nooruddin and Turk, 2003). */
#include "flow/mesh.h"

#include "core/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Products of differences fit in 64 bits. */
enum { LATTICE_BITS = 28, LATTICE_SPAN = (1 << LATTICE_BITS) - 1, MOST_BIN_BITS = 11 };

/* Rounding turns at the golden section, on which no simple fraction of the mesh's size falls. There
 * noise would part corners that are meant to be one. */
static const double ROUNDING = 0.381966011250105;

/* Bins are made coarser until they hold no more entries than this, or so many for each triangle. */
enum { SPARE_ENTRIES = 1 << 22, ENTRIES_PER_TRIANGLE = 8 };

typedef struct {
    int32_t corner[3][3];
} triangle;

struct wki_mesh {
    double low[3], scale[3];
    triangle *triangles;
    size_t count;
    bool oriented; /* no edge is run twice more in one direction than in the other */
    size_t open_edges, first_open;
    wki_mesh *turned; /* with open edges: the same, for rays along the next axis */
    int bin_bits;
    size_t *bin_starts;
    uint32_t *entries;
};

static int32_t snapped(const wki_mesh *mesh, int axis, double value)
{
    return (int32_t)((value - mesh->low[axis]) * mesh->scale[axis] + ROUNDING);
}

/* Twice the signed area of a, b, c in the plane of x and y. */
static int64_t turn(const int32_t a[2], const int32_t b[2], const int32_t c[2])
{
    return (int64_t)(b[0] - a[0]) * (c[1] - a[1]) - (int64_t)(b[1] - a[1]) * (c[0] - a[0]);
}

/* ---- Is it closed? ---- */

typedef struct {
    uint64_t key; /* 0: a free slot */
    int32_t balance;
    uint32_t corner; /* where one of its uses begins */
} edge;

static uint64_t corner_key(const int32_t corner[3])
{
    return wki_random(wki_random((uint64_t)corner[0] << 32 | (uint64_t)corner[1]) ^
                      (uint64_t)corner[2]);
}

static void count_edge(edge *edges, size_t slots, uint64_t from, uint64_t to, size_t corner)
{
    if (from == to)
        return;
    uint64_t key = (from < to ? wki_random(from) ^ to : wki_random(to) ^ from) | 1;
    size_t slot = (size_t)(key >> 1) % slots;
    while (edges[slot].key && edges[slot].key != key)
        slot = slot + 1 < slots ? slot + 1 : 0;
    if (!edges[slot].key)
        edges[slot] = (edge){key, 0, (uint32_t)corner};
    edges[slot].balance += from < to ? 1 : -1;
}

static wk_status count_open_edges(wk_context *ctx, wki_mesh *mesh)
{
    size_t slots = 4 * mesh->count;
    edge *edges = NULL;
    wk_status st = wki_alloc_array(ctx, slots, sizeof *edges, (void **)&edges);
    if (st != WK_OK)
        return st;
    memset(edges, 0, slots * sizeof *edges);
    for (size_t t = 0; t < mesh->count; t++) {
        uint64_t keys[3];
        for (size_t c = 0; c < 3; c++)
            keys[c] = corner_key(mesh->triangles[t].corner[c]);
        for (size_t c = 0; c < 3; c++)
            count_edge(edges, slots, keys[c], keys[(c + 1) % 3], 3 * t + c);
    }
    mesh->first_open = SIZE_MAX;
    mesh->oriented = true;
    for (size_t slot = 0; slot < slots; slot++) {
        mesh->oriented &= abs(edges[slot].balance) < 2;
        if (edges[slot].balance % 2 != 0) {
            mesh->open_edges++;
            mesh->first_open = wki_min(mesh->first_open, edges[slot].corner / 3);
        }
    }
    free(edges);
    return WK_OK;
}

/* ---- Bins ---- */

/* The least and the greatest x of the triangle between two values of y. */
static void span_between(const triangle *t, double bottom, double top, double span[2])
{
    span[0] = LATTICE_SPAN;
    span[1] = 0;
    for (int c = 0; c < 3; c++) {
        const int32_t *a = t->corner[c];
        const int32_t *b = t->corner[(c + 1) % 3];
        double ends[2] = {fmax(bottom, fmin(a[1], b[1])), fmin(top, fmax(a[1], b[1]))};
        for (int end = 0; a[1] != b[1] && ends[0] <= ends[1] && end < 2; end++) {
            double x = a[0] + (ends[end] - a[1]) * (b[0] - a[0]) / (b[1] - a[1]);
            span[0] = fmin(span[0], fmax(x - 1, 0));
            span[1] = fmax(span[1], fmin(x + 1, LATTICE_SPAN));
        }
    }
}

typedef enum { MEASURE, COUNT, FILL } bin_pass;

/* Goes through the bins that triangle t reaches, and gives their number. */
static size_t visit_bins(wki_mesh *mesh, size_t t, bin_pass pass)
{
    const triangle *one = &mesh->triangles[t];
    if (turn(one->corner[0], one->corner[1], one->corner[2]) == 0)
        return 0;
    int shift = LATTICE_BITS - mesh->bin_bits;
    size_t y[3] = {(size_t)one->corner[0][1], (size_t)one->corner[1][1], (size_t)one->corner[2][1]};
    size_t last_row = wki_max(y[0], wki_max(y[1], y[2])) >> shift;
    size_t visited = 0;
    for (size_t row = wki_min(y[0], wki_min(y[1], y[2])) >> shift; row <= last_row; row++) {
        double span[2];
        span_between(one, (double)(row << shift), (double)((row + 1) << shift), span);
        size_t begin = (row << mesh->bin_bits) + ((size_t)span[0] >> shift);
        size_t end = (row << mesh->bin_bits) + ((size_t)span[1] >> shift) + 1;
        visited += end - begin;
        for (size_t bin = begin; pass == COUNT && bin < end; bin++)
            mesh->bin_starts[bin]++;
        for (size_t bin = begin; pass == FILL && bin < end; bin++)
            mesh->entries[--mesh->bin_starts[bin]] = (uint32_t)t;
    }
    return visited;
}

static size_t visit_all(wki_mesh *mesh, bin_pass pass, size_t limit)
{
    size_t entries = 0;
    for (size_t t = 0; t < mesh->count && entries <= limit; t++)
        entries += visit_bins(mesh, t, pass);
    return entries;
}

static wk_status fill_bins(wk_context *ctx, wki_mesh *mesh)
{
    size_t limit = wki_max(SPARE_ENTRIES, ENTRIES_PER_TRIANGLE * mesh->count);
    while (mesh->bin_bits < MOST_BIN_BITS && (size_t)1 << 2 * mesh->bin_bits < mesh->count)
        mesh->bin_bits++;
    size_t entries = visit_all(mesh, MEASURE, limit);
    while (entries > limit) {
        mesh->bin_bits--;
        entries = visit_all(mesh, MEASURE, limit);
    }
    size_t bins = (size_t)1 << 2 * mesh->bin_bits;
    wk_status st = wki_alloc_array(ctx, bins + 1, sizeof(size_t), (void **)&mesh->bin_starts);
    if (st == WK_OK)
        st = wki_alloc_array(ctx, entries + 1, sizeof(uint32_t), (void **)&mesh->entries);
    if (st != WK_OK)
        return st;
    memset(mesh->bin_starts, 0, (bins + 1) * sizeof(size_t));
    visit_all(mesh, COUNT, limit);
    for (size_t bin = 1; bin <= bins; bin++)
        mesh->bin_starts[bin] += mesh->bin_starts[bin - 1];
    visit_all(mesh, FILL, limit);
    return WK_OK;
}

/* ---- Rays ---- */

/* The winding numbers by the rays along +z and along -z. Gives whether either meets the surface. */
static bool cast_rays(const wki_mesh *mesh, const int32_t point[3], int winding[2])
{
    int shift = LATTICE_BITS - mesh->bin_bits;
    size_t bin = ((size_t)(point[1] >> shift) << mesh->bin_bits) + (size_t)(point[0] >> shift);
    bool meets = false;
    winding[0] = winding[1] = 0;
    for (size_t i = mesh->bin_starts[bin]; i < mesh->bin_starts[bin + 1]; i++) {
        const triangle *t = &mesh->triangles[mesh->entries[i]];
        double height = 0; /* of the triangle above the point, times its signed area */
        int sides = 0;
        for (int c = 0; c < 3; c++) {
            const int32_t *a = t->corner[(c + 1) % 3];
            const int32_t *b = t->corner[(c + 2) % 3];
            int64_t area = turn(a, b, point);
            int64_t side = area != 0 ? area : a[1] != b[1] ? a[1] - b[1] : b[0] - a[0];
            sides += side > 0 ? 1 : -1;
            height += (double)area * (t->corner[c][2] - point[2]);
        }
        winding[!(height * sides > 0)] += sides / 3;
        meets |= abs(sides) == 3;
    }
    return meets;
}

static bool is_inside(const wki_mesh *mesh, int winding)
{
    return mesh->oriented ? winding != 0 : winding % 2 != 0;
}

bool wki_mesh_contains(const wki_mesh *mesh, const double point[3])
{
    int32_t at[5];
    for (int i = 0; i < 5; i++)
        at[i] = snapped(mesh, i % 3, point[i % 3]);
    int votes = 0, winding[2];
    for (const int32_t *turned = at; mesh; mesh = mesh->turned, turned++) {
        cast_rays(mesh, turned, winding);
        if (mesh->open_edges == 0)
            return is_inside(mesh, winding[0]);
        votes += is_inside(mesh, winding[0]) + is_inside(mesh, winding[1]);
    }
    return votes > 3;
}

/* ---- Opening ---- */

/* Adds the mesh whose x, y and z are this one's y, z and x. */
static wk_status add_turned(wk_context *ctx, wki_mesh *mesh)
{
    wk_status st = wki_alloc_array(ctx, 1, sizeof *mesh, (void **)&mesh->turned);
    if (st != WK_OK)
        return st;
    wki_mesh *turned = mesh->turned;
    *turned = (wki_mesh){
        .count = mesh->count, .oriented = mesh->oriented, .open_edges = mesh->open_edges};
    st = wki_alloc_array(ctx, mesh->count, sizeof(triangle), (void **)&turned->triangles);
    for (size_t t = 0; t < mesh->count && st == WK_OK; t++)
        for (int i = 0; i < 9; i++)
            turned->triangles[t].corner[i / 3][i % 3] =
                mesh->triangles[t].corner[i / 3][(i + 1) % 3];
    return st == WK_OK ? fill_bins(ctx, turned) : st;
}

/* Refuses a surface that too many lines enter and never leave. With a whole side of a cube missing,
 * a third do. */
static wk_status check_nearly_closed(wk_context *ctx, const wki_mesh *mesh)
{
    enum { LINES = 1024 };
    int meeting = 0, leaking = 0;
    for (const wki_mesh *view = mesh; view; view = view->turned)
        for (uint64_t line = 0; line < LINES; line++) {
            int winding[2];
            const int32_t point[3] = {(int32_t)(wki_random(2 * line) & LATTICE_SPAN),
                                      (int32_t)(wki_random(2 * line + 1) & LATTICE_SPAN), 0};
            meeting += cast_rays(view, point, winding);
            leaking += is_inside(view, winding[0] + winding[1]);
        }
    if (10 * leaking < 3 * meeting)
        return WK_OK;
    return wki_fail(
        ctx, WK_BAD_INPUT,
        "the surface is not closed, and too open to have an inside: %zu edges have a triangle on "
        "one side only, the first at triangle %zu. Export it as a solid, or fill its "
        "holes in a mesh editor",
        mesh->open_edges, mesh->first_open + 1);
}

wk_status wki_mesh_open(wk_context *ctx, const double *corners, size_t triangles,
                        const double low[3], const double high[3], wki_mesh **opened)
{
    wk_status st = wki_alloc_array(ctx, 1, sizeof **opened, (void **)opened);
    if (st != WK_OK)
        return st;
    wki_mesh *mesh = *opened;
    *mesh = (wki_mesh){.count = triangles};
    for (int axis = 0; axis < 3; axis++) {
        mesh->low[axis] = low[axis];
        mesh->scale[axis] = LATTICE_SPAN / (high[axis] - low[axis]);
        if (!isnormal(mesh->scale[axis]))
            return wki_fail(ctx, WK_BAD_INPUT,
                            "the surface is %g wide along %c, so it has no inside",
                            high[axis] - low[axis], "xyz"[axis]);
    }
    st = wki_alloc_array(ctx, triangles, sizeof(triangle), (void **)&mesh->triangles);
    if (st != WK_OK)
        return st;
    for (size_t t = 0; t < triangles; t++)
        for (int c = 0; c < 3; c++)
            for (int axis = 0; axis < 3; axis++)
                mesh->triangles[t].corner[c][axis] = snapped(mesh, axis, *corners++);
    st = count_open_edges(ctx, mesh);
    if (st == WK_OK)
        st = fill_bins(ctx, mesh);
    if (st != WK_OK || mesh->open_edges == 0)
        return st;
    st = add_turned(ctx, mesh);
    if (st == WK_OK)
        st = add_turned(ctx, mesh->turned);
    return st == WK_OK ? check_nearly_closed(ctx, mesh) : st;
}

void wki_mesh_close(wki_mesh *mesh)
{
    for (wki_mesh *next = NULL; mesh; mesh = next) {
        next = mesh->turned;
        free(mesh->triangles);
        free(mesh->bin_starts);
        free(mesh->entries);
        free(mesh);
    }
}

bool wki_mesh_is_closed(const wki_mesh *mesh)
{
    return mesh->open_edges == 0;
}

bool wki_mesh_triangle(const wki_mesh *mesh, size_t index, double corners[9])
{
    for (int c = 0; c < 3 && index < mesh->count; c++)
        for (int a = 0; a < 3; a++)
            *corners++ = mesh->low[a] + mesh->triangles[index].corner[c][a] / mesh->scale[a];
    return index < mesh->count;
}
