/* A shape is a box around it, and a test for the points within that box. */
#include "flow/box.h"
#include "flow/shape.h"

#include "core/float_mode.h"
#include "core/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* ---- The tests ---- */

static bool in_box(const wk_shape *s, const double point[3])
{
    return point[0] < s->high[0] && point[1] < s->high[1] && point[2] < s->high[2];
}

static bool in_circle(const wk_shape *s, const double point[3])
{
    double d[3] = {point[0] - s->origin[0], point[1] - s->origin[1], 0};
    return wki_dot(d, d) < s->radius * s->radius;
}

static bool in_sphere(const wk_shape *s, const double point[3])
{
    double d[3] = {point[0] - s->origin[0], point[1] - s->origin[1], point[2] - s->origin[2]};
    return wki_dot(d, d) < s->radius * s->radius;
}

static bool in_cylinder(const wk_shape *s, const double point[3])
{
    double d[3] = {point[0] - s->origin[0], point[1] - s->origin[1], point[2] - s->origin[2]};
    double along = wki_dot(d, s->extent) / wki_dot(s->extent, s->extent);
    for (int axis = 0; axis < 3; axis++)
        d[axis] -= along * s->extent[axis];
    return along >= 0 && along < 1 && wki_dot(d, d) < s->radius * s->radius;
}

static size_t band_of(const wk_shape *s, double y)
{
    double band = (y - s->low[1]) / (s->high[1] - s->low[1]) * (double)s->height;
    return band > 0 ? wki_min((size_t)band, s->height - 1) : 0;
}

static bool in_polygon(const wk_shape *s, const double point[3])
{
    const double *corners = s->data;
    size_t band = band_of(s, point[1]);
    bool inside = false;
    for (uint32_t i = s->bands[band]; i < s->bands[band + 1]; i++) {
        const double *b = corners + 2 * (size_t)s->bands[i];
        const double *a = (b == corners ? corners + 2 * s->width : b) - 2;
        if ((a[1] > point[1]) != (b[1] > point[1]))
            inside ^= point[0] < a[0] + (point[1] - a[1]) * (b[0] - a[0]) / (b[1] - a[1]);
    }
    return inside;
}

static bool in_voxels(const wk_shape *s, const double point[3])
{
    const size_t size[3] = {s->width, s->height, s->depth};
    size_t index = 0;
    for (int axis = 2; axis >= 0; axis--) {
        double at = (point[axis] - s->origin[axis]) * (double)size[axis] / s->extent[axis];
        if (!(at >= 0 && at < (double)size[axis]))
            return false;
        index = index * size[axis] + (size_t)at;
    }
    return ((const uint8_t *)s->data)[index];
}

static bool in_bitmap(const wk_shape *s, const double point[3])
{
    double x = (point[0] - s->origin[0]) * (double)s->width / s->extent[0];
    double y = (point[1] - s->origin[1]) * (double)s->height / s->extent[1];
    if (!(x >= 0 && x < (double)s->width && y >= 0 && y < (double)s->height))
        return false;
    return ((const uint8_t *)s->data)[(s->height - 1 - (size_t)y) * s->width + (size_t)x];
}

static bool in_mesh(const wk_shape *s, const double point[3])
{
    return wki_mesh_contains(s->mesh, point);
}

int wk_shape_contains(const wk_shape *shape, const double point[3])
{
    WKI_KEEP_SUBNORMALS;
    if (!shape || !point)
        return 0;
    for (int axis = 0; axis < 3; axis++)
        if (!(point[axis] >= shape->low[axis] && point[axis] <= shape->high[axis]))
            return 0;
    static bool (*const tests[])(const wk_shape *, const double *) = {
        [WKI_BOX] = in_box,           [WKI_CIRCLE] = in_circle,   [WKI_SPHERE] = in_sphere,
        [WKI_CYLINDER] = in_cylinder, [WKI_POLYGON] = in_polygon, [WKI_BITMAP] = in_bitmap,
        [WKI_VOXELS] = in_voxels,     [WKI_MESH] = in_mesh};
    return tests[shape->kind](shape, point);
}

/* ---- Making them ---- */

static wk_status begin(wk_context *ctx, wk_shape **shape)
{
    if (shape)
        *shape = NULL;
    wk_status st = wki_usable(ctx);
    if (st == WK_OK && !shape)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "shape is NULL");
    return st;
}

static wk_status check_finite(wk_context *ctx, const char *name, const double *values, size_t count)
{
    if (!values)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "%s is NULL", name);
    for (size_t i = 0; i < count; i++)
        if (!isfinite(values[i]))
            return wki_fail(ctx, WK_BAD_ARGUMENT, "a number in %s is not finite", name);
    return WK_OK;
}

static wk_status check_radius(wk_context *ctx, double radius)
{
    if (radius > 0 && isfinite(radius))
        return WK_OK;
    return wki_fail(ctx, WK_BAD_ARGUMENT, "the radius must be finite and above 0");
}

static wk_status check_corners(wk_context *ctx, const double *low, const double *high, size_t axes)
{
    wk_status st = check_finite(ctx, "low", low, axes);
    if (st == WK_OK)
        st = check_finite(ctx, "high", high, axes);
    for (size_t axis = 0; st == WK_OK && axis < axes; axis++)
        if (low[axis] >= high[axis])
            st = wki_fail(ctx, WK_BAD_ARGUMENT, "low is not below high along %c", "xyz"[axis]);
    return st;
}

/* Sets the bounds to those of count points of so many numbers each. */
static void enclose(wk_shape *s, const double *points, size_t count, size_t axes, double margin)
{
    for (size_t axis = 0; axis < 3; axis++) {
        s->low[axis] = axis < axes ? INFINITY : -INFINITY;
        s->high[axis] = -s->low[axis];
        for (size_t i = 0; axis < axes && i < count; i++) {
            s->low[axis] = fmin(s->low[axis], points[i * axes + axis] - margin);
            s->high[axis] = fmax(s->high[axis], points[i * axes + axis] + margin);
        }
    }
}

static wk_status keep(wk_context *ctx, const wk_shape *made, const void *data, size_t bytes,
                      wk_shape **shape)
{
    wk_shape *s = NULL;
    wk_status st = wki_alloc_array(ctx, 1, sizeof *s + bytes, (void **)&s);
    if (st != WK_OK)
        return st;
    *s = *made;
    if (data)
        s->data = memcpy(s + 1, data, bytes);
    *shape = s;
    return WK_OK;
}

wk_status wk_shape_box(wk_context *ctx, const double low[3], const double high[3], wk_shape **shape)
{
    wk_status st = begin(ctx, shape);
    if (st == WK_OK)
        st = check_corners(ctx, low, high, 3);
    if (st != WK_OK)
        return st;
    wk_shape s = {.kind = WKI_BOX};
    memcpy(s.low, low, sizeof s.low);
    memcpy(s.high, high, sizeof s.high);
    return keep(ctx, &s, NULL, 0, shape);
}

static wk_status ball(wk_context *ctx, const double *centre, size_t axes, double radius,
                      wk_shape **shape)
{
    wk_status st = begin(ctx, shape);
    if (st == WK_OK)
        st = check_finite(ctx, "centre", centre, axes);
    if (st == WK_OK)
        st = check_radius(ctx, radius);
    if (st != WK_OK)
        return st;
    wk_shape s = {.kind = axes == 2 ? WKI_CIRCLE : WKI_SPHERE, .radius = radius};
    memcpy(s.origin, centre, axes * sizeof *centre);
    enclose(&s, centre, 1, axes, radius);
    return keep(ctx, &s, NULL, 0, shape);
}

wk_status wk_shape_circle(wk_context *ctx, const double centre[2], double radius, wk_shape **shape)
{
    return ball(ctx, centre, 2, radius, shape);
}

wk_status wk_shape_sphere(wk_context *ctx, const double centre[3], double radius, wk_shape **shape)
{
    return ball(ctx, centre, 3, radius, shape);
}

wk_status wk_shape_cylinder(wk_context *ctx, const double from[3], const double to[3],
                            double radius, wk_shape **shape)
{
    wk_status st = begin(ctx, shape);
    if (st == WK_OK)
        st = check_finite(ctx, "from", from, 3);
    if (st == WK_OK)
        st = check_finite(ctx, "to", to, 3);
    if (st == WK_OK)
        st = check_radius(ctx, radius);
    if (st != WK_OK)
        return st;
    wk_shape s = {.kind = WKI_CYLINDER, .radius = radius};
    for (int axis = 0; axis < 3; axis++) {
        s.origin[axis] = from[axis];
        s.extent[axis] = to[axis] - from[axis];
    }
    double length_squared = wki_dot(s.extent, s.extent);
    if (!isnormal(length_squared))
        return wki_fail(ctx, WK_BAD_ARGUMENT, "the cylinder's ends are %g apart",
                        sqrt(length_squared));
    for (int axis = 0; axis < 3; axis++) {
        double rim = radius * sqrt(1 - s.extent[axis] * s.extent[axis] / length_squared);
        s.low[axis] = fmin(from[axis], to[axis]) - rim;
        s.high[axis] = fmax(from[axis], to[axis]) + rim;
    }
    return keep(ctx, &s, NULL, 0, shape);
}

/* Counts the edges that reach into each band, or with fills lists them. Gives their number. */
static size_t visit_bands(const wk_shape *s, const double *corners, bool fills)
{
    size_t entries = 0;
    for (size_t i = 0; i < s->width; i++) {
        size_t one = band_of(s, corners[2 * i + 1]),
               other = band_of(s, corners[2 * (i ? i : s->width) - 1]);
        entries += wki_max(one, other) - wki_min(one, other) + 1;
        for (size_t band = wki_min(one, other); s->bands && band <= wki_max(one, other); band++)
            if (fills)
                s->bands[--s->bands[band]] = (uint32_t)i;
            else
                s->bands[band]++;
    }
    return entries;
}

static wk_status list_bands(wk_context *ctx, wk_shape *s, const double *corners)
{
    enum { ENTRIES_PER_EDGE = 64 };
    s->height = s->width;
    while (visit_bands(s, corners, false) > ENTRIES_PER_EDGE * s->width)
        s->height /= 2;
    size_t count = s->height + 1 + visit_bands(s, corners, false);
    wk_status st = wki_alloc_array(ctx, count, sizeof *s->bands, (void **)&s->bands);
    if (st != WK_OK)
        return st;
    memset(s->bands, 0, count * sizeof *s->bands);
    s->bands[0] = (uint32_t)s->height + 1;
    visit_bands(s, corners, false);
    for (size_t band = 1; band <= s->height; band++)
        s->bands[band] += s->bands[band - 1];
    visit_bands(s, corners, true);
    return WK_OK;
}

wk_status wk_shape_polygon(wk_context *ctx, const double *corners, size_t count, wk_shape **shape)
{
    WKI_KEEP_SUBNORMALS;
    wk_status st = begin(ctx, shape);
    if (st == WK_OK && (count < 3 || count > WK_MAX_CORNERS))
        st = wki_fail(ctx, WK_BAD_ARGUMENT, "a polygon has from 3 to %d corners, not %zu",
                      WK_MAX_CORNERS, count);
    if (st == WK_OK)
        st = check_finite(ctx, "corners", corners, 2 * count);
    if (st != WK_OK)
        return st;
    wk_shape s = {.kind = WKI_POLYGON, .width = count};
    enclose(&s, corners, count, 2, 0);
    st = list_bands(ctx, &s, corners);
    if (st == WK_OK)
        st = keep(ctx, &s, corners, 2 * count * sizeof *corners, shape);
    if (st != WK_OK)
        free(s.bands);
    return st;
}

wk_status wk_shape_bitmap(wk_context *ctx, const uint8_t *pixels, size_t width, size_t height,
                          const double low[2], const double high[2], wk_shape **shape)
{
    wk_status st = begin(ctx, shape);
    if (st == WK_OK && (!pixels || width == 0 || height > SIZE_MAX / 2 / width))
        st = wki_fail(ctx, WK_BAD_ARGUMENT, "there are no %zu x %zu pixels", width, height);
    if (st == WK_OK)
        st = check_corners(ctx, low, high, 2);
    if (st != WK_OK)
        return st;
    size_t left = width, right = 0, bottom = height, top = 0;
    for (size_t y = 0; y < height; y++)
        for (size_t x = 0; x < width; x++)
            if (pixels[(height - 1 - y) * width + x]) {
                left = wki_min(left, x), right = wki_max(right, x + 1);
                bottom = wki_min(bottom, y), top = y + 1;
            }
    if (right == 0)
        return wki_fail(ctx, WK_BAD_INPUT, "no pixel is solid");
    wk_shape s = {WKI_BITMAP, .origin = {low[0], low[1]},
                  .extent = {high[0] - low[0], high[1] - low[1]}, .width = width, .height = height};
    double corners[4] = {(double)left, (double)bottom, (double)right, (double)top};
    for (int i = 0; i < 4; i++)
        corners[i] = low[i % 2] + corners[i] * s.extent[i % 2] / (double)(i % 2 ? height : width);
    enclose(&s, corners, 2, 2, 0);
    return keep(ctx, &s, pixels, width * height, shape);
}

wk_status wk_shape_voxels(wk_context *ctx, const uint8_t *voxels, const size_t size[3],
                          const double low[3], const double high[3], wk_shape **shape)
{
    wk_status st = begin(ctx, shape);
    if (st == WK_OK &&
        (!voxels || !size || (double)size[0] * (double)size[1] * (double)size[2] > 0x1p60))
        st = wki_fail(ctx, WK_BAD_ARGUMENT, "voxels or size is NULL, or the size is too large");
    if (st == WK_OK)
        st = check_corners(ctx, low, high, 3);
    if (st != WK_OK)
        return st;
    size_t count = size[0] * size[1] * size[2], first = 0;
    while (first < count && !voxels[first])
        first++;
    if (first == count)
        return wki_fail(ctx, WK_BAD_INPUT, "no voxel is solid");
    wk_shape s = {WKI_VOXELS, .width = size[0], .height = size[1], .depth = size[2]};
    for (int axis = 0; axis < 3; axis++) {
        s.origin[axis] = s.low[axis] = low[axis];
        s.high[axis] = high[axis];
        s.extent[axis] = high[axis] - low[axis];
    }
    return keep(ctx, &s, voxels, count, shape);
}

wk_status wk_shape_mesh(wk_context *ctx, const double *corners, size_t triangles, wk_shape **shape)
{
    WKI_KEEP_SUBNORMALS;
    wk_status st = begin(ctx, shape);
    if (st == WK_OK && (triangles == 0 || triangles > (size_t)1 << 28))
        st = wki_fail(ctx, WK_BAD_ARGUMENT, "a mesh has from 1 to 2^28 triangles, not %zu",
                      triangles);
    if (st == WK_OK)
        st = check_finite(ctx, "corners", corners, 9 * triangles);
    if (st != WK_OK)
        return st;
    wk_shape s = {.kind = WKI_MESH};
    enclose(&s, corners, 3 * triangles, 3, 0);
    st = wki_mesh_open(ctx, corners, triangles, s.low, s.high, &s.mesh);
    if (st == WK_OK)
        st = keep(ctx, &s, NULL, 0, shape);
    if (st != WK_OK)
        wki_mesh_close(s.mesh);
    return st;
}

void wk_shape_close(wk_shape *shape)
{
    if (!shape)
        return;
    wki_mesh_close(shape->mesh);
    free(shape->bands);
    free(shape);
}

void wk_shape_bounds(const wk_shape *shape, double low[3], double high[3])
{
    if (!shape || !low || !high)
        return;
    memcpy(low, shape->low, sizeof shape->low);
    memcpy(high, shape->high, sizeof shape->high);
}
