/* Figures and the machine in words, alike in the terminal's table and the command's page. */
#ifndef WKI_BENCH_WORDS_H
#define WKI_BENCH_WORDS_H

#include "warpkit/bench.h"

#include <stdbool.h>

typedef struct {
    char text[320];
} wki_phrase;

/* Three digits with an SI prefix, as "1.25 ms" or "310 GB/s"; "unavailable" for NaN. */
wki_phrase wki_bench_amount(double value, const char *unit);

/* A whole number with commas, as "1,024,000"; with rough, rounded to two digits. "-" for NaN. */
wki_phrase wki_bench_count(double value, bool rough);

/* A ratio to two or three digits, followed by suffix; "-" for NaN. */
wki_phrase wki_bench_ratio(double value, const char *suffix);

/* The median, or why there is none. */
wki_phrase wki_bench_time(const wk_measurement *m);

/* Half the width of the median's interval, as "1.2%"; with too few runs for one, as "n=3". */
wki_phrase wki_bench_margin(const wk_measurement *m);

/* The label of the index-th line about the machine, or NULL past the last. text is "" for a line
 * that does not apply. */
const char *wki_bench_machine_line(const wk_bench_machine *machine, int index, wki_phrase *text);

#endif
