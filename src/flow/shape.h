/* A shape's parts, and its surface. */
#ifndef WKI_FLOW_SHAPE_H
#define WKI_FLOW_SHAPE_H

#include "flow/mesh.h"
#include "warpkit/flow_shapes.h"

typedef enum {
    WKI_BOX,
    WKI_CIRCLE,
    WKI_SPHERE,
    WKI_CYLINDER,
    WKI_POLYGON,
    WKI_BITMAP,
    WKI_VOXELS,
    WKI_MESH
} wki_shape_kind;

struct wk_shape {
    wki_shape_kind kind;
    double low[3], high[3];
    double origin[3], extent[3]; /* a centre; or an end and the axis; or the box of the pixels */
    double radius;
    size_t width, height, depth; /* in pixels; a polygon has width corners and height bands */
    void *data;                  /* corners or pixels */

    /* A polygon is cut into bands along y. For each, where the list of its edges begins in this
     * same array; then the end of the last list, and the lists. */
    uint32_t *bands;
    wki_mesh *mesh;
};

/* ---- surface.c ---- */

typedef void wki_triangle_visitor(void *user, const double corners[9]);

/* The surface as triangles, between two values of z where it runs through all. A cylinder's are
 * inscribed. Circles, spheres and voxels have none. */
void wki_visit_surface(const wk_shape *shape, double back, double front,
                       wki_triangle_visitor *visit, void *user);

/* Calls visit(user, u, v, height) where a triangle of (u, v, height) corners covers whole u and v
 * from low to high; points on its edges count. */
void wki_rasterise(const double corners[9], const int64_t low[2], const int64_t high[2],
                   void (*visit)(void *user, int64_t u, int64_t v, double height), void *user);

/* The area of the shadow that the part between low and high casts along a direction of length 1. */
double wki_projected_area(const wk_shape *shape, const double low[3], const double high[3],
                          const double direction[3]);

#endif
