/* What the ranks of one node share: its memory, its processors and its GPUs. */
#include "mpi/group.h"

#include "core/device.h"
#include "core/free_memory.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysinfo.h>

wk_status wki_check_node_memory(const wki_group *group, size_t own_bytes, const char *what)
{
    int ranks = 1;
    double bytes = (double)own_bytes;
    MPI_Comm node = wki_node_of(group);
    MPI_Comm_size(node, &ranks);
    MPI_Allreduce(MPI_IN_PLACE, &bytes, 1, MPI_DOUBLE, MPI_SUM, node);
    MPI_Comm_free(&node);
    /* A limit may be each rank's own, as under Slurm, so only the machine's is held to the sum. */
    struct sysinfo machine;
    double room = (double)wki_free_memory("");
    if ((double)own_bytes > room)
        return wki_fail(group->ctx, WK_OUT_OF_MEMORY,
                        "%s needs %.3g GB of memory on one rank, which has %.3g GB free: use more "
                        "nodes",
                        what, (double)own_bytes * 1e-9, room * 1e-9);
    room = sysinfo(&machine) == 0 ? (double)machine.totalram * machine.mem_unit : bytes;
    if (bytes > room)
        return wki_fail(group->ctx, WK_OUT_OF_MEMORY,
                        "%s needs %.3g GB of memory for the %d ranks of a node that has %.3g GB: "
                        "use more nodes",
                        what, bytes * 1e-9, ranks, room * 1e-9);
    return WK_OK;
}

/* An even share of the processors that the node's ranks may use, within the rank's own. */
static int share_of_processors(MPI_Comm node)
{
    int ranks = 1;
    MPI_Comm_size(node, &ranks);
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        CPU_ZERO(&allowed);
    size_t own = (size_t)CPU_COUNT(&allowed);
    MPI_Allreduce(MPI_IN_PLACE, &allowed, (int)sizeof allowed, MPI_BYTE, MPI_BOR, node);
    return (int)wki_max(wki_min(own, (size_t)(CPU_COUNT(&allowed) / ranks)), 1);
}

wk_status wk_mpi_open(wk_context **context, MPI_Comm communicator, const char *device)
{
    if (!context)
        return WK_BAD_ARGUMENT;
    bool any_gpu = device && strcmp(device, "gpu") == 0;
    wk_status own = wk_open(context, any_gpu ? "auto" : device);
    wk_context *ctx = *context;
    wki_group group;
    wk_status st = wki_group_open(ctx, communicator, &group);
    if (st == WK_OK) {
        int place = 0;
        MPI_Comm node = wki_node_of(&group);
        MPI_Comm_rank(node, &place);
        int threads = share_of_processors(node);
        MPI_Comm_free(&node);
        if (own == WK_OK) {
            ctx->gpu_index = ctx->gpu_index < 0 ? -2 - place : ctx->gpu_index;
            ctx->threads = getenv("OMP_NUM_THREADS") ? 0 : threads;
            ctx->policy = any_gpu ? WKI_GPU_ONLY : ctx->policy;
            own = any_gpu ? wki_gpu_start(ctx) : WK_OK;
        }
        st = wki_agree(&group, own);
        wki_group_close(&group);
    }
    if (ctx)
        ctx->open_status = st;
    return st;
}
