/* Telling the delimiter from a sample. */
#ifndef WKI_TABLE_DELIMITER_H
#define WKI_TABLE_DELIMITER_H

#include "formats/table/sample.h"

/* dialect has none yet. Leaves the sample cut by any one that was tried. */
char wki_find_delimiter(wki_sample *sample, wki_dialect dialect, wk_format format,
                        const char *path);

/* The same for a table's reader, which also knows tools' output: colons, and rows that begin with
 * columns and end in free text. */
wki_dialect wki_find_dialect(wki_sample *sample, wki_dialect dialect, wk_format format,
                             const char *path);

/* Without a name or a column to say so, it takes even rows under a clear header. */
bool wki_looks_like_table(const wki_sample *sample);

#endif
