/* Sorting and flow across the ranks of an MPI communicator. Link with -lwarpkit_mpi -lwarpkit, in
 * that order; docs/mpi.md tells how to run.
 *
 * The caller starts and ends MPI. With several CPU threads a rank, ask it for MPI_THREAD_FUNNELED:
 * only the calling thread uses MPI. Work goes over a duplicate of the caller's communicator, and so
 * never meets the caller's messages.
 *
 * A call is collective unless it says otherwise: every rank makes it, with the same arguments but
 * for its own arrays and counts. If it fails on any rank, it returns on all of them with the status
 * and the message of the lowest such rank. Only a NULL handle or a context whose open has failed is
 * refused on the spot. A failure of MPI itself, or a rank's death, ends the job by MPI's own rules.
 */
#ifndef WARPKIT_MPI_H
#define WARPKIT_MPI_H

#include "warpkit.h"

#include <mpi.h>

#ifdef __cplusplus
extern "C" {
#endif

/* wk_open for ranks that share nodes. "gpu" and "auto" take the GPU whose index is the rank's on
 * its node, modulo the node's GPUs; "gpu:N" is the same on every rank. Unless OMP_NUM_THREADS is
 * set, a node's ranks divide its processors between them. The calls below take any context. */
WK_API wk_status wk_mpi_open(wk_context **context, MPI_Comm communicator, const char *device);

/* Shares the outcome of a call that each rank has made alone: WK_OK if it was that everywhere. */
WK_API wk_status wk_mpi_agree(wk_context *context, MPI_Comm communicator, wk_status status);

/* ---- Sorting ---- */

/* Not collective. How many of total items fall to a rank: the first total % ranks get one more. */
WK_API size_t wk_mpi_share(size_t total, int ranks, int rank);

/* Sorts all the ranks' keys as one array, rank 0's first, into the order and the very bytes of
 * wk_sort. Whatever the keys and the counts, which may be 0, each rank gets its wk_mpi_share of the
 * result, rank 0 the first. *sorted_count is the room in sorted, and becomes that share.
 *
 * The sort works in keys, whose contents are then unspecified, unless the arguments are refused. On
 * the CPU it takes about the scratch memory of wk_sort for count or the share, whichever is larger.
 * The arrays may be any kind of memory, and must not overlap; device memory travels through the
 * host. The one flag is WK_DESCENDING. */
WK_API wk_status wk_mpi_sort(wk_context *context, MPI_Comm communicator, wk_type type, void *keys,
                             size_t count, void *sorted, size_t *sorted_count, unsigned flags);

/* The same for wk_sort_pairs: of equal keys, those of a lower rank come first. */
WK_API wk_status wk_mpi_sort_pairs(wk_context *context, MPI_Comm communicator, wk_type type,
                                   void *keys, void *values, size_t value_size, size_t count,
                                   void *sorted_keys, void *sorted_values, size_t *sorted_count,
                                   unsigned flags);

/* wk_file_sort_run, with the same bytes, for files that are .npy of one dimension or raw, are not
 * compressed, and have the same paths on every rank. Nothing spills: a share that needs more than
 * the sort's memory, or than the node has free, is refused.
 *
 * output counts on rank 0 alone, where it is that of a regular file, to be .npy or raw, with
 * nothing written yet; the caller commits it there. */
WK_API wk_status wk_mpi_file_sort_run(wk_file_sort *sort, MPI_Comm communicator, wk_input *input,
                                      wk_output *output);

/* ---- Flow ----
 *
 * A split gives each rank one box of a solver's grid. Every rank describes the whole case, in the
 * whole grid's coordinates:
 *
 *     wk_flow_open(ctx, nx, ny, nz, &flow);     then the fluid, the faces and the variant
 *     wk_mpi_flow_open(flow, MPI_COMM_WORLD, &split);
 *     wk_mpi_flow_plan(split, steps);           then the obstacles, on flow
 *     wk_mpi_flow_start(split);
 *     wk_mpi_flow_run(split, steps, NULL);
 *
 * Between runs, wk_flow_read, wk_flow_write, wk_flow_sample and their like reach the rank's own box
 * through flow. Populations, fields, averages and mass have the bits of one solver on the same back
 * end; forces agree to rounding. */

typedef struct wk_mpi_flow wk_mpi_flow;

/* flow has no part and no obstacles yet, and must outlive the split. */
WK_API wk_status wk_mpi_flow_open(wk_flow *flow, MPI_Comm communicator, wk_mpi_flow **split);
WK_API void wk_mpi_flow_close(wk_mpi_flow *split); /* takes NULL, if on every rank */

/* The three setters come before the plan, and are not collective. */

/* Ranks along each axis; 0 leaves an axis to the plan. */
WK_API wk_status wk_mpi_flow_set_ranks(wk_mpi_flow *split, const int ranks[3]);

/* Layers in a halo, each of which allows a step between exchanges: up to 480 and the thinnest box's
 * cells. 0 leaves it to the plan. */
WK_API wk_status wk_mpi_flow_set_halo(wk_mpi_flow *split, size_t layers);

enum {
    /* A GPU's halos pass through pinned memory, even where MPI says that it takes device memory.
       Without this, the first exchanges time both ways, and the quicker is kept. */
    WK_MPI_STAGED = 1,
    /* Along an axis with one rank, that rank sends halos to itself: for measuring their cost. */
    WK_MPI_SELF_EXCHANGE = 2,
    /* Whether the interior takes its steps while the halos travel; with neither, the plan decides.
     * Overlap needs boxes more than twice as thick as a halo. */
    WK_MPI_OVERLAP = 4,
    WK_MPI_NO_OVERLAP = 8
};
WK_API wk_status wk_mpi_flow_set_flags(wk_mpi_flow *split, unsigned flags);

/* Fixes the boxes and the device for a run of about so many steps, and refuses a grid that does not
 * fit. With "auto" contexts, the ranks take GPUs only if all of them would. */
WK_API wk_status wk_mpi_flow_plan(wk_mpi_flow *split, uint64_t steps);

/* Not collective; from the plan on. The library owns this record and may add fields at its end. */
typedef struct wk_mpi_flow_layout {
    int ranks[3];         /* along each axis; a rank's number counts x fastest */
    size_t halo[3];       /* 0 along an axis without exchange */
    wk_flow_box owned;    /* by this rank */
    size_t sent_bytes;    /* by this rank in one exchange, at most */
    const char *transfer; /* where halos lie for MPI: "host", "pinned" or "device" */
    int overlaps;
    size_t steps_per_exchange;
} wk_mpi_flow_layout;
WK_API const wk_mpi_flow_layout *wk_mpi_flow_describe_layout(const wk_mpi_flow *split);

/* Not collective. As wk_flow_describe, of the whole grid; device and memory are this rank's. */
WK_API const wk_flow_info *wk_mpi_flow_describe(const wk_mpi_flow *split);

/* Each is its namesake in flow.h, for the whole grid, with the result on every rank. A progress
 * callback that asks to stop on one rank stops all. After a failed start, the split and its solver
 * are good only for closing. */
WK_API wk_status wk_mpi_flow_start(wk_mpi_flow *split);
WK_API wk_status wk_mpi_flow_run(wk_mpi_flow *split, uint64_t steps, double *averages);
WK_API wk_status wk_mpi_flow_body_force(wk_mpi_flow *split, int body, double force[3]);
WK_API wk_status wk_mpi_flow_face_force(wk_mpi_flow *split, wk_flow_face face, double force[3]);
WK_API wk_status wk_mpi_flow_body_torque(wk_mpi_flow *split, int body, const double about[3],
                                         double torque[3]);

/* wk_flow_read of any box of the whole grid, into values on rank 0; NULL is the whole grid. */
WK_API wk_status wk_mpi_flow_gather(wk_mpi_flow *split, wk_flow_field field, const wk_flow_box *box,
                                    wk_type type, void *values);

/* wk_flow_job_open for a started split, which must outlive the job. wk_flow_job_resume and
 * wk_flow_job_run are then collective, and follow the settings of rank 0; any rank's progress
 * callback can stop a run. Every rank must reach the folder by the same path. */
WK_API wk_status wk_mpi_flow_job_open(const wk_flow_case *flow_case, wk_mpi_flow *split,
                                      const char *folder, wk_flow_job **job);

#ifdef __cplusplus
}
#endif

#endif
