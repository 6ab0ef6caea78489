/* A split solver's state, and what its files ask of each other. */
#ifndef WKI_MPI_FLOW_H
#define WKI_MPI_FLOW_H

#include "core/device.h"
#include "flow/box.h"
#include "flow/solver.h"
#include "mpi/group.h"

typedef enum { SPLIT_OPEN, SPLIT_PLANNED, SPLIT_STARTED, SPLIT_BROKEN } wki_split_stage;

/* Among the cells that this rank's solver holds; high is past the last. */
typedef struct {
    int low[3], high[3];
} wki_held_box;

static inline size_t wki_cells_held(wki_held_box box)
{
    return (size_t)(box.high[0] - box.low[0]) * (size_t)(box.high[1] - box.low[1]) *
           (size_t)(box.high[2] - box.low[2]);
}

/* A grid whose first cell is this one of the held cells. */
typedef struct {
    wki_flow_grid grid;
    int origin[3];
} wki_placed_grid;

/* Every rank sends one message each way, and receives the one that travels the same way. */
typedef struct {
    int way[3]; /* -1, 0 or 1 */
    int to, from;
    size_t offset, bytes; /* in either buffer */

    /* Where pieces pass through a node's shared memory: whether the sent one does, and where the
     * received one lies. */
    bool sent_shared;
    char *shared_source;
} wki_halo_message;

enum { MOST_HALO_MESSAGES = 26, TRANSFER_TRIALS = 6 };

typedef struct {
    wk_flow *window;
    wki_held_box holds, mends;
} wki_seam;

typedef struct wki_relay wki_relay;

struct wk_mpi_flow {
    wki_group group;
    wk_flow *flow; /* this rank's part */
    wki_split_stage stage;
    wk_flow_info whole;
    wk_mpi_flow_layout layout;

    int asked_ranks[3];
    size_t asked_layers;
    unsigned flags;

    wki_processor processor;
    int node_ranks;        /* the most on one node */
    size_t layers;         /* of every halo; 0 if there is none */
    int steps_a_check;     /* a whole number of exchanges, and the same on every rank */
    wk_memory buffer_kind; /* of the buffers that MPI is given */

    /* Where MPI takes device memory, the first full rounds try both kinds of buffer. */
    int trials_left;
    uint64_t trial_ns[2]; /* the quickest round through pinned and through device memory */

    wki_halo_message messages[MOST_HALO_MESSAGES];
    int message_count, request_count;
    size_t buffer_bytes;
    char *buffers; /* to send and to receive, in the back end's memory */
    char *staging; /* their pinned staging buffers, if any */
    wki_relay *relay;
    MPI_Request *requests; /* of the CPU's overlapped exchange */
    MPI_Win shared;        /* holds the piece that is being sent */
    char *shared_piece;    /* NULL until then */
    int node_part;         /* tests set it: ranks share memory only if it is the same */

    wki_seam seams[FACES];
    int seam_count;

    bool job_must_stop; /* some rank's progress callback has asked for it */
};

/* flow.c: refuses a split at another stage. That is the same on all ranks, so they need not agree.
 */
wk_status wki_split_at(const wk_mpi_flow *split, wki_split_stage stage);

/* ---- partition.c ---- */

/* Fills in layers and the layout, but for sent_bytes and transfer, for the split's processor. */
wk_status wki_choose_partition(wk_mpi_flow *split);

wk_flow_box wki_box_of_rank(const wk_mpi_flow *split, int rank);

/* The rank of the next box that way, round the grid's ends too. */
int wki_neighbour_rank(const wk_mpi_flow *split, const int way[3]);

/* The cells of box, which may have strides, that lie in part; skipped gets how many of the box's
 * come before them along each axis. */
wk_flow_box wki_box_within(const wk_flow_box *box, const wk_flow_box *part, size_t skipped[3]);

/* ---- halo.c ---- */

/* Lists the messages and seams of the solver's part, and has the solver reserve their memory. */
void wki_plan_halos(wk_mpi_flow *split);
wk_status wki_open_halos(wk_mpi_flow *split);
void wki_close_halos(wk_mpi_flow *split);

/* The cells that a message is made of, or fills. The border between two ranks' cells is moved one
 * cell along the direction streamed; 0 leaves it. */
wki_held_box wki_message_box(const wk_mpi_flow *split, const wki_halo_message *message,
                             bool received, int streamed);

wki_placed_grid wki_grid_in_buffer(wki_held_box box, void *buffer);
wki_flow_copy wki_copy_between(const wki_placed_grid *to, const wki_placed_grid *from,
                               wki_held_box box);
wk_status wki_copy_box(wk_flow *flow, const wki_placed_grid *to, const wki_placed_grid *from,
                       wki_held_box box);

/* ---- rounds.c and pieces.c ---- */

/* Collective, but does not agree. Takes steps from a check to the next, with their exchanges. */
wk_status wki_take_rounds(wk_mpi_flow *split, int steps);

static inline bool wki_exchanges_in_pieces(const wk_mpi_flow *split)
{
    return split->processor == WKI_CPU && !split->layout.overlaps;
}

size_t wki_piece_bytes(const wk_mpi_flow *split);

/* Collective, and only once no rank has failed. */
void wki_share_pieces(wk_mpi_flow *split);
void wki_unshare_pieces(wk_mpi_flow *split);

wk_status wki_take_rounds_in_pieces(wk_mpi_flow *split, int steps);

/* ---- seams.c; a split without overlap has none ---- */

/* Gives their memory. */
size_t wki_plan_seams(wk_mpi_flow *split);
wk_status wki_open_seams(wk_mpi_flow *split);
void wki_close_seams(wk_mpi_flow *split);

/* A round is these three, in this order. The second is for each message that has come. */
wk_status wki_step_interior(wk_mpi_flow *split, int done, int steps);
wk_status wki_fill_seams(wk_mpi_flow *split, const wki_placed_grid *from, wki_held_box box);
wk_status wki_step_seams(wk_mpi_flow *split, int done, int steps);

/* ---- A GPU's halos ---- */

typedef struct {
    /* Takes buffers and staging. */
    wk_status (*open)(wk_mpi_flow *split);
    void (*close)(wk_mpi_flow *split);

    /* Between wki_gpu_enter and wki_gpu_leave: begin once the packing is queued, then for each
     * message in turn, await before MPI has it and deliver after. The unpacking may follow the
     * last. */
    wk_status (*begin)(wk_mpi_flow *split);
    wk_status (*await)(wk_mpi_flow *split, int message);
    wk_status (*deliver)(wk_mpi_flow *split, int message);
} wki_relay_operations;

extern const wki_relay_operations wki_cuda_relay, wki_opencl_relay;

static inline const wki_relay_operations *wki_relay_of(const wk_mpi_flow *split)
{
    static const wki_relay_operations *const relays[WKI_BACKENDS] = {
        WKI_ON_CPU(NULL), WKI_ON_OPENCL(&wki_opencl_relay), WKI_ON_CUDA(&wki_cuda_relay)};
    return relays[wki_backend_on(split->group.ctx, WKI_GPU)];
}

#endif
