/* Quasi-Monte Carlo's error says nothing of a peak that no point has touched. A best-first branch
 * and bound looks for proof of one: a box too small to have had a point, in which interval
 * arithmetic shows more mass than the error allows for. */
#include "integrate/integral.h"

enum { MOST_BOXES = 1024, MOST_HALVINGS = 50 };

/* Below this multiple of the mean, a value is no peak. */
static const double LEAST_CONTRAST = 1000;

/* Half of its parent. */
typedef struct {
    int parent, depth;
    int axis, halvings; /* along which it was cut, and how often so far */
    bool is_upper;
    double height; /* below 0 once it has been split */
} half_box;

/* Where an axis is at t, from 0 to 1. */
static double point_at(wki_axis axis, double t)
{
    if (axis.scale != 0)
        return axis.origin + axis.scale * 0x1p32 * t;
    return axis.origin + wki_times(axis.up, t / (1 - t)) - wki_times(axis.down, (1 - t) / t);
}

typedef struct {
    wki_interval x[WKI_MAX_AXES];
    int halvings[WKI_MAX_AXES];
    double volume;
    int widest; /* as a share of a finite axis, or in units of 1 */
} laid_box;

static void lay_box(const wki_cloud *cloud, const half_box *boxes, const half_box *box,
                    laid_box *laid)
{
    double low[WKI_MAX_AXES] = {0};
    *laid = (laid_box){.volume = 1};
    for (const half_box *at = box; at->depth > 0; at = &boxes[at->parent]) {
        low[at->axis] += at->is_upper ? ldexp(1, -at->halvings) : 0;
        laid->halvings[at->axis]++;
    }
    double widest = 0;
    for (int axis = 0; axis < cloud->axis_count; axis++) {
        double width = ldexp(1, -laid->halvings[axis]);
        laid->x[axis] = (wki_interval){point_at(cloud->axes[axis], low[axis]),
                                       point_at(cloud->axes[axis], low[axis] + width)};
        laid->volume = wki_times(laid->volume, wki_width(laid->x[axis]));
        if (cloud->axes[axis].scale == 0)
            width = wki_lesser(wki_width(laid->x[axis]), 4 + 4 * wki_mignitude(laid->x[axis]));
        if (width > widest && laid->halvings[axis] < MOST_HALVINGS) {
            widest = width;
            laid->widest = axis;
        }
    }
}

bool wki_finds_missed_peak(wk_integral *integral, const wki_cloud *cloud, double points,
                           double magnitude)
{
    half_box boxes[MOST_BOXES] = {{0}};
    for (int count = 1, best = 0, tries = 0; best >= 0 && tries < MOST_BOXES / 2 - 1; tries++) {
        boxes[best].height = -1;
        laid_box laid;
        lay_box(cloud, boxes, &boxes[best], &laid);
        half_box half = {
            best, boxes[best].depth + 1, laid.widest, laid.halvings[laid.widest] + 1, false, 0};
        for (int upper = 0; upper < 2; upper++) {
            half_box *box = &boxes[count];
            *box = half;
            box->is_upper = upper;
            lay_box(cloud, boxes, box, &laid);
            const wki_interval *x = laid.x;
            double volume = laid.volume;
            wki_interval range = wki_enclose(integral->formula, x);
            double share = ldexp(1, -box->depth);
            double notable = fmax(10 * integral->report.error, LEAST_CONTRAST * share * magnitude);
            if (share * points < 1 && wki_times(wki_mignitude(range), volume) > notable) {
                for (int axis = 0; axis < cloud->axis_count; axis++)
                    integral->report.place[axis] = (x[axis].low + x[axis].high) / 2;
                return true;
            }
            box->height = wki_magnitude(range);
            count += wki_times(box->height, volume) > notable && box->halvings < MOST_HALVINGS;
        }
        best = -1;
        for (int i = 1; i < count; i++)
            if (boxes[i].height >= (best < 0 ? 0 : boxes[best].height))
                best = i;
    }
    return false;
}
