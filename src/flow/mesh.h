/* Whether a point is inside a surface of triangles that is closed, or nearly. */
#ifndef WKI_FLOW_MESH_H
#define WKI_FLOW_MESH_H

#include "core/context.h"

typedef struct wki_mesh wki_mesh;

/* corners are finite, and lie between low and high. Close the mesh after a failure as well. */
wk_status wki_mesh_open(wk_context *ctx, const double *corners, size_t triangles,
                        const double low[3], const double high[3], wki_mesh **mesh);
void wki_mesh_close(wki_mesh *mesh);

/* The point must lie between low and high. */
bool wki_mesh_contains(const wki_mesh *mesh, const double point[3]);

bool wki_mesh_is_closed(const wki_mesh *mesh);

/* A triangle's three corners; false past the last. */
bool wki_mesh_triangle(const wki_mesh *mesh, size_t index, double corners[9]);

#endif
