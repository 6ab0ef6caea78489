/* Depth-first search, and the two things that are built on it. */
#include "graph/cpu/methods.h"
#include "graph/walk.h"

wk_status wki_cpu_dfs(wk_context *ctx, wki_graph_job *job, wki_layout *scratch)
{
    wki_walk walk = wki_walk_take(job, scratch);
    if (!scratch->base)
        return WK_OK;
    size_t count = job->rows.vertex_count;
    memset(walk.seen, 0, wki_walk_seen_words(job) * sizeof *walk.seen);
    wki_cpu_fill_unreached(ctx, job->parent, count * sizeof *job->parent);
    wki_cpu_fill_unreached(ctx, job->depth, count * sizeof *job->depth);
    const wki_graph_job own = *job; /* which no store can change, so it stays in registers */
    job->count = wki_walk_graph(&own, walk, false).entered;
    uint32_t *orders[] = {job->preorder, job->postorder};
    for (size_t i = 0; i < WKI_COUNT_OF(orders); i++)
        if (orders[i])
            wki_cpu_fill_unreached(ctx, orders[i] + job->count, (count - job->count) * 4);
    return WK_OK;
}

static wki_stack_frame frame_of(const wki_rows *rows, uint32_t vertex)
{
    uint64_t begin = rows->offsets[vertex];
    return (wki_stack_frame){rows->targets + begin, (uint32_t)(rows->offsets[vertex + 1] - begin),
                             vertex};
}

static uint32_t take_next(wki_stack_frame *frame)
{
    frame->left--;
    return *frame->next++;
}

enum { UNSEEN, ON_PATH, DONE };

/* The path from ancestor to the top of the stack. */
static size_t copy_cycle(const wki_stack_frame *stack, size_t height, uint32_t ancestor,
                         uint32_t *cycle)
{
    size_t first = height - 1;
    while (stack[first].vertex != ancestor)
        first--;
    for (size_t at = first; at < height; at++)
        cycle[at - first] = stack[at].vertex;
    return height - first;
}

wk_status wki_cpu_topological_order(wk_context *ctx, wki_graph_job *job, wki_layout *scratch)
{
    uint32_t count = job->rows.vertex_count;
    wki_stack_frame *stack = wki_layout_take(scratch, count, sizeof *stack);
    uint8_t *state = wki_layout_take(scratch, count, 1);
    if (!scratch->base)
        return WK_OK;
    memset(state, UNSEEN, count);
    uint32_t unplaced = count;
    for (uint32_t root = 0; root < count; root++) {
        if (state[root] != UNSEEN)
            continue;
        state[root] = ON_PATH;
        stack[0] = frame_of(&job->rows, root);
        for (size_t height = 1; height > 0;) {
            wki_stack_frame *top = &stack[height - 1];
            if (top->left == 0) {
                state[top->vertex] = DONE;
                job->label[--unplaced] = top->vertex;
                height--;
                continue;
            }
            uint32_t next = take_next(top);
            if (state[next] == ON_PATH) {
                job->count = copy_cycle(stack, height, next, job->label);
                wki_cpu_fill_unreached(ctx, job->label + job->count, (count - job->count) * 4);
                return WK_OK;
            }
            if (state[next] == UNSEEN) {
                state[next] = ON_PATH;
                stack[height++] = frame_of(&job->rows, next);
            }
        }
    }
    return WK_OK;
}

/* Tarjan's method (1972). A vertex's number is its place among those whose component is still open,
 * and label holds the least number that it is known to reach. Once the component is closed, label
 * holds its answer, with a top bit that puts it above every number. */
#define CLOSED 0x80000000U

typedef struct {
    const wki_rows *rows;
    uint32_t *label;
    wki_stack_frame *stack;
    uint32_t *open;
    size_t height;
    uint32_t open_count;
    size_t components;
} tarjan;

static void open_vertex(tarjan *t, uint32_t vertex)
{
    t->label[vertex] = t->open_count;
    t->open[t->open_count++] = vertex;
    t->stack[t->height++] = frame_of(t->rows, vertex);
}

static void close_component(tarjan *t, uint32_t first)
{
    uint32_t least = WK_NO_VERTEX;
    for (uint32_t at = first; at < t->open_count; at++)
        least = (uint32_t)wki_min(least, t->open[at]);
    for (uint32_t at = first; at < t->open_count; at++)
        t->label[t->open[at]] = least | CLOSED;
    t->open_count = first;
    t->components++;
}

static void close_all_below(tarjan *t, uint32_t root)
{
    open_vertex(t, root);
    while (t->height > 0) {
        wki_stack_frame *top = &t->stack[t->height - 1];
        uint32_t low = t->label[top->vertex];
        /* The edge to a child is looked at again after the child's search. */
        while (top->left && t->label[*top->next] != WK_NO_VERTEX)
            low = (uint32_t)wki_min(low, t->label[take_next(top)]);
        t->label[top->vertex] = low;
        if (top->left) {
            open_vertex(t, *top->next);
            continue;
        }
        if (t->open[low] == top->vertex)
            close_component(t, low);
        t->height--;
    }
}

wk_status wki_cpu_strong_components(wk_context *ctx, wki_graph_job *job, wki_layout *scratch)
{
    uint32_t count = job->rows.vertex_count;
    tarjan t = {.rows = &job->rows, .label = job->label};
    t.stack = wki_layout_take(scratch, count, sizeof *t.stack);
    t.open = wki_layout_take(scratch, count, sizeof *t.open);
    if (!scratch->base)
        return WK_OK;
    wki_cpu_fill_unreached(ctx, t.label, count * sizeof *t.label);
    for (uint32_t root = 0; root < count; root++)
        if (t.label[root] == WK_NO_VERTEX)
            close_all_below(&t, root);
    for (uint32_t vertex = 0; vertex < count; vertex++)
        t.label[vertex] &= ~CLOSED;
    job->count = t.components;
    return WK_OK;
}
