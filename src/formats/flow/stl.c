/* STL. A binary file has 80 bytes of any text, a count, and for each triangle a normal, three
 * corners and two spare bytes. Many begin with "solid" as an ASCII file does, so the length
 * decides. Normals are ignored: files often have them wrong. */
#include "core/float_mode.h"
#include "formats/flow/shape_files.h"
#include "formats/sniff.h"

#include <math.h>

enum { TITLE_BYTES = 80, HEAD_BYTES = 84, FACET_BYTES = 50, NORMAL_BYTES = 12 };
static const size_t MOST_BYTES = 4096 * WKI_MIB;

static uint32_t little_word(const unsigned char *bytes)
{
    return bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

static wk_status read_binary(wk_context *ctx, const char *name, const unsigned char *facets,
                             size_t count, wki_buffer *corners)
{
    wk_status st = wki_buffer_resize(ctx, corners, 9 * sizeof(double) * count + 1);
    for (size_t i = 0; st == WK_OK && i < 9 * count; i++) {
        uint32_t bits = little_word(facets + i / 9 * FACET_BYTES + NORMAL_BYTES + i % 9 * 4);
        float value = 0;
        memcpy(&value, &bits, sizeof value);
        if (!isfinite(value))
            return wki_fail(ctx, WK_BAD_INPUT, "%s: a corner of triangle %zu is not finite", name,
                            i / 9 + 1);
        ((double *)corners->data)[i] = value;
        corners->used += sizeof(double);
    }
    return st;
}

/* Exporters under some locales write decimal commas; only blanks part STL's numbers. */
static wk_status read_vertex(const wki_flow_text *text, wki_span *line, wki_buffer *corners)
{
    double corner[3];
    for (int axis = 0; axis < 3; axis++) {
        char digits[128];
        size_t length = 0;
        for (*line = wki_span_trim(*line); line->begin < line->end && length < sizeof digits &&
                                           *line->begin != ' ' && *line->begin != '\t';
             line->begin++)
            digits[length++] = (char)(*line->begin == ',' ? '.' : *line->begin);
        if (!wki_word_number((wki_span){digits, digits + length}, &corner[axis]))
            return wki_text_fail(text, "a vertex has three numbers, and \"%s\" is none",
                                 wki_excerpt_of(digits, length).text);
    }
    return wki_buffer_append(text->ctx, corners, corner, sizeof corner);
}

/* vertices counts those of the present facet. */
static wk_status read_line(const wki_flow_text *text, wki_span line, size_t *vertices,
                           wki_buffer *corners)
{
    wk_status st = WK_OK;
    for (wki_span word; st == WK_OK && wki_take_word(&line, &word);) {
        if (wki_span_is(word, "solid") || wki_span_is(word, "endsolid"))
            break;
        if (wki_span_is(word, "vertex")) {
            ++*vertices;
            st = read_vertex(text, &line, corners);
        } else if (wki_span_is(word, "endloop")) {
            if (*vertices != 3)
                return wki_text_fail(text, "a facet has 3 vertices, not %zu", *vertices);
            *vertices = 0;
        }
    }
    return st;
}

static wk_status read_ascii(wk_context *ctx, const wki_origin *origin, wki_buffer *corners)
{
    wki_flow_text text;
    size_t vertices = 0;
    wk_status st = wki_text_open(ctx, origin, MOST_BYTES, &text);
    for (wki_span line; st == WK_OK && wki_text_line(&text, &line);)
        st = read_line(&text, line, &vertices, corners);
    if (st == WK_OK && vertices != 0)
        st = wki_text_fail(&text, "the file ends within a facet: export it again");
    wki_text_close(&text);
    return st;
}

static wk_status read_either(wk_context *ctx, char *name, const wki_buffer *file,
                             wki_buffer *corners)
{
    const unsigned char *bytes = file->data;
    size_t head = wki_min(file->used, WKI_SNIFF_BYTES);
    size_t promised = file->used >= HEAD_BYTES ? little_word(bytes + TITLE_BYTES) : 0;
    size_t held = file->used >= HEAD_BYTES ? (file->used - HEAD_BYTES) / FACET_BYTES : 0;
    bool is_text = wki_count_controls(file->data, head) == 0 ||
                   wki_find_utf16(file->data, head, true) != WKI_ANY_ENCODING;
    if (promised > 0 && promised == held)
        return read_binary(ctx, name, bytes + HEAD_BYTES, held, corners);
    if (is_text)
        return read_ascii(ctx, &(wki_origin){name, false, file->data, file->used}, corners);
    wk_status st = wki_refuse_foreign(ctx, name, file->data, head);
    if (st != WK_OK)
        return st;
    return wki_fail(ctx, WK_BAD_INPUT,
                    "%s is cut short, or is no STL file: it promises %zu triangles and has room "
                    "for %zu",
                    name, promised, held);
}

wk_status wki_read_triangles(wk_context *ctx, const wki_origin *origin, wki_buffer *corners)
{
    wki_buffer file = {0};
    wk_status st = wki_load_bytes(ctx, origin, MOST_BYTES, &file);
    if (st == WK_OK)
        st = read_either(ctx, origin->name, &file, corners);
    wki_buffer_free(&file);
    if (st == WK_OK && corners->used == 0)
        return wki_fail(ctx, WK_BAD_INPUT, "%s has no triangles: is it an STL file?", origin->name);
    return st;
}

wk_status wki_shape_of_triangles(wk_context *ctx, const char *name, wki_buffer *corners,
                                 const double transform[12], wk_shape **shape)
{
    double *numbers = corners->data;
    size_t count = corners->used / sizeof *numbers;
    for (size_t at = 0; transform && at < count; at += 3) {
        double x = numbers[at], y = numbers[at + 1], z = numbers[at + 2];
        for (size_t axis = 0; axis < 3; axis++) {
            const double *row = transform + 4 * axis;
            numbers[at + axis] = row[0] * x + row[1] * y + row[2] * z + row[3];
        }
    }
    wk_status st = wk_shape_mesh(ctx, numbers, count / 9, shape);
    return st == WK_OK ? st : wki_fail(ctx, st, "%s: %s", name, wk_error(ctx));
}

wk_status wk_shape_read_stl(wk_context *ctx, const char *path, const double transform[12],
                            wk_shape **shape)
{
    WKI_KEEP_SUBNORMALS;
    if (shape)
        *shape = NULL;
    wk_status st = wki_usable(ctx);
    if (st != WK_OK)
        return st;
    if (!path)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "path is NULL");
    wki_buffer corners = {0};
    wki_origin origin = wki_origin_of_path(path);
    st = wki_read_triangles(ctx, &origin, &corners);
    if (st == WK_OK)
        st = wki_shape_of_triangles(ctx, origin.name, &corners, transform, shape);
    wki_buffer_free(&corners);
    return st;
}
