#include "formats/whole_text.h"

#include "formats/sniff.h"

wk_status wki_read_whole_text(wk_context *ctx, const wki_origin *origin, size_t most_mib,
                              wki_buffer *text)
{
    wki_source *source = NULL;
    const char *head = NULL;
    size_t count = 0;
    wk_status st = wki_source_open(ctx, origin, false, &source);
    if (st == WK_OK)
        st = wki_source_peek(source, WKI_SNIFF_BYTES, &head, &count);
    wki_encoding utf16 = st == WK_OK ? wki_find_utf16(head, count, false) : WKI_ANY_ENCODING;
    if (utf16 != WKI_ANY_ENCODING)
        st = wki_source_decode(&source, utf16);
    if (st == WK_OK)
        st = wki_source_peek(source, 3, &head, &count);
    if (st == WK_OK && wki_begins_with(head, count, "\uFEFF", 3))
        wki_source_skip(source, 3);
    if (st == WK_OK)
        st = wki_source_fill(source, text, most_mib * WKI_MIB + 1, &(wki_work){0});
    wki_source_close(source);
    if (st == WK_OK && text->used > most_mib * WKI_MIB)
        return wki_fail(ctx, WK_BAD_INPUT, "%s is above the limit of %zu MiB", origin->name,
                        most_mib);
    if (st == WK_OK)
        st = wki_buffer_append(ctx, text, "", 1);
    text->used -= st == WK_OK;
    return st;
}
