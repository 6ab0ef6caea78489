/* Small text files that are read whole: settings and saved results. */
#ifndef WKI_FORMATS_WHOLE_TEXT_H
#define WKI_FORMATS_WHOLE_TEXT_H

#include "formats/source.h"

/* The text, unpacked, turned from UTF-16 and without a byte order mark. A zero byte follows it.
 * Free the buffer after a failure too. */
wk_status wki_read_whole_text(wk_context *ctx, const wki_origin *origin, size_t most_mib,
                              wki_buffer *text);

#endif
