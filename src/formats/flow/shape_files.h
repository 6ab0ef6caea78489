/* Pictures, volumes and STL files as the stuff of shapes. Free each result after a failure too. */
#ifndef WKI_FORMATS_FLOW_SHAPE_FILES_H
#define WKI_FORMATS_FLOW_SHAPE_FILES_H

#include "formats/flow/text.h"
#include "warpkit/flow_case.h"

typedef struct {
    uint8_t *solid; /* the top row first */
    size_t width, height;
} wki_mask;

wk_status wki_read_slice(wk_context *ctx, const wki_origin *origin, bool light_is_solid,
                         wki_mask *mask);

/* Refuses a picture without a solid pixel. */
wk_status wki_read_mask(wk_context *ctx, const wki_origin *origin, bool light_is_solid,
                        wki_mask *mask);

typedef struct {
    size_t size[3];   /* given for a raw file; then as found */
    double threshold; /* voxels from this value on are solid; NaN for a volume of two values */
    bool inverted;
    wki_buffer solid; /* a byte a voxel, with x fastest */
} wki_volume;

/* As wk_shape_read_voxels says. */
wk_status wki_read_volume(wk_context *ctx, char *path, wki_volume *volume);

/* Nine doubles for each triangle, of which there is at least one. */
wk_status wki_read_triangles(wk_context *ctx, const wki_origin *origin, wki_buffer *corners);

/* Moves the corners as wk_shape_read_stl says, and makes the shape; messages name the file. */
wk_status wki_shape_of_triangles(wk_context *ctx, const char *name, wki_buffer *corners,
                                 const double transform[12], wk_shape **shape);

/* wings.c: puts an outline's points in one loop, if they are in Lednicer's format. */
void wki_join_surfaces(wki_buffer *points);

/* wings.c: of points with so many numbers each; 0 unless they are a wing. */
double wki_find_chord(const wki_buffer *points, size_t axes, bool has_span, double normal[3]);

#endif
