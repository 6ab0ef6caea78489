/* How a grid that is too large for the GPU is cut into slabs.
 *
 * More steps for each pass mean fewer passes over the link, but thicker margins, which are sent and
 * worked on twice. */
#include "flow/solver.h"

#include <math.h>

/* From pageable memory, on an H200 with 16 Xeon threads. */
static const double LINK_NS_A_BYTE = 0.03;

static int last_of_axes(const wk_flow *flow)
{
    return flow->info.dimensions - 1;
}

/* The most lines that the room holds. */
static int lines_within(const wk_flow *flow, size_t room)
{
    int size[3] = {flow->geometry.size[0], flow->geometry.size[1], flow->geometry.size[2]};
    int *lines = &size[last_of_axes(flow)];
    int fit = 0;
    for (int too_many = *lines + 1; fit + 1 < too_many;) {
        *lines = fit + (too_many - fit) / 2;
        *(wki_flow_window_bytes(flow, size) <= room ? &fit : &too_many) = *lines;
    }
    return fit;
}

double wki_flow_plan_slabs(wk_flow *flow, size_t room, double gpu_ns_a_byte)
{
    flow->info.slabs = 1; /* so that a window counts the links as its own */
    size_t lines = (size_t)lines_within(flow, room);
    size_t all = (size_t)flow->geometry.size[last_of_axes(flow)];
    size_t most_steps = wki_min(flow->planned_steps, STEPS_BETWEEN_CHECKS);
    double fastest = INFINITY;
    for (size_t steps = 1; steps <= most_steps && 3 * (steps + 1) <= lines; steps++) {
        size_t margin = steps + 1, slabs = wki_divide_up(all, lines - 2 * margin);
        size_t held = wki_divide_up(all, slabs) + 2 * margin;
        double sent = (double)(slabs * held) / (double)all;
        double ns = sent * gpu_ns_a_byte + (sent + 1) * LINK_NS_A_BYTE / (double)steps;
        if (all / slabs >= margin && ns < fastest) {
            fastest = ns;
            flow->slabs = (wki_flow_slab_plan){.lines = (int)held, .steps = (int)steps};
            flow->info.slabs = (int)slabs;
        }
    }
    return fastest;
}

/* The sums, the populations with two margins more, and the kinds. */
size_t wki_flow_slab_host_bytes(const wk_flow *flow)
{
    size_t cells = wki_flow_cell_count(flow);
    size_t line = cells / (size_t)flow->geometry.size[last_of_axes(flow)];
    size_t margins = 2 * (size_t)(flow->slabs.steps + 1) * line;
    return STEPS_BETWEEN_CHECKS * sizeof(uint64_t) + (cells + margins) * wki_flow_cell_bytes(flow) +
           cells;
}
