/* Forces and fields of a split solver's whole grid. */
#include "core/float_mode.h"
#include "core/memory.h"
#include "mpi/flow.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static wk_status add_forces(const wk_mpi_flow *split, wk_status st, double own[3], double *force)
{
    if (st == WK_OK && !force)
        st = wki_fail(split->group.ctx, WK_BAD_ARGUMENT, "force is NULL");
    st = wki_agree(&split->group, st);
    if (st == WK_OK)
        MPI_Allreduce(own, force, 3, MPI_DOUBLE, MPI_SUM, split->group.comm);
    return st;
}

wk_status wk_mpi_flow_body_force(wk_mpi_flow *split, int body, double force[3])
{
    WKI_KEEP_SUBNORMALS;
    double own[3];
    wk_status st = wki_split_at(split, SPLIT_STARTED);
    return st == WK_OK ? add_forces(split, wk_flow_body_force(split->flow, body, own), own, force)
                       : st;
}

wk_status wk_mpi_flow_face_force(wk_mpi_flow *split, wk_flow_face face, double force[3])
{
    WKI_KEEP_SUBNORMALS;
    double own[3];
    wk_status st = wki_split_at(split, SPLIT_STARTED);
    return st == WK_OK ? add_forces(split, wk_flow_face_force(split->flow, face, own), own, force)
                       : st;
}

wk_status wk_mpi_flow_body_torque(wk_mpi_flow *split, int body, const double about[3],
                                  double torque[3])
{
    double own[3];
    wk_status st = wki_split_at(split, SPLIT_STARTED);
    return st == WK_OK
               ? add_forces(split, wk_flow_body_torque(split->flow, body, about, own), own, torque)
               : st;
}

/* ---- Gathering ---- */

static wk_status check_box(const wk_mpi_flow *split, const wk_flow_box *box)
{
    for (int a = 0; a < 3; a++) {
        size_t n = split->whole.size[a], first = (size_t)box->first[a], count = box->count[a];
        if (count && (first >= n || count - 1 > (n - 1 - first) / wki_max(box->stride[a], 1)))
            return wki_fail(split->group.ctx, WK_BAD_ARGUMENT,
                            "along axis %d the box, %zu cells from %" PRId64
                            ", leaves the grid's %zu",
                            a, count, box->first[a], n);
    }
    return WK_OK;
}

/* The most cells of the box that a rank has for which this one needs room. */
static size_t largest_piece(const wk_mpi_flow *split, const wk_flow_box *box)
{
    int own = split->group.rank;
    size_t most = 0, skipped[3];
    for (int rank = own; rank < (own == 0 ? split->group.ranks : own + 1); rank++) {
        wk_flow_box part = wki_box_of_rank(split, rank);
        part = wki_box_within(box, &part, skipped);
        most = wki_max(most, wki_box_cells(&part));
    }
    return most;
}

/* On rank 0, whose own cells are in piece. */
static void collect(const wk_mpi_flow *split, const wk_flow_box *box, size_t cell_bytes,
                    char *piece, char *values)
{
    for (int rank = 0; rank < split->group.ranks; rank++) {
        size_t at[3];
        wk_flow_box part = wki_box_of_rank(split, rank);
        part = wki_box_within(box, &part, at);
        size_t row_bytes = part.count[0] * cell_bytes, rows = part.count[1] * part.count[2];
        if (rank > 0)
            wki_swap(&split->group, rank, NULL, 0, rank, piece, rows * row_bytes);
        for (size_t row = 0; row < rows && row_bytes; row++) {
            size_t y = at[1] + row % part.count[1], z = at[2] + row / part.count[1];
            memcpy(values + (at[0] + box->count[0] * (y + box->count[1] * z)) * cell_bytes,
                   piece + row * row_bytes, row_bytes);
        }
    }
}

wk_status wk_mpi_flow_gather(wk_mpi_flow *split, wk_flow_field field, const wk_flow_box *box,
                             wk_type type, void *values)
{
    WKI_KEEP_SUBNORMALS;
    wk_status st = wki_split_at(split, SPLIT_STARTED);
    if (st != WK_OK)
        return st;
    const wki_group *group = &split->group;
    const size_t *n = split->whole.size;
    wk_flow_box all = box ? *box : (wk_flow_box){.count = {n[0], n[1], n[2]}};
    uint64_t shared[11] = {field, type};
    _Static_assert(sizeof all == 9 * sizeof *shared, "the box follows those two");
    memcpy(shared + 2, &all, sizeof all);

    /* Reading no cells checks the field and the type. */
    st = wk_flow_read(split->flow, field, &(wk_flow_box){0}, type, NULL);
    if (st == WK_OK)
        st = check_box(split, &all);
    if (st == WK_OK && group->rank == 0 && !values && wki_box_cells(&all))
        st = wki_fail(group->ctx, WK_BAD_ARGUMENT, "values is NULL");
    size_t cell_bytes = st == WK_OK ? wki_flow_field_numbers(field) * wk_type_size(type) : 0,
           skipped[3];
    wk_flow_box own = {0};
    char *piece = NULL;
    if (st == WK_OK) {
        own = wki_box_within(&all, &split->layout.owned, skipped);
        st = wki_alloc_array(group->ctx, largest_piece(split, &all) + 1, cell_bytes,
                             (void **)&piece);
    }
    if (st == WK_OK && wki_box_cells(&own))
        st = wk_flow_read(split->flow, field, &own, type, piece);
    st = wki_agree_on(group, st, shared, WKI_COUNT_OF(shared), "the field, the box and the type");
    if (st == WK_OK && group->rank > 0)
        wki_swap(group, 0, piece, wki_box_cells(&own) * cell_bytes, 0, NULL, 0);
    else if (st == WK_OK && values)
        collect(split, &all, cell_bytes, piece, values);
    free(piece);
    return st;
}
