/* Reading a description of a launch: words, shapes, and formulas, which expr/ evaluates. */
#ifndef WKI_TUNE_FORMULA_H
#define WKI_TUNE_FORMULA_H

#include "expr/formula.h"

enum { WKI_MOST_NAMES = 32 };

typedef struct {
    size_t count;
    wki_named_number names[WKI_MOST_NAMES];
} wki_scope;

void wki_scope_add(wki_scope *scope, const char *name, size_t length, double value);

/* After a failure the reading goes on harmlessly, and the first message stays. */
typedef struct {
    wk_context *ctx;
    const char *what, *text; /* for messages */
    const char *at;
    const wki_scope *scope;
    wk_status status;
} wki_scanner;

wki_scanner wki_scan(wk_context *ctx, const char *what, const char *text, const wki_scope *scope);
void wki_scan_fail(wki_scanner *s, const char *problem);

/* Passes over the symbol or whole word if it comes next. */
bool wki_scan_takes(wki_scanner *s, const char *token);

double wki_scan_formula(wki_scanner *s);

/* A formula rounded up, from least to most. */
uint64_t wki_scan_count(wki_scanner *s, uint64_t least, uint64_t most);

/* Gives the number of dimensions; the others are 1. */
int wki_scan_shape(wki_scanner *s, uint64_t most, uint64_t shape[3]);

/* Fails unless all the text has been read; gives the status. */
wk_status wki_scan_end(wki_scanner *s);

#endif
