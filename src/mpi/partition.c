/* The boxes of a split, and how they are chosen.
 *
 * A deep halo means fewer exchanges and lets the solver take several steps a pass, but its cells
 * are worked on twice. Overlap hides the messages' time, at the cost of the seams. Every way to
 * factor the ranks, with every depth, is priced with and without it. */
#include "mpi/flow.h"

#include <math.h>

/* In updates of one cell, rounded from an H200 and from a Xeon core. */
typedef struct {
    int steps_a_pass;
    double pass;        /* for each cell, to bring it from memory */
    double seam;        /* a seam's cell is this much dearer than the interior's */
    double copy;        /* to pack and unpack a halo's cell */
    double across_rows; /* times that, where the cells do not lie in rows */
    double link;    /* for a halo's cell to travel; on the CPU, for each rank that shares a network
                       card */
    double message; /* for each, apart from its cells */
    double launch;  /* for each message, to start its copies */
} prices;

/* By processor, and for two and three dimensions. */
static const prices PRICES[][2] = {
    [WKI_CPU] = {{6, 1.5, 1.3, 4, 3, 0.8, 2e3, 0}, {6, 1.5, 1.3, 2, 3, 0.5, 6e2, 0}},
    [WKI_GPU] = {{4, 2, 2, 20, 1, 1000, 4e6, 2e6}, {2, 2, 1.5, 8, 4, 500, 1e6, 5e5}},
};

enum { MOST_CHOSEN_LAYERS = 64 };

typedef struct {
    const int *ranks;
    size_t layers;
    bool overlaps;
    size_t steps; /* for each exchange */
} candidate;

static bool exchanges_along(const wk_mpi_flow *split, const int ranks[3], int axis)
{
    return ranks[axis] > 1 ||
           (split->flags & WK_MPI_SELF_EXCHANGE && axis < split->flow->info.dimensions);
}

/* The deepest halo that one neighbour can fill; SIZE_MAX if there is no exchange. */
static size_t thinnest_box(const wk_mpi_flow *split, const int ranks[3])
{
    size_t least = SIZE_MAX;
    for (int a = 0; a < 3; a++)
        if (exchanges_along(split, ranks, a))
            least = wki_min(least, split->flow->info.size[a] / (size_t)ranks[a]);
    return least;
}

/* The CPU leaves out the rows that can no longer reach an owned cell, but not parts of rows. */
static double price_of_cells(const wk_mpi_flow *split, candidate c, const double owned[3],
                             const double halo[3])
{
    const prices *p = &PRICES[split->processor][split->flow->info.dimensions - 2];
    double held = (double)wki_round_up((size_t)(owned[0] + 2 * halo[0]) + (halo[0] > 0 ? 2 : 0),
                                       ROW_ALIGNMENT);
    double stepped = held;
    for (int a = 1; a < 3; a++) {
        held *= owned[a] + 2 * halo[a];
        stepped *= owned[a] + (split->processor == WKI_CPU ? 1 : 2) * halo[a];
    }
    return stepped * (double)c.steps +
           held * p->pass * (double)wki_divide_up(c.steps, (size_t)p->steps_a_pass);
}

static double price_of_a_step(const wk_mpi_flow *split, candidate c)
{
    const wk_flow_info *info = &split->flow->info;
    const prices *p = &PRICES[split->processor][info->dimensions - 2];
    double owned[3], halo[3], messages = 1, sent = 0, copies = 0, seams = 0;
    for (int a = 0; a < 3; a++) {
        owned[a] = (double)wki_divide_up(info->size[a], (size_t)c.ranks[a]);
        halo[a] = exchanges_along(split, c.ranks, a) ? (double)c.layers : 0;
    }
    for (int a = 0; a < 3; a++) {
        if (halo[a] == 0)
            continue;
        double mended[3] = {owned[0], owned[1], owned[2]};
        mended[a] = halo[a];
        double cells = 2 * mended[0] * mended[1] * mended[2];
        messages *= 3;
        sent += cells;
        copies += cells * p->copy * (a ? 1 : p->across_rows);
        seams += 2 * p->seam * price_of_cells(split, c, mended, halo);
    }
    double link = split->processor == WKI_GPU              ? p->link
                  : split->node_ranks < split->group.ranks ? p->link * split->node_ranks
                                                           : 0;
    double travel = sent * link + (messages - 1) * p->message;
    double interior = price_of_cells(split, c, owned, halo);
    copies += (messages - 1) * p->launch;
    return (c.overlaps ? fmax(interior, travel) + seams + 2 * copies : interior + travel + copies) /
           (double)c.steps;
}

static void take(wk_mpi_flow *split, candidate c)
{
    bool exchanges = thinnest_box(split, c.ranks) != SIZE_MAX;
    split->layers = exchanges ? c.layers : 0;
    split->layout.overlaps = exchanges && c.overlaps;
    split->layout.steps_per_exchange = exchanges ? c.steps : 0;
    for (int a = 0; a < 3; a++) {
        split->layout.ranks[a] = c.ranks[a];
        split->layout.halo[a] = exchanges_along(split, c.ranks, a) ? c.layers : 0;
    }
}

static void consider(wk_mpi_flow *split, const int ranks[3], bool overlaps, double *lowest)
{
    if (split->flags & (overlaps ? WK_MPI_NO_OVERLAP : WK_MPI_OVERLAP))
        return;
    for (int a = 0; a < 3; a++)
        if (split->asked_ranks[a] && split->asked_ranks[a] != ranks[a])
            return;
    size_t thinnest = thinnest_box(split, ranks), asked = split->asked_layers;
    size_t most = wki_min(overlaps ? (thinnest - (thinnest > 0)) / 2 : thinnest,
                          asked ? asked : MOST_CHOSEN_LAYERS);
    for (size_t layers = wki_max(asked, 1); layers <= most; layers++) {
        /* pieces.c has the reason for the step more. */
        bool one_more = split->processor == WKI_CPU && !overlaps && layers < thinnest;
        candidate c = {ranks, layers, overlaps, layers + one_more};
        double price = price_of_a_step(split, c);
        if (price < *lowest) {
            *lowest = price;
            take(split, c);
        }
    }
}

static wk_status check_asked_ranks(const wk_mpi_flow *split)
{
    int all = split->group.ranks;
    double boxes = 1;
    bool any_chosen = false;
    for (int a = 0; a < 3; a++) {
        boxes *= split->asked_ranks[a] ? split->asked_ranks[a] : 1;
        any_chosen |= a < split->flow->info.dimensions && !split->asked_ranks[a];
    }
    if (any_chosen ? fmod(all, boxes) == 0 : boxes == all)
        return WK_OK;
    return wki_fail(split->group.ctx, WK_BAD_ARGUMENT,
                    "the split needs %s%.0f rank%s, and the run has %d: change one of the two",
                    any_chosen ? "a multiple of " : "", boxes, boxes == 1 ? "" : "s", all);
}

wk_status wki_choose_partition(wk_mpi_flow *split)
{
    wk_status st = check_asked_ranks(split);
    if (st != WK_OK)
        return st;
    int all = split->group.ranks;
    double lowest = INFINITY;
    for (int x = 1; x <= all; x++)
        for (int y = 1; all % x == 0 && y <= all / x; y++)
            for (int overlaps = 0; all / x % y == 0 && overlaps < 2; overlaps++)
                consider(split, (int[3]){x, y, all / x / y}, overlaps, &lowest);
    size_t layers = wki_max(split->asked_layers, 1);
    bool must_overlap = split->flags & WK_MPI_OVERLAP;
    const size_t *n = split->flow->info.size;
    if (lowest == INFINITY)
        return wki_fail(split->group.ctx, WK_BAD_ARGUMENT,
                        "a grid of %zu x %zu x %zu cannot be cut%s into %d boxes of at least %zu "
                        "cells a side: use another number of ranks%s%s",
                        n[0], n[1], n[2],
                        split->asked_ranks[0] || split->asked_ranks[1] || split->asked_ranks[2]
                            ? " along the given axes"
                            : "",
                        all, must_overlap ? 2 * layers + 1 : layers,
                        layers > 1 ? ", or a thinner halo" : "",
                        must_overlap ? ", or no overlap" : "");
    split->layout.owned = wki_box_of_rank(split, split->group.rank);
    return WK_OK;
}

wk_flow_box wki_box_of_rank(const wk_mpi_flow *split, int rank)
{
    wk_flow_box box = {0};
    for (int a = 0; a < 3; a++) {
        int ranks = split->layout.ranks[a];
        box.first[a] = (int64_t)wki_share_start(split->flow->info.size[a], ranks, rank % ranks);
        box.count[a] = wk_mpi_share(split->flow->info.size[a], ranks, rank % ranks);
        rank /= ranks;
    }
    return box;
}

int wki_neighbour_rank(const wk_mpi_flow *split, const int way[3])
{
    const int *ranks = split->layout.ranks;
    int neighbour = 0;
    for (int a = 0, stride = 1; a < 3; stride *= ranks[a++])
        neighbour += wrap_once(split->group.rank / stride % ranks[a] + way[a], ranks[a]) * stride;
    return neighbour;
}

wk_flow_box wki_box_within(const wk_flow_box *box, const wk_flow_box *part, size_t skipped[3])
{
    wk_flow_box within = *box;
    for (int a = 0; a < 3; a++) {
        size_t stride = box->count[a] > 1 ? wki_max(box->stride[a], 1) : 1;
        int64_t low = part->first[a] - box->first[a], high = low + (int64_t)part->count[a];
        size_t end = high > 0 ? wki_min(wki_divide_up((size_t)high, stride), box->count[a]) : 0;
        skipped[a] = low > 0 ? wki_min(wki_divide_up((size_t)low, stride), end) : 0;
        within.first[a] += (int64_t)(skipped[a] * stride);
        within.count[a] = end - skipped[a];
    }
    return within;
}
