/* The CPU's work on one row of cells, for each precision and set of vector instructions. */
#ifndef WKI_FLOW_CPU_ROWS_H
#define WKI_FLOW_CPU_ROWS_H

#include "flow/solver.h"

/* flow_constants, whose type depends on the precision. */
typedef struct {
    double space[80];
} wki_flow_constants;

typedef struct {
    wki_flow_grid grid; /* with the shift of the step at hand */
    const wki_flow_constants *constants;
    wk_flow_average average;
    int dims;
    bool halves; /* FP16 storage */
    unsigned phases;
    const double *acceleration;
    wki_flow_time time;
} wki_flow_row_step;

/* Rows stream along y and z by the grid's shift. Along x its shift stays 1, and the populations
 * move within their row, so that stores are aligned. A row has ROW_ALIGNMENT spare places on each
 * side, shared with its neighbours, of which it uses the nearest for the values that wrap round. */
typedef struct {
    void (*prepare)(int dims, const wki_flow_physics *physics, wki_flow_constants *constants);

    /* Gives the fixed-point sum of the averaged quantity before the step. */
    uint64_t (*step)(const wki_flow_row_step *now, int y, int z);
    void (*check)(const wki_flow_row_step *now, int y, int z, wki_flow_tally *tally);
} wki_flow_row_kernels;

extern const wki_flow_row_kernels wki_flow_portable_32, wki_flow_portable_64, wki_flow_avx2_32,
    wki_flow_avx2_64, wki_flow_avx512_32, wki_flow_avx512_64;

#endif
