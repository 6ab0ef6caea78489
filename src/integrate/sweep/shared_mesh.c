/* Finding the panels that rows can share, and measuring rows on them with the CPU. */
#include "integrate/sweep/sweep.h"

#include "core/memory.h"
#include "core/simd.h"
#include "expr/tree.h"
#include "integrate/adaptive/mesh.h"

#include <stdlib.h>
#include <string.h>

/* Pilots work to this share of the tolerance, which leaves room for the rows between them. */
static const double PILOT_SHARE = 0.25;

/* Panels in the order of their subranges and places. An end is NaN where a pilot's was. */
typedef struct {
    wki_panel panels[WKI_MOST_SHARED_PANELS];
    int count;
    wki_subrange subranges[WKI_MAX_SUBRANGES];
    double allowed; /* the least error that a pilot's tolerance allows */
} common_mesh;

/* False if there is no room. */
static bool cut(common_mesh *common, int index, double t)
{
    if (common->count == WKI_MOST_SHARED_PANELS)
        return false;
    wki_panel *panel = &common->panels[index];
    memmove(panel + 1, panel, (size_t)(common->count++ - index) * sizeof *panel);
    panel[0].high = panel[1].low = t;
    panel[0].ends[1] = panel[1].ends[0] = 0;
    return true;
}

static bool merge(common_mesh *common, const wki_panel_mesh *mesh)
{
    if (common->count == 0) {
        memcpy(common->subranges, mesh->subranges, sizeof common->subranges);
        for (int i = 0; i < mesh->subrange_count; i++)
            common->panels[common->count++] = (wki_panel){.low = mesh->subranges[i].low,
                                                          .high = mesh->subranges[i].high,
                                                          .subrange = (uint8_t)i};
    }
    for (const wki_panel *own = mesh->panels; own < mesh->panels + mesh->count; own++) {
        for (int i = 0; i < common->count; i++) {
            wki_panel *panel = &common->panels[i];
            if (panel->subrange != own->subrange)
                continue;
            if (own->low > panel->low && own->low < panel->high && !cut(common, i, own->low))
                return false;
            if (panel->low == own->low && !isfinite(own->ends[0]))
                panel->ends[0] = NAN;
            if (panel->high == own->high && !isfinite(own->ends[1]))
                panel->ends[1] = NAN;
        }
    }
    return true;
}

static wk_status fly_pilot(wki_panel_mesh *mesh, const wki_sweep_summary *rows, const double *row,
                           bool *is_plain)
{
    wk_integral *integral = mesh->integral;
    wki_tree tree = wki_tree_start();
    wki_node_id variables[1 + WKI_MOST_SWEPT] = {wki_tree_variable(&tree, 0)};
    for (int i = 0; i < rows->swept_count; i++)
        variables[1 + i] = wki_tree_number(&tree, row[i]);
    wk_status st =
        wki_tree_write(integral->ctx, &tree, wki_tree_substitute(&tree, rows->formula, variables),
                       &integral->formula);
    mesh->evaluations = 0;
    if (st == WK_OK)
        st = wki_integrate_mesh(mesh);
    free(integral->formula.steps);
    free(tree.nodes);
    *is_plain = st == WK_OK && mesh->result.outcome == WK_INTEGRAL_CONVERGED && !mesh->vague;
    for (size_t i = 0; i < mesh->count; i++)
        *is_plain &= mesh->panels[i].state != WKI_SETTLED;
    return st;
}

/* Splits the panels in which some row could hide more than its share of the allowed error, and
 * drops those in which no row has more than that. */
static bool resolve(common_mesh *common, wki_sweep_summary *rows, wki_interval *witnessed,
                    double *hidden)
{
    *hidden = 0;
    for (int i = 0; i < common->count;) {
        wki_panel *panel = &common->panels[i];
        double bound = wki_hidden_in_sweep(rows->formula, &common->subranges[panel->subrange],
                                           panel, rows->box, witnessed);
        double mass = wki_times(wki_magnitude(wki_enclose(rows->formula, rows->box)),
                                wki_width(rows->box[0]));
        if (mass <= (common->allowed - *hidden) / 4 && common->count > 1) {
            *hidden += mass;
            memmove(panel, panel + 1, (size_t)(--common->count - i) * sizeof *panel);
        } else if (bound <= (common->allowed - *hidden) / 4) {
            *hidden += bound;
            i++;
        } else if (!cut(common, i, wki_node_of(panel, WKI_NODES / 2))) {
            return false;
        }
    }
    return true;
}

static wk_status join_pilots(wki_panel_mesh *mesh, wki_sweep_summary *rows, common_mesh *common,
                             wki_shared_mesh *shared)
{
    int failures = 0;
    shared->sharing = WKI_TOO_UNLIKE;
    for (int i = 0; i < rows->pilot_count; i++) {
        bool is_plain = false;
        wk_status st = fly_pilot(mesh, rows, rows->pilots[i], &is_plain);
        shared->evaluations += mesh->evaluations;
        if (st != WK_OK || (is_plain && !merge(common, mesh)))
            return st;
        failures += !is_plain;
        if (2 * failures > rows->pilot_count) {
            shared->sharing = WKI_TOO_HARD;
            return WK_OK;
        }
        double allowed = fmax(mesh->goal.absolute, mesh->goal.relative * fabs(mesh->result.value));
        if (is_plain)
            common->allowed = fmin(common->allowed, fmin(allowed, PILOT_SHARE * WKI_LOOSEST_AIM *
                                                                      mesh->result.magnitude));
    }
    if (resolve(common, rows, mesh->witnessed, &shared->hidden))
        shared->sharing = WKI_CAN_SHARE;
    return WK_OK;
}

wk_status wki_find_shared_mesh(const wk_integral *integral, wki_sweep_summary *rows,
                               wki_shared_mesh *shared)
{
    wki_integrand_worker worker;
    wki_start_worker(integral, &worker);
    wki_panel_mesh mesh;
    wki_start_mesh(&mesh, &worker.integral, 0);
    mesh.range = rows->range;
    mesh.for_sweep = true;
    mesh.goal =
        (wki_goal){PILOT_SHARE * fmin(integral->relative, WKI_LOOSEST_AIM),
                   PILOT_SHARE * integral->absolute, 2 * WKI_MOST_SHARED_PANELS * WKI_NODES, false};
    common_mesh common = {.allowed = INFINITY};
    shared->evaluations = 0;
    wk_status st = wki_resize_array(integral->ctx, WKI_FORMULA_STEPS, sizeof(wki_interval),
                                    (void **)&mesh.witnessed);
    if (st == WK_OK && join_pilots(&mesh, rows, &common, shared) != WK_OK)
        st = wki_fail(integral->ctx, WK_OUT_OF_MEMORY, "out of host memory");
    wki_free_mesh(&mesh);
    shared->panel_count = common.count;
    for (int i = 0; i < common.count; i++)
        wki_lay_sweep_points(&common.subranges[common.panels[i].subrange], &common.panels[i],
                             &shared->points[(size_t)i * WKI_PANEL_POINTS]);
    return st;
}

/* ---- Measuring ---- */

/* So that a panel's values stay in the first-level cache. */
enum { BLOCK_ROWS = 128, VECTOR = 8 };

WKI_SIMD_BODY void sweep_block(wki_simd simd, wki_formula formula, const wki_sweep_job *job,
                               size_t first, size_t count)
{
    _Alignas(64) double x[1 + WKI_MOST_SWEPT][WKI_BLOCK_POINTS], y[WKI_PANEL_POINTS][BLOCK_ROWS];
    _Alignas(64) double values[BLOCK_ROWS] = {0}, magnitudes[BLOCK_ROWS] = {0},
                        errors[BLOCK_ROWS] = {0};
    size_t lanes = wki_round_up(count, VECTOR);
    for (int k = 0; k < job->swept_count; k++)
        for (size_t i = 0; i < lanes; i++)
            x[1 + k][i] = job->swept[k][first + wki_min(i, count - 1)];
    const wki_sweep_point *points = job->points;
    for (int panel = 0; panel < job->panel_count; panel++, points += WKI_PANEL_POINTS) {
        for (size_t point = 0; point < WKI_PANEL_POINTS; point++) {
            for (size_t i = 0; i < lanes; i++)
                x[0][i] = points[point].x;
            wki_evaluate_f64(simd, formula, (const double *)x, lanes, y[point]);
        }
        for (size_t i = 0; i < lanes; i++) {
            wki_panel_sums sums = {0, 0, 0, 0, 0};
#pragma GCC unroll 21
            for (size_t node = 0; node < WKI_NODES; node++)
                sums = wki_add_node(sums, &points[node], y[node][i]);
            errors[i] += wki_panel_error(sums, points[WKI_NODES].kronrod * y[WKI_NODES][i],
                                         points[WKI_NODES + 1].kronrod * y[WKI_NODES + 1][i]);
            values[i] += sums.value;
            magnitudes[i] += sums.magnitude;
        }
    }
    for (size_t i = 0; i < count; i++) {
        job->values[first + i] = values[i];
        job->errors[first + i] = wki_row_error(job, values[i], magnitudes[i], errors[i]);
    }
}

WKI_SIMD_VARIANTS(sweep_block,
                  (wki_simd simd, wki_formula formula, const wki_sweep_job *job, size_t first,
                   size_t count),
                  (simd, formula, job, first, count));

void wki_sweep_on_cpu(wki_simd simd, wki_formula formula, const wki_sweep_job *job, size_t first,
                      size_t end)
{
    for (; first < end; first += BLOCK_ROWS)
        sweep_block_variants[simd](simd, formula, job, first, wki_min(BLOCK_ROWS, end - first));
}
