/* A shape's surface as triangles, and what they cover. */
#include "flow/shape.h"

#include "flow/box.h"

#include <string.h>

enum { CYLINDER_SIDES = 256, SHADOW_SIDE = 512 };

typedef struct {
    wki_triangle_visitor *visit;
    void *user;
    double back, front;
} visitor;

static void visit_triangle(const visitor *v, const double a[3], const double b[3],
                           const double c[3])
{
    v->visit(v->user, (double[9]){a[0], a[1], a[2], b[0], b[1], b[2], c[0], c[1], c[2]});
}

/* The parallelogram that the edge from a to b sweeps out. */
static void visit_sweep(const visitor *v, const double a[3], const double b[3], const double by[3])
{
    const double c[3] = {b[0] + by[0], b[1] + by[1], b[2] + by[2]},
                 d[3] = {a[0] + by[0], a[1] + by[1], a[2] + by[2]};
    visit_triangle(v, a, b, c);
    visit_triangle(v, a, c, d);
}

static void visit_edge(const visitor *v, const double a[2], const double b[2])
{
    visit_sweep(v, (double[3]){a[0], a[1], v->back}, (double[3]){b[0], b[1], v->back},
                (double[3]){0, 0, v->front - v->back});
}

static void visit_box(const visitor *v, const wk_shape *s)
{
    for (int face = 0; face < 6; face++) {
        int axis = face / 2, along = (axis + 1) % 3, across = (axis + 2) % 3;
        double a[3] = {s->low[0], s->low[1], s->low[2]}, b[3], by[3] = {0, 0, 0};
        a[axis] = face % 2 ? s->high[axis] : s->low[axis];
        memcpy(b, a, sizeof b);
        b[along] = s->high[along];
        by[across] = s->high[across] - s->low[across];
        visit_sweep(v, a, b, by);
    }
}

/* Two directions of length 1, at right angles to each other and to one of length 1. */
static void find_frame(const double normal[3], double frame[2][3])
{
    int least = fabs(normal[1]) < fabs(normal[0]);
    least = fabs(normal[2]) < fabs(normal[least]) ? 2 : least;
    for (int a = 0; a < 3; a++)
        frame[0][a] =
            ((a == least) - normal[least] * normal[a]) / sqrt(1 - normal[least] * normal[least]);
    for (int a = 0; a < 3; a++)
        frame[1][a] = normal[(a + 1) % 3] * frame[0][(a + 2) % 3] -
                      normal[(a + 2) % 3] * frame[0][(a + 1) % 3];
}

static void visit_cylinder(const visitor *v, const wk_shape *s)
{
    double length = wki_vector_length(s->extent), frame[2][3];
    find_frame((double[3]){s->extent[0] / length, s->extent[1] / length, s->extent[2] / length},
               frame);
    for (int side = 0; side < CYLINDER_SIDES; side++) {
        double rim[2][3], far[3][3];
        for (int i = 0; i < 6; i++) {
            int end = i / 3, a = i % 3;
            double angle = 2 * M_PI * (side + end) / CYLINDER_SIDES;
            rim[end][a] =
                s->origin[a] + s->radius * (cos(angle) * frame[0][a] + sin(angle) * frame[1][a]);
            far[end][a] = rim[end][a] + s->extent[a];
            far[2][a] = s->origin[a] + s->extent[a];
        }
        visit_sweep(v, rim[0], rim[1], s->extent);
        visit_triangle(v, s->origin, rim[0], rim[1]);
        visit_triangle(v, far[2], far[0], far[1]);
    }
}

/* y counts from the bottom. */
static bool pixel_at(const wk_shape *s, size_t x, size_t y)
{
    return x < s->width && y < s->height &&
           ((const uint8_t *)s->data)[(s->height - 1 - y) * s->width + x];
}

static void visit_bitmap(const visitor *v, const wk_shape *s)
{
    double across = s->extent[0] / (double)s->width, up = s->extent[1] / (double)s->height;
    for (size_t y = 0; y <= s->height; y++)
        for (size_t x = 0; x <= s->width; x++) {
            double corner[2] = {s->origin[0] + (double)x * across, s->origin[1] + (double)y * up};
            if (pixel_at(s, x, y) != pixel_at(s, x - 1, y))
                visit_edge(v, corner, (double[2]){corner[0], corner[1] + up});
            if (pixel_at(s, x, y) != pixel_at(s, x, y - 1))
                visit_edge(v, corner, (double[2]){corner[0] + across, corner[1]});
        }
}

void wki_visit_surface(const wk_shape *s, double back, double front, wki_triangle_visitor *visit,
                       void *user)
{
    const visitor v = {visit, user, back, front};
    const double *corners = s->data;
    if (s->kind == WKI_BOX)
        visit_box(&v, s);
    if (s->kind == WKI_CYLINDER)
        visit_cylinder(&v, s);
    if (s->kind == WKI_BITMAP)
        visit_bitmap(&v, s);
    for (size_t i = 0; s->kind == WKI_POLYGON && i < s->width; i++)
        visit_edge(&v, corners + 2 * i, corners + 2 * ((i + 1) % s->width));
    double triangle[9];
    for (size_t i = 0; s->kind == WKI_MESH && wki_mesh_triangle(s->mesh, i, triangle); i++)
        visit(user, triangle);
}

/* ---- Scan conversion ---- */

/* A point this near to a triangle is on it, so that none slips between two. */
static const double EDGE = 1e-5;

static inline double lesser(double a, double b)
{
    return a < b ? a : b;
}

static inline double greater(double a, double b)
{
    return a > b ? a : b;
}

/* The least and the greatest u of the triangle within EDGE of v. */
static void span_at(const double corners[9], const double slopes[3], double v, double span[2])
{
    span[0] = INFINITY;
    span[1] = -INFINITY;
    for (size_t c = 0; c < 3; c++) {
        const double *a = corners + 3 * c, *b = corners + 3 * ((c + 1) % 3);
        double from = greater(v - EDGE, lesser(a[1], b[1])),
               to = lesser(v + EDGE, greater(a[1], b[1]));
        if (a[1] != b[1] && from <= to) {
            double one = a[0] + (from - a[1]) * slopes[c], other = a[0] + (to - a[1]) * slopes[c];
            span[0] = lesser(span[0], lesser(one, other) - EDGE);
            span[1] = greater(span[1], greater(one, other) + EDGE);
        }
    }
}

void wki_rasterise(const double corners[9], const int64_t low[2], const int64_t high[2],
                   void (*visit)(void *user, int64_t u, int64_t v, double height), void *user)
{
    const double *a = corners, *b = corners + 3, *c = corners + 6;
    double from[3], to[3];
    for (int i = 0; i < 3; i++) {
        from[i] = lesser(a[i], lesser(b[i], c[i])) - EDGE;
        to[i] = greater(a[i], greater(b[i], c[i])) + EDGE;
        if (i < 2 && (from[i] = ceil(greater(from[i], (double)low[i]))) >
                         (to[i] = lesser(to[i], (double)high[i])))
            return;
    }
    double area = (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]);
    double rise_u = ((b[2] - a[2]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[2] - a[2])) / area;
    double rise_v = ((b[0] - a[0]) * (c[2] - a[2]) - (b[2] - a[2]) * (c[0] - a[0])) / area;
    if (!(fabs(rise_u) + fabs(rise_v) < 1 / EDGE / EDGE)) /* seen edge on */
        return;
    const double slopes[3] = {(b[0] - a[0]) / (b[1] - a[1]), (c[0] - b[0]) / (c[1] - b[1]),
                              (a[0] - c[0]) / (a[1] - c[1])};
    for (int64_t v = (int64_t)from[1]; (double)v <= to[1]; v++) {
        double span[2];
        span_at(corners, slopes, (double)v, span);
        double last = lesser(span[1], to[0]);
        for (int64_t u = (int64_t)ceil(lesser(greater(span[0], from[0]), to[0] + 1));
             (double)u <= last; u++)
            visit(user, u, v,
                  lesser(greater(a[2] + ((double)u - a[0]) * rise_u + ((double)v - a[1]) * rise_v,
                                 from[2]),
                         to[2]));
    }
}

/* ---- Shadows ---- */

typedef struct {
    double frame[2][3], low[2], width[2];
    uint8_t covered[SHADOW_SIDE * SHADOW_SIDE / 8];
    size_t count;
} shadow;

static void cover(void *user, int64_t u, int64_t v, double height)
{
    (void)height;
    shadow *s = user;
    size_t bit = (size_t)(u + SHADOW_SIDE * v);
    s->count += !(s->covered[bit / 8] >> bit % 8 & 1);
    s->covered[bit / 8] |= (uint8_t)(1 << bit % 8);
}

static void cast_shadow(void *user, const double corners[9])
{
    shadow *s = user;
    double flat[9] = {0};
    for (size_t c = 0; c < 3; c++)
        for (size_t i = 0; i < 2; i++)
            flat[3 * c + i] =
                (wki_dot(corners + 3 * c, s->frame[i]) - s->low[i]) / s->width[i] * SHADOW_SIDE -
                0.5;
    wki_rasterise(flat, (int64_t[2]){0, 0}, (int64_t[2]){SHADOW_SIDE - 1, SHADOW_SIDE - 1}, cover,
                  s);
}

double wki_projected_area(const wk_shape *shape, const double low[3], const double high[3],
                          const double direction[3])
{
    const double size[3] = {high[0] - low[0], high[1] - low[1], high[2] - low[2]};
    if (shape->kind == WKI_SPHERE) /* all of it, or as much as a plane of symmetry leaves */
        return M_PI * shape->radius * shape->radius * size[0] * size[1] * size[2] /
               pow(2 * shape->radius, 3);
    if (shape->kind == WKI_CIRCLE)
        return fmax(size[0] * fabs(direction[1]), size[1] * fabs(direction[0])) /
               fmax(fmax(fabs(direction[0]), fabs(direction[1])), 0.5) * size[2];
    shadow s = {0};
    find_frame(direction, s.frame);
    for (int i = 0; i < 6; i++) {
        double component = s.frame[i / 3][i % 3];
        s.low[i / 3] += component * (component > 0 ? low : high)[i % 3];
        s.width[i / 3] += fabs(component) * size[i % 3];
    }
    wki_visit_surface(shape, low[2], high[2], cast_shadow, &s);
    return s.width[0] * s.width[1] * (s.count ? (double)s.count / (SHADOW_SIDE * SHADOW_SIDE) : 1);
}
