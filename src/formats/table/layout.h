/* What the sample shows of a table beyond its delimiter and its header: row names, free text at the
 * end of rows, and columns that only seem to be text. */
#ifndef WKI_TABLE_LAYOUT_H
#define WKI_TABLE_LAYOUT_H

#include "formats/table/table.h"

/* header may be NULL. first is the first row of data. */

/* Sets the width, the row names and whether rows may be wider, before the keys are looked for. */
void wki_find_layout(wki_sample *sample, const wki_sample_row *header, size_t first,
                     wki_table *table);

/* Once they are found: refuses keys whose cells cannot be told from their neighbours. */
wk_status wki_place_keys(const wki_sample *sample, const wki_sample_row *header, size_t first,
                         const char *file, wki_table *table);

/* Sets has_quantities and has_long_numbers of each key, and may_be_table. */
void wki_inspect_keys(const wki_sample *sample, size_t first, wki_table *table);

#endif
