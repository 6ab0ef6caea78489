/* Shapes for the flow solver's obstacles, in its coordinates (see flow.h).
 *
 * A shape keeps copies of its arguments and never changes, so threads and solvers may share it.
 * Numbers must be finite. *shape is NULL after a failure. In two dimensions the solver sees a
 * shape's section at z = 0.5. Circles, polygons and bitmaps run through every z. */
#ifndef WARPKIT_FLOW_SHAPES_H
#define WARPKIT_FLOW_SHAPES_H

#include "flow.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct wk_shape wk_shape;

/* Holds its low faces and not its high ones, so a box n wide holds n cells wherever it lies. */
WK_API wk_status wk_shape_box(wk_context *context, const double low[3], const double high[3],
                              wk_shape **shape);

WK_API wk_status wk_shape_circle(wk_context *context, const double centre[2], double radius,
                                 wk_shape **shape);
WK_API wk_status wk_shape_sphere(wk_context *context, const double centre[3], double radius,
                                 wk_shape **shape);

/* from and to are the centres of its flat ends. */
WK_API wk_status wk_shape_cylinder(wk_context *context, const double from[3], const double to[3],
                                   double radius, wk_shape **shape);

/* From 3 to WK_MAX_CORNERS corners as x, y each, in either sense. Where the outline crosses
 * itself, what it encloses an odd number of times is inside. */
enum { WK_MAX_CORNERS = 10000 };
WK_API wk_status wk_shape_polygon(wk_context *context, const double *corners, size_t count,
                                  wk_shape **shape);

/* A byte a pixel, solid where it is not 0, stretched from low to high. The first row lies at high
 * y, as in a picture. One without a solid pixel is refused. */
WK_API wk_status wk_shape_bitmap(wk_context *context, const uint8_t *pixels, size_t width,
                                 size_t height, const double low[2], const double high[2],
                                 wk_shape **shape);

/* A byte a voxel, solid where it is not 0, with x fastest, stretched from low to high. One without
 * a solid voxel is refused. */
WK_API wk_status wk_shape_voxels(wk_context *context, const uint8_t *voxels, const size_t size[3],
                                 const double low[3], const double high[3], wk_shape **shape);

/* The inside of a closed surface of at most 2^28 triangles, each three corners of x, y, z. Cracks
 * and small holes are bridged; a surface too open to have an inside is WK_BAD_INPUT. Closed parts
 * that overlap are joined, provided that the triangles of each all turn the same way. */
WK_API wk_status wk_shape_mesh(wk_context *context, const double *corners, size_t triangles,
                               wk_shape **shape);

WK_API void wk_shape_close(wk_shape *shape); /* takes NULL */

WK_API int wk_shape_contains(const wk_shape *shape, const double point[3]);

/* A box around the shape; infinite in z for one that runs through every z. */
WK_API void wk_shape_bounds(const wk_shape *shape, double low[3], double high[3]);

/* wk_flow_add_shape for one of these. The shape may be closed afterwards. A wall that passes
 * between two cells' centres is kept, however thin: the nearer cell becomes solid, and the surface
 * stays where it is. That does not hold for circles, spheres and voxels. */
WK_API wk_status wk_flow_add_solid(wk_flow *flow, int body, const wk_shape *shape, unsigned flags);

/* Makes an inlet a wall at rest, except at the cells beside it whose centres are in the shape. */
WK_API wk_status wk_flow_confine_inlet(wk_flow *flow, wk_flow_face inlet, const wk_shape *shape);

#ifdef __cplusplus
}
#endif

#endif
