/* A PNG picture as solid and open pixels. libpng widens every kind to 8-bit RGBA, a row at a time.
 */
#include "core/memory.h"
#include "formats/flow/shape_files.h"
#include "formats/sniff.h"

#include <png.h>
#include <stdlib.h>

enum { MOST_PIXELS = 1 << 28, SIGNATURE_BYTES = 8 };

typedef struct {
    wk_context *ctx;
    const char *name;
    wki_span rest;
    bool light_is_solid;
    uint8_t *row;
    wki_mask *mask;
} reading;

static void on_error(png_structp png, png_const_charp message)
{
    const reading *r = png_get_error_ptr(png);
    wki_set_error(r->ctx, "%s: the picture is damaged (%s): save it again", r->name, message);
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, png_const_charp message)
{
    (void)png, (void)message;
}

static void give_bytes(png_structp png, png_bytep to, size_t count)
{
    reading *r = png_get_io_ptr(png);
    if (count > wki_span_bytes(r->rest))
        png_error(png, "it is cut short");
    memcpy(to, r->rest.begin, count);
    r->rest.begin += count;
}

static bool is_solid(const reading *r, const uint8_t rgba[4])
{
    /* The luma of ITU-R BT.601, in thousandths. */
    bool light = 299 * rgba[0] + 587 * rgba[1] + 114 * rgba[2] >= 127500;
    return rgba[3] >= 128 && light == r->light_is_solid;
}

/* Takes the pixels from column x and row y on, so many apart: one pass of an interlaced picture. */
static void read_pass(png_structp png, const reading *r, int x, int y, int across, int down)
{
    wki_mask *mask = r->mask;
    for (size_t row = (size_t)y; (size_t)x < mask->width && row < mask->height;
         row += (size_t)down) {
        png_read_row(png, r->row, NULL);
        const uint8_t *pixel = r->row;
        for (size_t column = (size_t)x; column < mask->width; column += (size_t)across, pixel += 4)
            mask->solid[row * mask->width + column] = is_solid(r, pixel);
    }
}

static wk_status read_pixels(png_structp png, png_infop info, reading *r)
{
    png_set_read_fn(png, r, give_bytes);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_read_info(png, info);
    wki_mask *mask = r->mask;
    mask->width = png_get_image_width(png, info);
    mask->height = png_get_image_height(png, info);
    if (mask->width * mask->height > MOST_PIXELS)
        return wki_fail(r->ctx, WK_BAD_INPUT,
                        "%s has %zu x %zu pixels, above the limit of 2^28: scale it down", r->name,
                        mask->width, mask->height);
    png_set_expand(png);
    png_set_strip_16(png);
    png_set_gray_to_rgb(png);
    png_set_add_alpha(png, 0xFF, PNG_FILLER_AFTER);
    png_read_update_info(png, info);
    wk_status st = wki_alloc_array(r->ctx, mask->width, 4, (void **)&r->row);
    if (st == WK_OK)
        st = wki_alloc_array(r->ctx, mask->width, mask->height, (void **)&mask->solid);
    if (st != WK_OK)
        return st;
    if (png_get_interlace_type(png, info) == PNG_INTERLACE_NONE)
        read_pass(png, r, 0, 0, 1, 1);
    else
        for (int pass = 0; pass < PNG_INTERLACE_ADAM7_PASSES; pass++)
            read_pass(png, r, PNG_PASS_START_COL(pass), PNG_PASS_START_ROW(pass),
                      PNG_PASS_COL_OFFSET(pass), PNG_PASS_ROW_OFFSET(pass));
    return WK_OK;
}

static wk_status guarded(png_structp png, png_infop info, reading *r)
{
    if (setjmp(png_jmpbuf(png)))
        return WK_BAD_INPUT;
    return read_pixels(png, info, r);
}

wk_status wki_read_slice(wk_context *ctx, const wki_origin *origin, bool light_is_solid,
                         wki_mask *mask)
{
    wki_buffer bytes = {0};
    *mask = (wki_mask){0};
    wk_status st = wki_load_bytes(ctx, origin, 2048 * WKI_MIB, &bytes);
    if (st == WK_OK &&
        (bytes.used < SIGNATURE_BYTES || png_sig_cmp(bytes.data, 0, SIGNATURE_BYTES)))
        st = wki_fail(ctx, WK_BAD_INPUT, "%s is not a PNG picture: save it as one", origin->name);
    if (st == WK_OK) {
        const char *begin = bytes.data;
        reading r = {ctx, origin->name, {begin, begin + bytes.used}, light_is_solid, NULL, mask};
        png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, &r, on_error, on_warning);
        png_infop info = png ? png_create_info_struct(png) : NULL;
        if (info)
            st = guarded(png, info, &r);
        else
            st = wki_fail(ctx, WK_OUT_OF_MEMORY, "out of memory");
        png_destroy_read_struct(&png, &info, NULL);
        free(r.row);
    }
    wki_buffer_free(&bytes);
    return st;
}

wk_status wki_read_mask(wk_context *ctx, const wki_origin *origin, bool light_is_solid,
                        wki_mask *mask)
{
    wk_status st = wki_read_slice(ctx, origin, light_is_solid, mask);
    if (st != WK_OK || memchr(mask->solid, 1, mask->width * mask->height))
        return st;
    return wki_fail(ctx, WK_BAD_INPUT,
                    "%s has no solid pixel: those are the opaque ones %s than mid-grey, and "
                    "invert takes the others",
                    origin->name, light_is_solid ? "lighter" : "darker");
}

wk_status wk_shape_read_png(wk_context *ctx, const char *path, const double low[2],
                            const double high[2], unsigned flags, wk_shape **shape)
{
    if (shape)
        *shape = NULL;
    wk_status st = wki_usable(ctx);
    if (st != WK_OK)
        return st;
    if (!path || flags & ~(unsigned)WK_SHAPE_LIGHT_IS_SOLID)
        return wki_fail(ctx, WK_BAD_ARGUMENT, path ? "flags has an unknown bit" : "path is NULL");
    wki_mask mask;
    wki_origin origin = wki_origin_of_path(path);
    st = wki_read_mask(ctx, &origin, flags != 0, &mask);
    if (st == WK_OK)
        st = wk_shape_bitmap(ctx, mask.solid, mask.width, mask.height, low, high, shape);
    free(mask.solid);
    return st;
}
