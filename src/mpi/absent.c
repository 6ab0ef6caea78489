/* Stands in for relay.c without CUDA, where no solver is ever on a GPU. */
#include "mpi/flow.h"

wk_status wki_relay_open(wk_mpi_flow *split)
{
    return wki_fail(split->group.ctx, WK_NO_DEVICE, "this build has no CUDA");
}

void wki_relay_close(wk_mpi_flow *split)
{
    (void)split;
}

wk_status wki_relay_begin(wk_mpi_flow *split)
{
    return wki_relay_open(split);
}

wk_status wki_relay_await(wk_mpi_flow *split, int message)
{
    (void)message;
    return wki_relay_open(split);
}

wk_status wki_relay_deliver(wk_mpi_flow *split, int message)
{
    return wki_relay_await(split, message);
}
