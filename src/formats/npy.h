/* The header of NumPy's .npy format (numpy.lib.format), versions 1 to 3. */
#ifndef WKI_FORMATS_NPY_H
#define WKI_FORMATS_NPY_H

#include "formats/source.h"

#define WKI_NPY_MAGIC "\x93NUMPY"
enum { WKI_NPY_MAGIC_BYTES = 6, WKI_MOST_DIMENSIONS = 64, WKI_NPY_HEADER_ROOM = 2048 };

typedef struct {
    wk_type type;
    bool boolean;       /* held as WK_U8 */
    bool swapped;       /* the other byte order than this machine's */
    char time_code[16]; /* as "M8[ns]" for dates or durations, held as WK_I64; else "" */
    /* NaT is the least i64. For an ascending sort each is held less one, so that NaT wraps to last.
     */
    bool shifted;
    bool fortran_order;
    int dimensions;
    size_t shape[WKI_MOST_DIMENSIONS];
    size_t count;
} wki_npy;

/* Never 0, so that it can divide. */
static inline size_t wki_element_bytes(const wki_npy *npy)
{
    return wki_max(wki_type_bytes(npy->type), 1);
}

/* Reads the header, and leaves the source at the first element. */
wk_status wki_npy_read(wk_context *ctx, wki_source *source, const char *name, wki_npy *npy);

/* The header that NumPy would write, in C order; gives its length. */
size_t wki_npy_header(const wki_npy *npy, char header[WKI_NPY_HEADER_ROOM]);

/* Copies the elements from Fortran's order, in which the first axis varies fastest. */
void wki_npy_to_c_order(const wki_npy *npy, const char *from, char *to);

/* Gives a file's elements this machine's byte order, and makes each true 1: NumPy saves whatever
 * byte an array holds, and Pillow's hold 255. */
void wki_npy_decode(const wki_npy *npy, void *elements, size_t count);

/* Reverses the bytes of each element. to may equal from. */
void wki_swap_bytes(void *to, const void *from, size_t count, size_t item_bytes);

#endif
