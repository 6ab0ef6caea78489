#include "mpi/group.h"

#include <string.h>

wk_status wki_group_open(wk_context *ctx, MPI_Comm communicator, wki_group *group)
{
    int started = 0, ended = 0, joins_two = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    const char *problem = !started || ended ? "this must come between MPI_Init and MPI_Finalize"
                          : communicator == MPI_COMM_NULL ? "the communicator is MPI_COMM_NULL"
                                                          : NULL;
    if (!problem && MPI_Comm_test_inter(communicator, &joins_two) == MPI_SUCCESS && joins_two)
        problem = "the communicator joins two groups: merge them with MPI_Intercomm_merge";
    *group = (wki_group){.ctx = ctx, .message_bytes = 1024 * WKI_MIB};
    if (!problem && MPI_Comm_dup(communicator, &group->comm) != MPI_SUCCESS)
        problem = "MPI cannot duplicate the communicator";
    if (problem)
        return ctx ? wki_fail(ctx, WK_BAD_ARGUMENT, "%s", problem) : WK_BAD_ARGUMENT;
    MPI_Comm_set_errhandler(group->comm, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(group->comm, &group->rank);
    MPI_Comm_size(group->comm, &group->ranks);
    return WK_OK;
}

void wki_group_close(wki_group *group)
{
    MPI_Comm_free(&group->comm);
}

/* ---- Agreeing ---- */

wk_status wki_share_failure(const wki_group *group, wk_status own)
{
    int first = own == WK_OK ? group->ranks : group->rank;
    MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, group->comm);
    if (first == group->ranks)
        return WK_OK;
    struct {
        wk_status status;
        char message[WKI_ERROR_BYTES];
    } failure = {own, ""};
    strncpy(failure.message, wk_error(group->ctx), sizeof failure.message - 1);
    MPI_Bcast(&failure, (int)sizeof failure, MPI_BYTE, first, group->comm);
    /* Rank 0 speaks for all, so a cause that it shares needs no rank's name. */
    if (group->ctx && first > 0)
        wki_set_error(group->ctx, "rank %d: %s", first, failure.message);
    else if (group->ctx)
        wki_set_error(group->ctx, "%s", failure.message);
    return failure.status;
}

wk_status wki_agree_on(const wki_group *group, wk_status own, const uint64_t *words, size_t count,
                       const char *what)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < count; i++)
        hash = wki_random(hash ^ words[i]);
    uint64_t first_hash = hash;
    MPI_Bcast(&first_hash, 1, MPI_UINT64_T, 0, group->comm);
    if (own == WK_OK && hash != first_hash)
        own = wki_fail(group->ctx, WK_BAD_ARGUMENT, "%s must be the same as on rank 0", what);
    return wki_agree(group, own);
}

wk_status wk_mpi_agree(wk_context *context, MPI_Comm communicator, wk_status status)
{
    wki_group group;
    wk_status st = wki_group_open(context, communicator, &group);
    if (st != WK_OK)
        return st;
    st = wki_agree(&group, status);
    wki_group_close(&group);
    return st;
}

/* ---- Messages ---- */

void wki_combine(const wki_group *group, uint64_t *words, size_t count, MPI_Op operation)
{
    /* Comparing signed words with the top bit turned is the same, and safe in every MPI. */
    uint64_t flip = operation == MPI_SUM ? 0 : (uint64_t)1 << 63;
    for (size_t i = 0; i < count; i++)
        words[i] ^= flip;
    MPI_Allreduce(MPI_IN_PLACE, words, (int)count, flip ? MPI_INT64_T : MPI_UINT64_T, operation,
                  group->comm);
    for (size_t i = 0; i < count; i++)
        words[i] ^= flip;
}

void wki_sum_below(const wki_group *group, uint64_t *words, size_t count)
{
    MPI_Exscan(MPI_IN_PLACE, words, (int)count, MPI_UINT64_T, MPI_SUM, group->comm);
    if (group->rank == 0)
        memset(words, 0, count * sizeof *words);
}

void wki_swap(const wki_group *group, int to, const void *sent, size_t sent_bytes, int from,
              void *received, size_t received_bytes)
{
    for (size_t at = 0; at < wki_max(sent_bytes, received_bytes); at += group->message_bytes) {
        size_t out = wki_min(sent_bytes - wki_min(at, sent_bytes), group->message_bytes);
        size_t in = wki_min(received_bytes - wki_min(at, received_bytes), group->message_bytes);
        MPI_Sendrecv(out ? (const char *)sent + at : NULL, (int)out, MPI_BYTE,
                     out ? to : MPI_PROC_NULL, 0, in ? (char *)received + at : NULL, (int)in,
                     MPI_BYTE, in ? from : MPI_PROC_NULL, 0, group->comm, MPI_STATUS_IGNORE);
    }
}

wki_span_list wki_span_list_lay_out(wki_layout *layout, const wki_group *group, size_t spans,
                                    size_t bytes)
{
    wki_span_list list = {.message_bytes = group->message_bytes};
    size_t room = spans + bytes / list.message_bytes;
    list.addresses = wki_layout_take(layout, room, sizeof *list.addresses);
    list.lengths = wki_layout_take(layout, room, sizeof *list.lengths);
    return list;
}

/* A span is cut where a message ends. */
void wki_span_add(wki_span_list *list, const void *start, size_t bytes)
{
    for (size_t at = 0; at < bytes; list->count++) {
        size_t length =
            wki_min(bytes - at, list->message_bytes - list->bytes % list->message_bytes);
        MPI_Get_address((const char *)start + at, &list->addresses[list->count]);
        list->lengths[list->count] = (int)length;
        list->bytes += length;
        at += length;
    }
}

/* The type of the message that begins with span *next, which moves on to the next message's. */
static MPI_Datatype next_message(const wki_span_list *list, size_t *next)
{
    size_t first = *next;
    for (size_t bytes = 0; *next < list->count && bytes < list->message_bytes; ++*next)
        bytes += (size_t)list->lengths[*next];
    MPI_Datatype type;
    MPI_Type_create_hindexed((int)(*next - first), list->lengths + first, list->addresses + first,
                             MPI_BYTE, &type);
    MPI_Type_commit(&type);
    return type;
}

void wki_swap_spans(const wki_group *group, int to, wki_span_list *sent, int from,
                    wki_span_list *received)
{
    for (size_t out = 0, in = 0; out < sent->count || in < received->count;) {
        bool sends = out < sent->count, receives = in < received->count;
        MPI_Datatype out_type = next_message(sent, &out), in_type = next_message(received, &in);
        MPI_Sendrecv(MPI_BOTTOM, sends, out_type, sends ? to : MPI_PROC_NULL, 0, MPI_BOTTOM,
                     receives, in_type, receives ? from : MPI_PROC_NULL, 0, group->comm,
                     MPI_STATUS_IGNORE);
        MPI_Type_free(&out_type);
        MPI_Type_free(&in_type);
    }
    sent->count = sent->bytes = received->count = received->bytes = 0;
}

size_t wk_mpi_share(size_t total, int ranks, int rank)
{
    if (rank < 0 || rank >= ranks)
        return 0;
    return wki_share_start(total, ranks, rank + 1) - wki_share_start(total, ranks, rank);
}
