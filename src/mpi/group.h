/* The ranks of one piece of work, and how they stay in step.
 *
 * No rank may leave a collective call early, or the others would wait for ever. So a rank that has
 * failed skips its own work, takes part in every message up to the next wki_agree, and all leave
 * there together. */
#ifndef WKI_MPI_GROUP_H
#define WKI_MPI_GROUP_H

#include "core/memory.h"
#include "warpkit_mpi.h"

typedef struct {
    wk_context *ctx;
    MPI_Comm comm; /* a duplicate, on which MPI's errors are fatal */
    int rank, ranks;
    size_t message_bytes; /* the most in one message, as MPI counts in ints; tests lower it */
} wki_group;

/* Refuses a communicator that cannot be used. After WK_OK, wki_group_close must follow. */
wk_status wki_group_open(wk_context *ctx, MPI_Comm communicator, wki_group *group);
void wki_group_close(wki_group *group);

/* The ranks that share this one's memory, in their order; to be freed. */
static inline MPI_Comm wki_node_of(const wki_group *group)
{
    MPI_Comm node;
    MPI_Comm_split_type(group->comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    return node;
}

/* The status of the lowest rank that has failed, with its message, on all of them. */
wk_status wki_share_failure(const wki_group *group, wk_status own);

/* The same, in a form that shows analysers that a rank's own failure is never forgotten. */
static inline wk_status wki_agree(const wki_group *group, wk_status own)
{
    wk_status shared = wki_share_failure(group, own);
    return shared == WK_OK ? own : shared;
}

/* wki_agree, and then a refusal unless every rank has the same words. what names them. */
wk_status wki_agree_on(const wki_group *group, wk_status own, const uint64_t *words, size_t count,
                       const char *what);

/* Combines the words of all ranks, in place. */
void wki_combine(const wki_group *group, uint64_t *words, size_t count, MPI_Op operation);

/* Adds up the words of the ranks below this one, in place. */
void wki_sum_below(const wki_group *group, uint64_t *words, size_t count);

/* Sends to one rank while receiving from another. Either size may be 0, or past 2^31. */
void wki_swap(const wki_group *group, int to, const void *sent, size_t sent_bytes, int from,
              void *received, size_t received_bytes);

/* In turn t of an exchange every rank sends to the one t after it and hears from the one t before
 * it, so that none is sought by all at once. */
static inline int wki_rank_after(const wki_group *group, int steps)
{
    return (group->rank + group->ranks + steps) % group->ranks;
}

/* Stretches of memory that travel as if they were one, without being copied together first. */
typedef struct {
    MPI_Aint *addresses;
    int *lengths;
    size_t count, bytes, message_bytes;
} wki_span_list;

/* An empty list, with room for so many spans of so many bytes in all. */
wki_span_list wki_span_list_lay_out(wki_layout *layout, const wki_group *group, size_t spans,
                                    size_t bytes);
void wki_span_add(wki_span_list *list, const void *start, size_t bytes);

/* wki_swap for lists, which it empties. */
void wki_swap_spans(const wki_group *group, int to, wki_span_list *sent, int from,
                    wki_span_list *received);

/* Refuses, with what in the message, more than is free, or than the node has for all its ranks.
 * It does not agree. */
wk_status wki_check_node_memory(const wki_group *group, size_t own_bytes, const char *what);

#endif
