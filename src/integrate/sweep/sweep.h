/* Sweeps: one integral for each row of a table of parameters.
 *
 * Rows that are alike need alike panels. So the adaptive rule is run on a few pilot rows, and all
 * the rows are then measured on the union of their panels, which suits SIMD and a GPU. Each row has
 * its own error estimate, and interval arithmetic over the parameters' ranges shows that none has a
 * feature that the panels miss. A row that fails is tried with its neighbours, and last alone. */
#ifndef WKI_INTEGRATE_SWEEP_H
#define WKI_INTEGRATE_SWEEP_H

#include "integrate/integral.h"

enum { WKI_MOST_SHARED_PANELS = 128, WKI_MOST_PILOTS = 2 * WKI_MOST_SWEPT + 6 };

typedef struct {
    wki_formula formula; /* in x, and then the swept parameters */
    wki_interval range;
    int swept_count;
    wki_interval box[1 + WKI_MOST_SWEPT]; /* the parameters' ranges, from its second entry on */
    int pilot_count;
    double pilots[WKI_MOST_PILOTS][WKI_MOST_SWEPT];
} wki_sweep_summary;

typedef enum {
    WKI_CAN_SHARE,
    WKI_TOO_UNLIKE, /* fewer rows may share panels */
    WKI_TOO_HARD    /* even the pilots need more than splitting */
} wki_sharing;

typedef struct {
    wki_sharing sharing;
    int panel_count;
    double hidden;
    uint64_t evaluations;
    wki_sweep_point points[WKI_MOST_SHARED_PANELS * WKI_PANEL_POINTS];
} wki_shared_mesh;

typedef struct {
    wk_integral *integral;
    int swept_count;
    int parameters[WK_MAX_PARAMETERS]; /* their indices, which rise */
    const double *columns[WK_MAX_PARAMETERS];
    size_t count;
    double *values, *errors;
    uint8_t *outcomes;

    wki_formula formula; /* without steps if rows cannot share panels */
    wki_interval range;
    wki_shared_mesh *shared;
    _Atomic uint64_t evaluations;
} wki_sweep;

enum {
    WKI_LEAST_SHARING_ROWS = 24, /* fewer cost less than their pilots */
    WKI_CHUNK_ROWS = 256         /* what a thread takes at a time */
};

/* ---- sweep.c ---- */

/* Chooses pilots among so many rows, and finds the mesh that the rows can share, if any. */
wk_status wki_plan_rows(wk_integral *integral, wki_sweep *s, const double *const *columns,
                        size_t count, wki_shared_mesh *shared);

/* Without its arrays. */
wki_sweep_job wki_sweep_job_for(const wki_sweep *s, const wki_shared_mesh *shared);

/* ---- leftovers.c ---- */

/* Does the rows whose errors the first stage left not finite, or all of them without it. */
wk_status wki_finish_sweep(wki_sweep *s, bool was_shared);

/* ---- shared_mesh.c ---- */

wk_status wki_find_shared_mesh(const wk_integral *integral, wki_sweep_summary *rows,
                               wki_shared_mesh *shared);

/* Does the job's rows from first to end. */
void wki_sweep_on_cpu(wki_simd simd, wki_formula formula, const wki_sweep_job *job, size_t first,
                      size_t end);

#endif
