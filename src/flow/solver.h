/* A solver's state, and what its files ask of each other. */
#ifndef WKI_FLOW_SOLVER_H
#define WKI_FLOW_SOLVER_H

#include "core/context.h"
#include "flow/lattice.h"
#include "flow/signal.h"

WKI_BEGIN_C

typedef enum { FOUR_KERNELS, FUSED, MULTI_STEP } wki_flow_variant;

/* Checkpoints hold a hash of these numbers. */
typedef enum { PERIODIC, OUTLET, MOVING_WALL, WALL, INLET, OPEN, SLIP } wki_flow_face_kind;

typedef struct {
    wki_flow_face_kind kind;
    wk_flow_profile profile;
    double velocity[3]; /* or an open face's stream */
    double density;
    double flow_rate;  /* of an inlet, or 0 */
    double absorption; /* of an open face */
    bool has_stream;
} wki_flow_face;

/* Each array has an item for each cell of the whole grid's layer beside the inlet. */
typedef struct {
    uint8_t *window; /* NULL for the whole face */
    float *shares;   /* of the face's velocity; NULL on a plain face */
    double scale;    /* of the shares */
    wk_flow *layer;  /* for a part of a grid: a solver that holds the obstacles of that layer */
} wki_flow_inlet;

typedef struct {
    double velocity[3], spin[3], centre[3];
} wki_flow_motion;

/* A shape's surface, on the link that reaches a solid cell along a direction. */
typedef struct {
    size_t link;    /* the solid cell's number * MAX_DIRECTIONS + the direction */
    float distance; /* from the fluid cell's centre, in links */
} wki_flow_crossing;

typedef struct {
    void *items;
    size_t count, capacity;
} wki_flow_list;

/* Makes room for more items. */
wk_status wki_flow_reserve(wk_context *ctx, wki_flow_list *list, size_t more, size_t item_bytes);

/* How a GPU takes several steps of a flat grid. */
typedef enum { ANY_WALK, IN_STRIPS, IN_PATCHES } wki_flow_walk;

/* The work of a pass. Tests set parts of it before the start; the back end settles those left 0. */
typedef struct {
    int steps_per_pass;
    int lines_per_task; /* rows of a band, a strip or a patch, or planes of a tile */
    wki_flow_walk walk;
    int patch_width;
} wki_flow_tuning;

enum { STEPS_BETWEEN_CHECKS = 480 };

typedef struct {
    size_t (*memory_bytes)(const wk_flow *flow);

    /* Fills in flow->grid, with these populations, as stored, in every cell. */
    wk_status (*start)(wk_flow *flow, const void *populations);
    void (*stop)(wk_flow *flow);

    /* Takes the steps that follow info.step + done, and adds the averaged quantity's fixed-point
     * sum before each to flow->sums, from done on. A GPU only queues them. */
    wk_status (*step)(wk_flow *flow, int done, int steps);

    /* Checks the cells, so many steps after info.step, and moves those steps' sums out. */
    wk_status (*check)(wk_flow *flow, int steps, uint64_t *sums, wki_flow_tally *tally);

    /* Between grids in the back end's memory. A GPU only queues it. */
    wk_status (*copy)(wk_flow *flow, const wki_flow_copy *copy);

    /* Copies the cells' populations to or from an array that holds them cell by cell. */
    wk_status (*exchange)(wk_flow *flow, const wki_flow_cells *cells, void *array, wk_memory kind,
                          bool to_grid);

    /* add_sample for every owned cell, with flow->statistics in the back end's memory. NULL where
     * the host keeps and updates them. */
    wk_status (*sample)(wk_flow *flow, float weight);
} wki_flow_back_end;

/* add_sample on the host, for cells whose populations a back end's exchange has given. */
void wki_flow_sample_cells_32(wk_flow *flow, const wki_flow_cells *cells, void *stored,
                              float weight);
void wki_flow_sample_cells_64(wk_flow *flow, const wki_flow_cells *cells, void *stored,
                              float weight);

extern const wki_flow_back_end wki_flow_cpu, wki_flow_gpu, wki_flow_slabs;

/* A grid that stays on the host, and passes through the GPU in info.slabs parts along its last
 * axis.
 */
typedef struct {
    int lines;            /* rows or planes that the GPU holds: a slab and its two margins */
    int steps;            /* for each pass; a margin has one line more */
    wk_flow *window;      /* on the GPU */
    wki_flow_tally tally; /* of the last pass */
} wki_flow_slab_plan;

struct wk_flow {
    wk_context *ctx;
    wk_flow_info info;
    wki_flow_physics physics;
    double initial_velocity[3];
    wki_flow_face faces[FACES];
    wki_flow_inlet inlets[FACES];
    wki_signal signals[VARIED_TARGETS];
    wki_flow_motion motions[WK_MAX_BODIES];
    bool encloses[WK_MAX_BODIES]; /* the body has an inverted shape */
    int driven_axis;              /* -1 for none */
    size_t driven_index, averaged_column;

    /* For the checkpoints of the first release: a parabola spans its whole face, whatever blocks
     * it, any body may spin, and shapes are known by their test alone. */
    bool first_rules;

    wki_flow_variant variant;
    unsigned block[2], blocks[2];
    bool in_place_asked;
    wki_flow_tuning tuning;
    uint64_t planned_steps;
    size_t reserved_bytes; /* of the GPU's memory, which the plan must leave to the caller */
    wki_flow_slab_plan slabs;

    /* The cells that it holds, on the host: its own, their halos, and one more layer so that the
     * halos' outermost cells know their neighbours. Cell 0 is cell origin of the whole grid. */
    wki_flow_grid geometry;
    int64_t origin[3];
    uint8_t *kinds; /* NULL until a cell is first marked */
    uint32_t *link_rows;
    wki_flow_list crossings, links;
    wki_flow_list missed_shapes; /* a byte for each shape: 1 + its body if no held cell is in it */
    wki_flow_list body_boundary, face_boundary; /* the owned fluid cells beside those, by number */

    wki_processor processor;
    const wki_flow_back_end *back_end; /* NULL until started */
    wki_flow_grid grid;                /* as geometry, with the back end's arrays */
    void *memory;                      /* the back end's */
    void *spare_populations, *kernels_memory;
    bool keeps_statistics;
    wki_flow_statistics *statistics; /* by cell number */
    uint64_t
        *sums; /* STEPS_BETWEEN_CHECKS, in the back end's memory; windows add to their grid's */

    /* For the CPU, which leaves out the rows that cannot reach an owned cell. After the next call's
     * steps, so many layers round the owned cells must have taken the last of them. */
    int reach;

    /* If set, the CPU calls it from the caller's thread now and then while it steps. */
    void (*meanwhile)(void *user);
    void *meanwhile_user;
};

static inline size_t wki_flow_rows(const wk_flow *flow)
{
    return (size_t)flow->geometry.size[1] * (size_t)flow->geometry.size[2];
}

static inline size_t wki_flow_cell_count(const wk_flow *flow)
{
    return flow->geometry.cell_pitch * wki_flow_rows(flow);
}

/* The whole grid's coordinate of a held one. */
static inline int64_t wki_flow_global(const wk_flow *flow, int axis, int i)
{
    int64_t n = (int64_t)flow->info.size[axis];
    return ((flow->origin[axis] + i) % n + n) % n;
}

/* The first held coordinate that is a copy of the whole grid's; more follow at info.size apart. */
static inline int64_t wki_flow_first_copy(const wk_flow *flow, int axis, int64_t global)
{
    int64_t n = (int64_t)flow->info.size[axis];
    return ((global - flow->origin[axis]) % n + n) % n;
}

static inline size_t wki_flow_cell_bytes(const wk_flow *flow)
{
    return (size_t)flow->info.directions * flow->info.population_bytes;
}

static inline size_t wki_flow_statistics_bytes(const wk_flow *flow)
{
    return flow->keeps_statistics ? wki_flow_cell_count(flow) * sizeof(wki_flow_statistics) : 0;
}

/* For a cell; 0 if it is no wk_flow_field. */
static inline size_t wki_flow_field_numbers(wk_flow_field field)
{
    static const size_t numbers[] = {1, 1, 3, 5, 6, 5, 5};
    return (unsigned)field < WKI_COUNT_OF(numbers) ? numbers[field] : 0;
}

/* Whether the face's layer of cells is solid. An absorbing face needs solid cells beyond it, which
 * are the opposite face's if that has any. */
static inline bool wki_flow_has_layer(const wk_flow *flow, int face)
{
    wki_flow_face_kind kind = flow->faces[face].kind, other = flow->faces[face ^ 1].kind;
    return kind == OPEN ? flow->faces[face].absorption > 0 && (other == OPEN || other == OUTLET)
                        : kind > OUTLET;
}

/* Then it has no halo. A part that owns every cell may have one, as its own neighbour. */
static inline bool wki_flow_is_whole(const wk_flow *flow)
{
    const int *margin = flow->geometry.owned_low;
    return margin[0] + margin[1] + margin[2] == 0;
}

/* setup.c: refusals of a solver that has started, or has not. */
wk_status wki_flow_before_start(const wk_flow *flow);
wk_status wki_flow_after_start(const wk_flow *flow);
wk_status wki_flow_check_body(const wk_flow *flow, int body);
wk_status wki_flow_check_face(const wk_flow *flow, wk_flow_face face);

/* plan.c: refuses cells that no memory here could describe, and otherwise allocates flow->kinds. */
wk_status wki_flow_need_kinds(wk_flow *flow);

/* geometry.c: marks faces, links and special cells, and counts them. Undoing that leaves the
 * obstacles, but for their cells in a face's layer. */
wk_status wki_flow_build_geometry(wk_flow *flow);
void wki_flow_undo_geometry(wk_flow *flow);

/* trace.c: once the crossings are sorted, the distance in links to the nearest surface on the
 * link that reaches a solid cell along q; a half if there is none. */
void wki_flow_sort_crossings(wk_flow *flow);
double wki_flow_wall_distance(const wk_flow *flow, size_t solid, int q);

/* spin.c: refuses a body that spins and is not round. */
wk_status wki_flow_check_spins(const wk_flow *flow);

/* inlet.c: opens the layers that a part needs; works out the profiles; gives the share of an
 * inlet's velocity on the link from a held cell along q, which meets the face at point. */
wk_status wki_flow_open_layers(wk_flow *flow);
wk_status wki_flow_shape_inlets(wk_flow *flow);
double wki_flow_inlet_share(const wk_flow *flow, int face, const int at[3], int q,
                            const double point[3]);
size_t wki_flow_face_cells(const wk_flow *flow, int face);

/* signal.c */
wki_flow_time wki_flow_time_at(const wk_flow *flow, uint64_t step);
wk_status wki_flow_vary(wk_flow *flow, int target, const wki_signal *signal);

/* statistics.c: the owned cells' raw statistics, to or from an array that follows the box. */
wk_status wki_flow_move_statistics(wk_flow *flow, const wk_flow_box *box,
                                   wki_flow_statistics *array, bool to_grid);
wk_status wki_flow_read_statistics(wk_flow *flow, wk_flow_field field, const wki_flow_cells *cells,
                                   wk_type type, void *values);

/* The cell one step along q; false where that would cross a face that is not periodic. */
bool wki_flow_neighbour(const wk_flow *flow, const int at[3], int q, size_t *cell);

/* run.c: starts a back end on the geometry, with every cell in the first state. */
wk_status wki_flow_start_back_end(wk_flow *flow, const wki_flow_back_end *back_end);
void wki_flow_stop(wk_flow *flow);

/* run.c: the most steps to take before a check. */
int wki_flow_steps_between_checks(const wk_flow *flow);

/* run.c: puts what a check has found, over so many cells, into a record and into averages unless
 * that is NULL. */
void wki_flow_record_check(const wk_flow *flow, const wki_flow_tally *tally, const uint64_t *sums,
                           int steps, double cells, wk_flow_info *info, double *averages);

/* run.c: WK_DIVERGED and its message, for a cell of the whole grid. */
wk_status wki_flow_diverged(const wk_flow *flow, const int64_t cell[3]);

/* window.c: a window is a solver for a box of another's held cells, with their kinds and
 * populations of its own. It wraps at its faces, so each step spoils one more layer inside them.
 * Its owner sets its info.step, and in its grid the cells that count as owned. */
size_t wki_flow_window_bytes(const wk_flow *flow, const int size[3]);
wk_status wki_flow_open_window(const wk_flow *flow, const int first[3], const int size[3],
                               wk_flow **window);
void wki_flow_close_window(wk_flow *window); /* takes NULL */

/* slab_plan.c: fills in flow->slabs and info.slabs for so much of the GPU's memory. Gives the
 * expected time of a step, in ns for each byte of populations; infinity if no slab fits. */
double wki_flow_plan_slabs(wk_flow *flow, size_t room, double gpu_ns_a_byte);
size_t wki_flow_slab_host_bytes(const wk_flow *flow);

/* cpu/cells.c: populations in host memory. fill and exchange are as in a back end. */
int wki_flow_host_threads(const wk_flow *flow, size_t cells);
void wki_flow_host_fill(const wk_flow *flow, const void *populations);
void wki_flow_host_copy_direction(const wki_flow_copy *copy, int q, size_t population_bytes);
wk_status wki_flow_host_copy(wk_flow *flow, const wki_flow_copy *copy);
wk_status wki_flow_host_exchange(wk_flow *flow, const wki_flow_cells *cells, void *array,
                                 wk_memory kind, bool to_grid);

/* fingerprint.c */
uint64_t wki_flow_fingerprint(const wk_flow *flow);

/* fields.c: one cell's populations at equilibrium, as stored. */
void wki_flow_equilibrium(wk_flow *flow, double density, const double velocity[3],
                          void *populations);

WKI_END_C

#endif
