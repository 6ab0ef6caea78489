/* The header is a Python dict with exactly the keys descr, fortran_order and shape. It is parsed,
 * never evaluated. */
#include "formats/npy.h"

#include "core/arrays.h"
#include "core/types.h"

#include <stdio.h>
#include <string.h>

enum { MOST_HEADER_BYTES = 1 << 20, HEADER_ALIGNMENT = 64 };

static const char NATIVE_ORDER = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>';
static const char OTHER_ORDER = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '>' : '<';

typedef struct {
    const char *at, *end;
} cursor;

static bool take(cursor *c, const char *word)
{
    while (c->at < c->end && (*c->at == ' ' || (*c->at >= '\t' && *c->at <= '\r')))
        c->at++;
    size_t length = strlen(word);
    if ((size_t)(c->end - c->at) < length || memcmp(c->at, word, length) != 0)
        return false;
    c->at += length;
    return true;
}

static bool take_string(cursor *c, wki_excerpt *string)
{
    if (!take(c, "'") && !take(c, "\""))
        return false;
    const char *close = memchr(c->at, c->at[-1], (size_t)(c->end - c->at));
    if (!close)
        return false;
    *string = wki_excerpt_of(c->at, (size_t)(close - c->at));
    c->at = close + 1;
    return true;
}

static bool take_shape(cursor *c, wki_npy *npy)
{
    if (!take(c, "("))
        return false;
    npy->count = 1;
    npy->dimensions = 0;
    while (!take(c, ")")) {
        const char *digits = c->at;
        size_t length = 0;
        for (; c->at < c->end && *c->at >= '0' && *c->at <= '9' && c->at - digits < 18; c->at++)
            length = 10 * length + (size_t)(*c->at - '0');
        if (c->at == digits || npy->dimensions == WKI_MOST_DIMENSIONS ||
            __builtin_mul_overflow(npy->count, length, &npy->count))
            return false;
        npy->shape[npy->dimensions++] = length;
        take(c, "L"); /* from Python 2 */
        if (!take(c, ","))
            return take(c, ")");
    }
    return true;
}

static bool parse_dict(cursor *c, wki_npy *npy, wki_excerpt *descr)
{
    unsigned found = 0;
    bool more = take(c, "{");
    for (wki_excerpt key; more && take_string(c, &key) && take(c, ":"); more = take(c, ",")) {
        if (strcmp(key.text, "descr") == 0 && take(c, "[")) {
            *descr = (wki_excerpt){"|V"};
            return true;
        }
        if (strcmp(key.text, "descr") == 0 && take_string(c, descr)) {
            found |= 1;
        } else if (strcmp(key.text, "shape") == 0 && take_shape(c, npy)) {
            found |= 2;
        } else if (strcmp(key.text, "fortran_order") == 0 &&
                   ((npy->fortran_order = take(c, "True")) || take(c, "False"))) {
            found |= 4;
        } else {
            return false;
        }
    }
    return found == 7 && take(c, "}");
}

static char kind_of(wk_type type)
{
    if (wki_type_is_float(type))
        return 'f';
    return wki_type_is_signed_integer(type) ? 'i' : 'u';
}

static const char *describe_kind(char kind)
{
    switch (kind) {
    case 'O':
        return "Python objects";
    case 'U':
    case 'S':
        return "strings";
    case 'c':
        return "complex numbers";
    case 'V':
        return "records";
    default:
        return "an unsupported type";
    }
}

static wk_status find_type(wk_context *ctx, const char *name, const char *descr, wki_npy *npy)
{
    const char *code = descr + (*descr && strchr("<>|=", *descr));
    npy->boolean = strcmp(code, "b1") == 0;
    if ((*code == 'M' || *code == 'm') && code[1] == '8' && strlen(code) < sizeof npy->time_code &&
        !code[2 + strspn(code + 2, "[]0123456789YMWDhmsunpfa")]) {
        memcpy(npy->time_code, code, strlen(code) + 1);
        code = "i8";
    }
    for (int type = 0; type < WKI_TYPE_COUNT; type++) {
        size_t bytes = wki_type_bytes((wk_type)type);
        char wanted[] = {kind_of((wk_type)type), (char)('0' + bytes), '\0'};
        if (type != WK_BF16 && strcmp(npy->boolean ? "u1" : code, wanted) == 0) {
            npy->type = (wk_type)type;
            npy->swapped = *descr == OTHER_ORDER && bytes > 1;
            return WK_OK;
        }
    }
    return wki_fail(ctx, WK_BAD_INPUT,
                    "%s holds %s (dtype %s): save it as integers or floats, as with "
                    "array.astype(\"float64\")",
                    name, describe_kind(*code), descr);
}

wk_status wki_npy_read(wk_context *ctx, wki_source *source, const char *name, wki_npy *npy)
{
    *npy = (wki_npy){0};
    const char *bytes = NULL;
    size_t count = 0;
    wk_status st = wki_source_peek(source, 12, &bytes, &count);
    if (st != WK_OK)
        return st;
    if (memcmp(bytes, WKI_NPY_MAGIC, wki_min(count, WKI_NPY_MAGIC_BYTES)) != 0)
        return wki_fail(ctx, WK_BAD_INPUT,
                        "%s does not begin as a .npy file does: if it is something else, say what "
                        "with --input-format",
                        name);
    size_t start = 12;
    size_t length = 0;
    if (count == 12) {
        if (bytes[6] < 1 || bytes[6] > 3)
            return wki_fail(ctx, WK_BAD_INPUT, "%s is of .npy version %d, and only 1 to 3 are read",
                            name, (unsigned char)bytes[6]);
        start = bytes[6] == 1 ? 10 : 12;
        for (size_t i = start; i-- > 8;)
            length = length << 8 | (unsigned char)bytes[i];
    }
    if (length > MOST_HEADER_BYTES)
        return wki_fail(ctx, WK_BAD_INPUT, "%s claims a header of %zu bytes: it is damaged", name,
                        length);
    st = wki_source_peek(source, start + length, &bytes, &count);
    if (st != WK_OK)
        return st;
    if (count < start + length)
        return wki_fail(ctx, WK_BAD_INPUT,
                        "%s is truncated: it ends within its header, after %zu bytes", name, count);
    cursor c = {bytes + start, bytes + count};
    wki_excerpt descr = {""};
    if (!parse_dict(&c, npy, &descr) || npy->count > WKI_MAX_ARRAY_BYTES / 8)
        return wki_fail(ctx, WK_BAD_INPUT, "%s has a damaged header: %s", name,
                        wki_excerpt_of(bytes + start, length).text);
    wki_source_skip(source, count);
    return find_type(ctx, name, descr.text, npy);
}

size_t wki_npy_header(const wki_npy *npy, char header[WKI_NPY_HEADER_ROOM])
{
    enum { START = 10 };
    size_t item_bytes = wki_type_bytes(npy->type);
    int order = npy->swapped ? OTHER_ORDER : NATIVE_ORDER;
    size_t used = START;
    char code[] = {(char)(npy->boolean ? 'b' : kind_of(npy->type)), (char)('0' + item_bytes), '\0'};
    used += (size_t)sprintf(header + used, "{'descr': '%c%s', 'fortran_order': False, 'shape': (",
                            item_bytes == 1 ? '|' : order, *npy->time_code ? npy->time_code : code);
    for (int i = 0; i < npy->dimensions; i++)
        used += (size_t)sprintf(header + used, "%s%zu", i ? ", " : "", npy->shape[i]);
    used += (size_t)sprintf(header + used, "%s), }", npy->dimensions == 1 ? "," : "");
    size_t total = wki_round_up(used + 1, HEADER_ALIGNMENT);
    memset(header + used, ' ', total - used);
    header[total - 1] = '\n';
    const char lead[] = WKI_NPY_MAGIC "\x01"; /* its terminator is the minor version */
    memcpy(header, lead, sizeof lead);
    header[8] = (char)((total - START) & 0xFF);
    header[9] = (char)((total - START) >> 8);
    return total;
}

void wki_npy_to_c_order(const wki_npy *npy, const char *from, char *to)
{
    size_t item_bytes = wki_type_bytes(npy->type);
    size_t strides[WKI_MOST_DIMENSIONS] = {0};
    size_t index[WKI_MOST_DIMENSIONS] = {0};
    for (int axis = 0; axis < npy->dimensions; axis++)
        strides[axis] = axis ? strides[axis - 1] * npy->shape[axis - 1] : item_bytes;
    for (size_t i = 0, offset = 0; i < npy->count; i++) {
        memcpy(to + i * item_bytes, from + offset, item_bytes);
        for (int axis = npy->dimensions - 1; axis >= 0; axis--) {
            offset += strides[axis];
            if (++index[axis] < npy->shape[axis])
                break;
            offset -= strides[axis] * npy->shape[axis];
            index[axis] = 0;
        }
    }
}

void wki_npy_decode(const wki_npy *npy, void *elements, size_t count)
{
    if (npy->swapped)
        wki_swap_bytes(elements, elements, count, wki_element_bytes(npy));
    if (npy->boolean)
        for (uint8_t *flag = elements, *end = flag + count; flag < end; flag++)
            *flag = *flag != 0;
}

void wki_swap_bytes(void *to, const void *from, size_t count, size_t item_bytes)
{
    for (size_t i = 0; i < count && item_bytes == 2; i++)
        ((uint16_t *)to)[i] = __builtin_bswap16(((const uint16_t *)from)[i]);
    for (size_t i = 0; i < count && item_bytes == 4; i++)
        ((uint32_t *)to)[i] = __builtin_bswap32(((const uint32_t *)from)[i]);
    for (size_t i = 0; i < count && item_bytes == 8; i++)
        ((uint64_t *)to)[i] = __builtin_bswap64(((const uint64_t *)from)[i]);
}
