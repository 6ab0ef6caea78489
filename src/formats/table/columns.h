/* Finding the columns that the user has named. */
#ifndef WKI_TABLE_COLUMNS_H
#define WKI_TABLE_COLUMNS_H

#include "formats/table/table.h"

/* How many of the input's columns are names in the row. Numbers that could be places in it count
 * only with places_too. */
int wki_names_in_row(const wki_sample *sample, const wki_sample_row *row, bool places_too);

/* How many of the input's columns cannot be places in a row of that width, so must be names. */
int wki_names_wanted(const wk_input *input, size_t width);

/* Sets the table's keys. header is NULL where there is none. */
wk_status wki_find_keys(const wki_sample *sample, const wki_sample_row *header, const char *file,
                        wki_table *table);

/* Ignoring letter case, outer spaces and the difference between UTF-8 and Windows-1252. */
bool wki_same_name(wki_cell cell, wki_cell other);

#endif
